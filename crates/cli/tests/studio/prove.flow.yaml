name: A Playwright suite is proven, and gets the assertion that it lacks
steps:
  - use: { flow: open.flow.yaml, with: { section: Create } }
  - click: Prove it
  - expect: "Strong: 0 of 1 test with writes"
    timeout: 3m
  - click: Review the proposed assertions
  - expect: { text: "getByText('Elm')" }
