name: A filter and an unsaved edit are run, and a flow is moved, renamed, deleted and brought back
steps:
  - use: { flow: open.flow.yaml, with: { section: Flows } }
  - select: { label: Device, option: Pixel 7 }
  - fill: { label: Search flows, value: pays }
  - click: Run the 1 shown
  - expect: { role: heading, level: 1, equals: Run 1 1 passed }
  - click: { role: link, name: Flows }
  - click: { role: link, name: opens }
  - click: YAML
  - fill: { role: textbox, value: "name: opens\nsteps:\n  - goto: /\n" }
  - intent: Go on typing while it is being saved
    evaluate: |
      const text = document.querySelector('.editor textarea');
      text.form.requestSubmit();
      text.value += '  - expect: Home\n';
      text.dispatchEvent(new Event('input', { bubbles: true }));
  - expect: { css: "#toast", contains: Saved }
  - expect: { role: textbox, value: { contains: "expect: Home" } }
  - click: { role: button, name: Run }
  - expect: { role: heading, level: 1, equals: Run 2 1 passed }
  - click: { role: link, name: opens, exact: true }
  - click: Rename…
  - fill: { label: Name, value: Home opens }
  - select: { role: combobox, name: Area, option: flows/shop }
  - dialog: { answer: accept, message: { contains: the suite “Release” lists that area } }
  - click: Rename or move
  - expect: { role: heading, name: Home opens }
  - expect: passed in run 2
  - click: Rename…
  - dialog: accept
  - click: { role: button, name: Delete }
  - expect: { css: .tree .name, texts: [shop/pays] }
  - click: Undo
  - expect: { css: .tree .name, texts: [shop/pays, Home opens] }
