name: Clicks and keys in the streamed browser become steps
steps:
  - goto: /?token={{STUDIO_TOKEN}}
  - fill: { label: Address, in: { role: form, name: Record }, value: "{{NOTES_URL}}" }
  - fill: { label: Name, in: { role: form, name: Record }, value: A note is added }
  - click: Start recording
  - click: { role: textbox, name: The app, position: { x: 100, y: 60 } }
  - type: Fern
  - click: { role: textbox, name: The app, position: { x: 100, y: 170 } }
  - expect: { role: list, name: Steps, contains: "click: " }
  - click: { role: button, name: Expect, exact: true }
  - expect: Click what must be there.
  - click: { role: textbox, name: The app, position: { x: 100, y: 280 } }
  - expect: { role: list, name: Steps, pattern: "fill:.*Fern.*click:.*Add.*expect:.*Kept: Fern" }
