name: A failed flow is debugged as far as its failure, and its target is picked
steps:
  - goto: /?token={{STUDIO_TOKEN}}
  - click: { role: link, name: add, exact: true }
  - click: { role: button, name: Debug, exact: true }
  - click: { role: button, name: Stop before step 2 }
  - expect: { css: "#plan [aria-pressed=true]" }
  - click: { role: button, name: Continue }
  - expect: { role: textbox, name: The step, value: "fill: { label: Note, value: Fern }" }
  - click: { role: button, name: Continue }
  - expect: { role: list, name: Steps, contains: nothing matches text "Send" }
  - click: { role: button, name: Pick, exact: true }
  - expect: Click an element in the page.
  - click: { role: textbox, name: The app, position: { x: 100, y: 145 } }
  - expect: { role: form, name: Picked targets, contains: "{ role: button, name: Add note }" }
