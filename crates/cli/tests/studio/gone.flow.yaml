name: An open tab says that Studio has gone
steps:
  - use: { flow: open.flow.yaml, with: { section: Runs } }
  - expect: Nothing has run yet
  - expect: { text: Studio has gone., visible: false }
  - request: { method: POST, url: "{{NOTES_URL}}/end" }
  - expect: Studio has gone.
