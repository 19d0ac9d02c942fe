name: A changed screenshot is compared, and masked by drawing
steps:
  - use: { flow: open.flow.yaml, with: { section: Review } }
  - expect: { role: img, name: The earlier picture, only_visible: true }
  - press: "3"
  - expect: { role: img, name: The pixels that differ }
  - press: "4"
  - drag: { role: img, name: The picture to draw on, position: { x: 2, y: 2 }, by: { x: 700, y: 110 } }
  - click: Mask this region
  - expect: { role: group, name: Changes, contains: mask }
    timeout: 3m
