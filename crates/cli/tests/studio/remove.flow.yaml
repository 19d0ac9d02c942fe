name: Settings asks before it removes anything
steps:
  - use: { flow: open.flow.yaml, with: { section: Settings } }
  - click: { text: kim, exact: true }
  - dialog: { answer: accept, message: { contains: "Remove kim, and their password?" } }
  - click: { role: button, name: Remove, in: { role: form, name: kim } }
  - expect: Removed, and KIM_PASSWORD from the vault
  - dialog: { answer: accept, message: { contains: Remove staging } }
  - click: { role: button, name: Remove staging }
  - expect: { role: button, name: Remove staging, count: 0 }
  - dialog: { answer: dismiss, message: { contains: Remove TEST_PASSWORD } }
  - click: { role: button, name: Remove TEST_PASSWORD }
  - dialog: { answer: accept, message: { contains: Its value cannot be brought back } }
  - click: { role: button, name: { contains: Remove HTTP_PASSWORD } }
  - expect: { role: button, name: { contains: Remove HTTP_PASSWORD }, count: 0 }
