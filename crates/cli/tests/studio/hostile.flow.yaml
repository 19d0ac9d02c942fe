name: A hostile trace is shown, pointed at and searched
status: part
steps:
  - press: { role: listbox, name: Steps, key: Home }
  - expect: { css: ".page[aria-busy=false] iframe" }
  - click: { role: group, name: The page, exact: true }
  - expect: { label: Target, exact: true, value: "{ role: link, name: Win a prize }" }
  - click: { role: tab, name: Console }
  - expect: { css: .log pre, text: <img id=planted }
  - click: { role: tab, name: Network }
  - expect: { role: option, in: { role: listbox, name: Requests }, count: { min: 5, max: 60 } }
  - fill: { role: searchbox, value: item/4999 }
  - expect: { role: status, name: Shown, equals: 1 of 5001 }
  - click: { role: option, name: /item/4999 }
  - expect: { role: group, name: The request, contains: <img id=planted }
  - expect: { css: "#planted", count: 0 }
  - expect: { script: "!window.ran" }
