name: A run shows each step with its frame and requests
steps:
  - use: { flow: open.flow.yaml, with: { section: Runs } }
  - click: Run all flows
  - expect: { role: heading, level: 1, contains: 1 passed }
  - click: { role: link, name: { contains: Add }, in: { role: list, name: Timeline } }
  - expect: { text: { pattern: POST .*/note } }
  - expect: { role: img, name: The page at this step }
