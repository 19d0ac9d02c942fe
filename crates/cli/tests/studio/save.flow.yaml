name: A saved recording is verified
steps:
  - use: { flow: open.flow.yaml, with: { section: Record } }
  - uncheck: { role: checkbox, name: "“Fern”, which the app has stored" }
  - click: Save and verify
  - click: Leave it as it is
    intent: Decline the steps that the proof proposes
    timeout: 3m
  - expect: { text: verification, exact: true }
  - click: See the proof
  - expect: { role: list, name: Stages, contains: Sabotage }
  - click: { role: link, name: Playwright }
  - expect: { role: group, name: Playwright code, contains: "fill('Fern')" }
