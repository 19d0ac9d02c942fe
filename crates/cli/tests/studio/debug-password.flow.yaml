name: A password is typed while the debugger records
steps:
  - goto: /?token={{STUDIO_TOKEN}}
  - click: { role: link, name: key, exact: true }
  - click: { role: button, name: Debug, exact: true }
  - click: { role: button, name: Continue }
  - expect: The end.
  - click: { role: button, name: Record, exact: true }
  - expect: { role: button, name: Stop recording }
  - click: { role: textbox, name: The app, position: { x: 100, y: 60 } }
  - type: otter-lamp-9
  - press: Tab
  - expect: { role: list, name: Steps, contains: TEST_PASSWORD }
  - click: { role: button, name: Stop recording }
  - expect: { role: form, name: Changes that are not saved, contains: TEST_PASSWORD }
  - expect: { text: otter-lamp, count: 0 }
  - click: Save to the flow
  - expect: as version 2
