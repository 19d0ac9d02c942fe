name: A broken app is a regression
steps:
  - use: { flow: open.flow.yaml, with: { section: Flows } }
  - click: Run all
  - expect: { role: heading, level: 1, contains: 1 failed }
  - expect: { text: 1 regression }
  - click: { role: link, name: Flows, exact: true }
  - select: { role: combobox, name: Last result, option: passing }
  - expect: No flow matches
  - select: { role: combobox, name: Last result, option: failing }
  - expect: { role: listitem, text: A note is added, contains: recorded }
