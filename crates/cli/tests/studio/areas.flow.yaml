name: Areas are made, ordered and nested, by dragging and by keys
steps:
  - use: { flow: open.flow.yaml, with: { section: Flows } }
  - click: New…
  - fill: { label: Name, value: Basket }
  - click: New area
  - expect: { role: button, name: Move Basket }
  - drag: { role: button, name: Move Search, exact: true, to: { role: button, name: Move Admin, exact: true }, to_position: { x: 5, y: 0 } }
  - expect: { css: .area .name, texts: [Search, Admin, Basket] }
  - press: { role: button, name: Move Basket, key: ArrowUp }
  - expect: { css: .area .name, texts: [Search, Basket, Admin] }
  - press: { role: button, name: Move Basket, key: ArrowRight }
  - expect: { css: li li .area .name, texts: [Basket] }
  - drag: { role: button, name: Move Signing in, to: { role: link, name: Admin, exact: true } }
  - expect: { css: "[data-path='flows/admin']", contains: Signing in }
  - reload
  - expect: { css: .area .name, texts: [Search, Basket, Admin] }
