name: A recording is reviewed before it is saved
steps:
  - use: { flow: open.flow.yaml, with: { section: Record } }
  - click: Stop
  - expect: { role: textbox, value: { contains: "name: A note is added" } }
