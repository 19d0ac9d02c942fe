name: An element that is pointed at becomes the step's target
steps:
  - use: { flow: open.flow.yaml, with: { section: Runs } }
  - click: { role: link, name: Run 2, in: { role: table } }
  - expect: { role: status, name: Matches, equals: No match }
  - fill: { label: Target, exact: true, value: '"Hello [credential]"' }
  - click: Apply to the step
  - expect: { role: alert, text: "The target holds [credential]" }
  - click: { role: group, name: The page, exact: true }
  - expect: { label: Target, exact: true, value: '{ role: button, name: "Retry {{{{unique}}" }' }
  - click: Apply to the step
  - expect: { role: alert, text: Saved as version 2 }
  - evaluate: "document.querySelector('h1').textContent = 'Stale'"
  - evaluate: "(document.body.appendChild(Object.assign(document.createElement('a'), { href: location.href })).dataset.soft = '', document.body.lastChild.click())"
    intent: Have the page morphed
  - expect: { role: heading, level: 1, contains: Run 2 }
  - expect: { role: alert, text: Saved as version 2 }
  - fill: { label: Target, exact: true, value: Order }
  - click: Apply to the step
  - expect: { role: alert, text: has changed since this run }
