name: Columns, their order, and errors that are known
steps:
  - goto: /tables
  - expect: { column: title, texts: [apple, Banana, cherry] }
  - expect: { column: { contains: title }, texts: [x, z, y] }
  - expect: { column: buyer's étage, exact: true, texts: ["1", "2", "3"] }
  - expect: { column: Price, exact: true, count: 0 }
  - expect: { column: Note, texts: [inner] }
  - expect: { column: Price, in: { role: row, text: Banana }, equals: $80.00 }
  - expect: { role: row, has: { column: Price, text: "80" }, contains: Banana }
  - expect: { role: link, in: { column: Title, nth: -1 }, equals: cherry }
  - expect: { column: Status, count: 5 }
  - expect: { column: Status, has_not_text: open, count: 0 }
  - expect: { column: Title, sorted: ascending }
  - expect: { column: Price, sorted: ascending }
  - expect: { column: Added, sorted: descending }
  - expect: { column: Subtitle, sorted: ascending, not: true }
  - expect: { page_errors: false, except: [other, known] }
