name: A renamed button is healed, and pictured for review
steps:
  - use: { flow: open.flow.yaml, with: { section: Flows } }
  - click: Run all
  - click: Review 1 change
  - expect: { role: img, name: "The page, with the element ringed", count: 2 }
