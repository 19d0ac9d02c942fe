name: A run is watched and cancelled
steps:
  - use: { flow: open.flow.yaml, with: { section: Flows } }
  - click: Waits
  - select: { label: Device, option: Pixel 7 }
  - click: { role: button, name: Run }
  - expect: { role: img, name: The page just now }
  - click: Cancel
  - expect: { role: heading, level: 1, contains: cancelled }
