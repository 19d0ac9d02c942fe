name: An audit's finding is read and accepted
steps:
  - use: { flow: open.flow.yaml, with: { section: Audit } }
  - select: { role: combobox, name: Mode, option: dynamic }
  - click: Begin the audit
  - click: The page's own code runs a script
    timeout: 3m
  - fill: { label: Why it can stay, value: It goes next week }
  - click: { role: button, name: Accept }
  - expect: No findings · 1 accepted
