name: A described test is written, accepted, and changed in a chat
steps:
  - use: { flow: open.flow.yaml, with: { section: Create } }
  - fill: { label: What to test, value: A note is kept }
  - click: Write it
  - expect: { role: group, name: Changes, contains: "Kept: Moss" }
    timeout: 3m
  - click: { role: button, name: Accept }
  - expect: { role: button, name: Accept, visible: false }
  - click: { role: link, name: Flows, exact: true }
  - click: A note is kept
  - click: Edit in chat
  - fill: { label: What should change?, value: Check the field too }
  - click: Change this flow
  - expect: { role: group, name: Changes, contains: "expect: { label: Note }" }
    timeout: 3m
  - click: End the chat
  - expect: { role: button, name: End the chat, visible: false }
