name: Buy
steps:
  - goto: /
  - fill: { label: Note, value: "{{TEST_NOTE}}" }
  - click: { role: button, name: Buy now }
  - expect: Thanks
  - screenshot: thanks
