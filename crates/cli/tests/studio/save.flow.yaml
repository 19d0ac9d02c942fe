name: A saved recording is verified
steps:
  - use: { flow: open.flow.yaml, with: { section: Record } }
  - uncheck: { role: checkbox, name: "“Fern”, which the app has stored" }
  - click: Save and verify
  - expect: { text: verification, exact: true }
    timeout: 3m
  - click: See the proof
  - expect: { role: list, name: Stages, contains: Sabotage }
  - click: { role: link, name: Playwright }
  - expect: { role: group, name: Playwright code, contains: "fill('Fern')" }
