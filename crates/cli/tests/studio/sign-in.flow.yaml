name: A sign-in is recorded, and its list follows the newest step
steps:
  - use: { flow: open.flow.yaml, with: { section: Record } }
  - fill_form: { Name: Sign in, Address: "{{NOTES_URL}}" }
  - click: Start recording
  - click: { role: textbox, name: The app, position: { x: 100, y: 60 } }
  - type: sam
  - press: Tab
  - type: moss-sam
  - press: Enter
  - expect: { role: list, name: Steps, contains: "press: " }
  - resize: { width: 1024, height: 300 }
  - click: Expect address
  - expect: { role: listitem, has_text: "expect: ", in: { role: list, name: Steps } }
  - expect:
      script: "(list => list.scrollTop > 0 && list.scrollTop + list.clientHeight > list.scrollHeight - 2)(document.querySelector('.recorded'))"
  - click: { role: button, name: Stop }
  - expect: This signs in as sam.
  - click: Save as a draft
  - expect: Saved as a draft
