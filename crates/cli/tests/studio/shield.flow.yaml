name: Shield maps an app and writes a suite
steps:
  - use: { flow: open.flow.yaml, with: { section: Create } }
  - click: Write a suite
  - expect: The map of the app
    timeout: 3m
  - expect: { role: heading, name: Notes }
