name: Records that are left are listed, tried again and forgotten
steps:
  - use: { flow: open.flow.yaml, with: { section: Flows } }
  - expect: { role: listitem, text: 3 records made by POST /note }
  - click: Try again to remove them
  - expect: { role: heading, name: Removing records }
  - expect: { role: listitem, text: 3 records made by POST /note }
  - dialog: accept
  - click: Forget them
  - expect: { text: Verifying has left records, count: 0 }
