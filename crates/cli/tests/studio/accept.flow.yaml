name: A key accepts what waits for review
steps:
  - use: { flow: open.flow.yaml, with: { section: Review } }
  - expect: { role: button, name: Accept }
  - press: a
  - expect: Nothing to review
