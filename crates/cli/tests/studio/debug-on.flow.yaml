name: The picked target is used, a step is recorded, and both are saved
steps:
  - goto: /?token={{STUDIO_TOKEN}}
  - click: { role: link, name: Debugging }
  - click: { role: button, name: Use in the step, nth: 0 }
  - expect: The end.
  - click: { role: button, name: Record, exact: true }
  - click: { role: button, name: Expect, exact: true }
  - expect: Click what must be there.
  - click: { role: textbox, name: The app, position: { x: 100, y: 240 } }
  - expect: { role: list, name: Steps, contains: "Kept: Fern" }
  - click: { role: button, name: Stop recording }
  - expect: { role: form, name: Changes that are not saved, contains: "Kept: Fern" }
  - click: { role: button, name: Continue }
  - expect: { role: heading, level: 1, contains: finished with your help }
  - click: Save to the flow
  - expect: as version 2
