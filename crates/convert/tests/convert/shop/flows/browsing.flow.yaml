name: Everything that the support module does
steps:
  - store: { role: status, pattern: '#(\S+)', as: order }
  - fill: { css: "[data-order={{order}}]", value: "{{unique}}" }
  - expect: { xpath: "//input[@data-order='{{order}}']", value: { pattern: '^[a-z][a-z0-9]{9}$' } }
  - click: Load
  - expect: { request: { url: /api/*, method: GET, status: 200 } }
  - expect: { request: /stock, not: true }
  - block: /api/items
  - mock: { url: /api/items, json: { items: [{ name: "plate {{order}}" }] }, times: 1 }
  - click: Load
  - expect: { role: status, equals: plate 41/b }
  - click: Load
  - wait_for: { role: status, equals: offline }
  - mock: { url: /stock, json: { items: [{ name: elsewhere }] } }
  - click: Stock
  - expect: elsewhere
  - request:
      method: POST
      url: /api/items
      json: { a: 1 }
      expect: { json: { sent: '{"a":1}' }, body: { contains: mug } }
      store: { id: items.0.id }
  - clipboard: "item {{id}}"
  - click: Shout
  - expect: { clipboard: item 7! }
  - dialog: { answer: accept, message: { contains: Name } }
  - dialog: { answer: accept, value: Second }
  - click: Rename
  - expect: Untitled
  - click: Rename
  - expect: Second
  - fill_form: { Note: Hello, Size: Large, Gift: "yes" }
  - expect: { label: Size, values: [l] }
  - select: { label: Size, option: [Small, { index: 1 }] }
  - expect: { label: Size, values: [s, l] }
  - uncheck: { label: Gift, modifiers: Shift }
  - expect: { role: status, equals: "true" }
  - upload: { label: Papers, files: notes.txt }
  - expect: Handle with care
  - upload: { label: Papers, files: notes.txt, send_as: copy.txt, append: " and keep dry" }
  - expect: { role: status, contains: and keep dry }
  - drag: { text: Slider, by: { x: 40 } }
  - expect: { role: status, equals: "40" }
  - expect: { role: listitem, has: { text: One }, or: { text: Two }, frame: { css: iframe }, count: { min: 2, max: 2 } }
  - click: Export
  - download
  - expect: { download: { name: { pattern: csv$ }, content: "mug,2" } }
  - evaluate: { role: status, script: "(node, { more }) => [node.tagName, more]", with: { more: "{{id}}" }, as: seen }
  - expect: { script: "({ seen }) => seen === '[\"OUTPUT\",\"7\"]'", with: { seen: "{{seen}}" } }
  - scroll: { to: bottom }
  - expect: { script: scrollY > 2000 }
  - scroll: { by: { y: -5000 } }
  - expect: { script: scrollY, not: true }
  - screenshot: shop
  - expect: { page_errors: false }
  - open_tab: spare
  - tab: main
  - click: Faulty
  - popup: faulty
  - expect: { url: /faulty }
  - close_tab
  - tab: main
  - expect: { page_errors: true }
