# Express and its like, and the browser.
rules:
  - id: trodden.javascript.sql
    languages: [javascript, typescript]
    severity: ERROR
    message: Input from the request becomes a part of an SQL statement. Pass it as a parameter.
    metadata: { cwe: CWE-89, security-severity: '8.0' }
    mode: taint
    pattern-sources: &request
      - pattern: 'req.query'
      - pattern: 'req.body'
      - pattern: 'req.params'
      - pattern: 'req.cookies'
      - pattern: 'req.headers'
      - pattern: 'request.query'
      - pattern: 'request.body'
      - pattern: 'request.params'
      - pattern: 'request.cookies'
      - pattern: 'request.headers'
      - pattern: 'ctx.query'
      - pattern: 'ctx.params'
      - pattern: '$URL.searchParams.get(...)'
    pattern-sanitizers:
      - pattern: 'Number(...)'
      - pattern: 'parseInt(...)'
      - pattern: 'parseFloat(...)'
      - pattern: '$LIBRARY.escape(...)'
    pattern-sinks:
      - patterns:
          - pattern: '$DB.$RUN($IN, ...)'
          - metavariable-regex: { metavariable: $RUN, regex: '^(query|execute|prepare|raw|whereRaw|\$queryRawUnsafe|\$executeRawUnsafe)$' }
          - metavariable-regex: { metavariable: $IN, regex: '^(?![{\[]|sql`)' }
          - focus-metavariable: $IN
      - patterns:
          - pattern: 'db.$RUN($IN, ...)'
          - metavariable-regex: { metavariable: $RUN, regex: '^(all|get|run|exec)$' }
          - focus-metavariable: $IN

  - id: trodden.javascript.command
    languages: [javascript, typescript]
    severity: ERROR
    message: Input from the request reaches a shell. Pass it as an argument, with no shell.
    metadata: { cwe: CWE-78, security-severity: '9.5' }
    mode: taint
    pattern-sources: *request
    pattern-sanitizers:
      - pattern: 'Number(...)'
      - pattern: 'parseInt(...)'
      - pattern: 'parseFloat(...)'
    pattern-sinks:
      - patterns:
          - pattern: 'exec($IN, ...)'
          - focus-metavariable: $IN
      - patterns:
          - pattern: 'execSync($IN, ...)'
          - focus-metavariable: $IN
      - patterns:
          - pattern: '$MODULE.execSync($IN, ...)'
          - focus-metavariable: $IN
      - patterns:
          - pattern: 'child_process.exec($IN, ...)'
          - focus-metavariable: $IN
      - patterns:
          - pattern: 'require(''child_process'').exec($IN, ...)'
          - focus-metavariable: $IN

  - id: trodden.javascript.script
    languages: [javascript, typescript]
    severity: ERROR
    message: Input from the request is put into HTML without escaping.
    metadata: { cwe: CWE-79, security-severity: '8.0' }
    mode: taint
    pattern-sources: *request
    pattern-sanitizers:
      - pattern: 'Number(...)'
      - pattern: 'parseInt(...)'
      - pattern: 'parseFloat(...)'
      - pattern: 'escapeHtml(...)'
      - pattern: 'escape(...)'
      - pattern: '$LIBRARY.escape(...)'
      - pattern: '$LIBRARY.sanitize(...)'
      - pattern: 'encodeURIComponent(...)'
      - pattern: 'JSON.stringify(...)'
    pattern-sinks:
      - patterns:
          - pattern: 'res.$SEND($IN)'
          - metavariable-regex: { metavariable: $SEND, regex: '^(send|write|end)$' }
          - metavariable-regex: { metavariable: $IN, regex: '^(?![{\[])' }
          - focus-metavariable: $IN

  - id: trodden.javascript.eval
    languages: [javascript, typescript]
    severity: ERROR
    message: Input from the request is run as code.
    metadata: { cwe: CWE-95, security-severity: '9.5' }
    mode: taint
    pattern-sources: *request
    pattern-sanitizers:
      - pattern: 'Number(...)'
      - pattern: 'parseInt(...)'
      - pattern: 'parseFloat(...)'
    pattern-sinks:
      - pattern: 'eval(...)'
      - pattern: 'new Function(...)'

  - id: trodden.javascript.path
    languages: [javascript, typescript]
    severity: ERROR
    message: Input from the request chooses a file. Keep it within one folder.
    metadata: { cwe: CWE-22, security-severity: '8.0' }
    mode: taint
    pattern-sources: *request
    pattern-sanitizers:
      - pattern: 'Number(...)'
      - pattern: 'parseInt(...)'
      - pattern: 'parseFloat(...)'
      - pattern: 'path.basename(...)'
    pattern-sinks:
      - patterns:
          - pattern: 'fs.$USE($IN, ...)'
          - focus-metavariable: $IN
      - patterns:
          - pattern: 'res.sendFile($IN)'
          - focus-metavariable: $IN

  - id: trodden.javascript.redirect
    languages: [javascript, typescript]
    severity: WARNING
    message: Input from the request chooses where the browser is sent. Allow only the paths of the app.
    metadata: { cwe: CWE-601, security-severity: '5.5' }
    mode: taint
    pattern-sources: *request
    pattern-sanitizers:
      - pattern: 'Number(...)'
      - pattern: 'parseInt(...)'
      - pattern: 'parseFloat(...)'
    pattern-sinks:
      - patterns:
          - pattern: 'res.redirect($IN)'
          - metavariable-regex: { metavariable: $IN, regex: '^(?!["''`]/\w)' }
          - focus-metavariable: $IN

  - id: trodden.javascript.dom-script
    languages: [javascript, typescript]
    severity: ERROR
    message: A part of the page's address becomes HTML or code. Use textContent.
    metadata: { cwe: CWE-79, security-severity: '8.0' }
    mode: taint
    pattern-sources: &address
      - pattern: 'location.hash'
      - pattern: 'location.search'
      - pattern: 'location.href'
      - pattern: '$WINDOW.location.hash'
      - pattern: '$WINDOW.location.search'
      - pattern: '$WINDOW.location.href'
      - pattern: 'document.URL'
      - pattern: 'document.referrer'
      - pattern: 'window.name'
    pattern-sanitizers:
      - pattern: 'Number(...)'
      - pattern: 'parseInt(...)'
      - pattern: 'parseFloat(...)'
      - pattern: 'escapeHtml(...)'
      - pattern: 'escape(...)'
      - pattern: '$LIBRARY.escape(...)'
      - pattern: '$LIBRARY.sanitize(...)'
      - pattern: 'encodeURIComponent(...)'
    pattern-sinks:
      - patterns:
          - pattern: '$ELEMENT.innerHTML = $IN'
          - focus-metavariable: $IN
      - patterns:
          - pattern: '$ELEMENT.outerHTML = $IN'
          - focus-metavariable: $IN
      - patterns:
          - pattern: '$ELEMENT.innerHTML += $IN'
          - focus-metavariable: $IN
      - patterns:
          - pattern: '$ELEMENT.insertAdjacentHTML($WHERE, $IN)'
          - focus-metavariable: $IN
      - patterns:
          - pattern: '$ELEMENT.html($IN)'
          - focus-metavariable: $IN
      - pattern: 'document.write(...)'
      - pattern: 'eval(...)'
      - pattern: '<$ELEMENT dangerouslySetInnerHTML={...} />'
