name: Mistakes show in place, and a change on disk is not overwritten unseen
steps:
  - use: { flow: open.flow.yaml, with: { section: Flows } }
  - click: Opens
  - click: YAML
  - fill: { role: textbox, value: "name: Opens\nsteps:\n  - clik: Add\n" }
  - expect: { role: alert, contains: did you mean `click` }
  - expect: { css: .gutter .wrong, equals: "3" }
  - fill: { role: textbox, value: "name: Mine\nsteps:\n  - goto: /\n" }
  - request: { method: POST, url: "{{NOTES_URL}}/meddle" }
  - expect: { role: heading, name: Theirs }
  - click: { role: button, name: Save }
  - expect: { role: group, name: Changes, contains: "-name: Theirs" }
  - click: Replace it with mine
  - expect: { role: heading, name: Mine }
