name: An earlier version is restored
steps:
  - use: { flow: open.flow.yaml, with: { section: Flows } }
  - click: A note is added
  - click: Versions
  - click: { role: link, name: { contains: Version 1 } }
  - expect: { role: group, name: Changes, contains: Add a note }
  - click: Restore version 1
  - expect: { role: link, name: { contains: Version 3 }, contains: current }
