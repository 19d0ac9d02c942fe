name: Autopilot shows its stages
steps:
  - use: { flow: open.flow.yaml, with: { section: Autopilot } }
  - click: Begin
  - expect: { role: listitem, in: { role: list, name: Stages }, count: 11 }
  - expect: { role: button, name: Begin anew… }
    timeout: 3m
