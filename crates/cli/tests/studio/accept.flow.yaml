name: A key accepts what waits for review, and another takes that back
steps:
  - use: { flow: open.flow.yaml, with: { section: Review } }
  - expect: { role: button, name: Accept }
  - press: r
  - expect: Nothing to review
  - press: u
  - expect: { role: button, name: Accept }
  - press: a
  - expect: Nothing to review
