name: A run shows each step with its frame and requests
steps:
  - use: { flow: open.flow.yaml, with: { section: Runs } }
  - click: Run all flows
  - expect: { role: heading, level: 1, contains: 1 passed }
  - click: { role: option, name: { contains: Add }, in: { role: listbox, name: Steps } }
  - click: { role: tab, name: Network }
  - expect: { role: option, name: POST /note }
  - expect: { role: status, name: Matches, equals: 1 match }
  - click: { role: tab, name: Picture }
  - expect: { role: img, name: The page at this step }
