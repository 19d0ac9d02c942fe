# Flask, Django and FastAPI.
rules:
  - id: trodden.python.sql
    languages: [python]
    severity: ERROR
    message: Input from the request becomes a part of an SQL statement. Pass it as a parameter.
    metadata: { cwe: CWE-89, security-severity: '8.0' }
    mode: taint
    pattern-sources: &request
      - pattern: 'request.args'
      - pattern: 'request.form'
      - pattern: 'request.values'
      - pattern: 'request.json'
      - pattern: 'request.cookies'
      - pattern: 'request.headers'
      - pattern: 'request.GET'
      - pattern: 'request.POST'
      - pattern: 'request.query_params'
      - pattern: 'request.body'
      - pattern: 'request.get_json(...)'
      - patterns:
          - pattern-inside: |
              @$APP.$VERB($PATH, ...)
              def $HANDLER(..., $IN, ...):
                ...
          - metavariable-regex: { metavariable: $VERB, regex: '^(route|get|post|put|patch|delete)$' }
          - metavariable-regex: { metavariable: $PATH, regex: '^(?!.*<(int|float|uuid):[^<]*$)' }
          - pattern-not-inside: |
              def $HANDLER(..., $IN: $TYPE = Depends(...), ...):
                ...
          - pattern-not-inside: |
              def $HANDLER(..., $IN: int, ...):
                ...
          - focus-metavariable: $IN
    pattern-sanitizers:
      - pattern: 'int(...)'
      - pattern: 'float(...)'
      - pattern: 'len(...)'
      - pattern: '$ANY.get(..., type=int, ...)'
      - pattern: '$QUERY.where(...)'
      - pattern: '$QUERY.filter(...)'
      - pattern: '$QUERY.values(...)'
    pattern-sinks:
      - patterns:
          - pattern: '$DB.$RUN($IN, ...)'
          - metavariable-regex: { metavariable: $RUN, regex: '^(execute|executemany|executescript|raw|exec_driver_sql)$' }
          - focus-metavariable: $IN
      - patterns:
          - pattern: 'RawSQL($IN, ...)'
          - focus-metavariable: $IN

  - id: trodden.python.command
    languages: [python]
    severity: ERROR
    message: Input from the request reaches a shell. Pass it as an argument, with no shell.
    metadata: { cwe: CWE-78, security-severity: '9.5' }
    mode: taint
    pattern-sources: *request
    pattern-sanitizers:
      - pattern: 'int(...)'
      - pattern: 'float(...)'
      - pattern: 'len(...)'
      - pattern: '$ANY.get(..., type=int, ...)'
      - pattern: 'shlex.quote(...)'
    pattern-sinks:
      - patterns:
          - pattern: 'os.system($IN)'
          - focus-metavariable: $IN
      - patterns:
          - pattern: 'os.popen($IN, ...)'
          - focus-metavariable: $IN
      - patterns:
          - pattern: 'subprocess.$RUN($IN, ..., shell=True, ...)'
          - focus-metavariable: $IN
      - patterns:
          - pattern: 'subprocess.getoutput($IN)'
          - focus-metavariable: $IN

  - id: trodden.python.script
    languages: [python]
    severity: ERROR
    message: Input from the request is put into HTML without escaping.
    metadata: { cwe: CWE-79, security-severity: '8.0' }
    mode: taint
    pattern-sources: *request
    pattern-sanitizers:
      - pattern: 'int(...)'
      - pattern: 'float(...)'
      - pattern: 'len(...)'
      - pattern: '$ANY.get(..., type=int, ...)'
      - pattern: 'escape(...)'
      - pattern: 'html.escape(...)'
      - pattern: 'markupsafe.escape(...)'
      - pattern: 'render_template(...)'
      - pattern: 'render(...)'
      - pattern: 'format_html(...)'
      - pattern: 'jsonify(...)'
      - pattern: 'json.dumps(...)'
      - pattern: 'redirect(...)'
      - pattern: '$DB.execute(...)'
    pattern-sinks:
      - patterns:
          - pattern: 'Markup($IN, ...)'
          - focus-metavariable: $IN
      - patterns:
          - pattern: 'markupsafe.Markup($IN, ...)'
          - focus-metavariable: $IN
      - patterns:
          - pattern: 'mark_safe($IN, ...)'
          - focus-metavariable: $IN
      - patterns:
          - pattern: 'HttpResponse($IN, ...)'
          - focus-metavariable: $IN
      - patterns:
          - pattern: 'HTMLResponse($IN, ...)'
          - focus-metavariable: $IN
      - patterns:
          - pattern: 'make_response($IN, ...)'
          - focus-metavariable: $IN
      - patterns:
          - pattern: 'return $IN'
          - metavariable-regex: { metavariable: $IN, regex: '(?s)^f?["''].*<\w' }
          - focus-metavariable: $IN

  - id: trodden.python.eval
    languages: [python]
    severity: ERROR
    message: Input from the request is run as code.
    metadata: { cwe: CWE-95, security-severity: '9.5' }
    mode: taint
    pattern-sources: *request
    pattern-sanitizers:
      - pattern: 'int(...)'
      - pattern: 'float(...)'
      - pattern: 'len(...)'
      - pattern: '$ANY.get(..., type=int, ...)'
    pattern-sinks:
      - patterns:
          - pattern: 'eval($IN, ...)'
          - focus-metavariable: $IN
      - patterns:
          - pattern: 'exec($IN, ...)'
          - focus-metavariable: $IN
      - patterns:
          - pattern: 'pickle.loads($IN, ...)'
          - focus-metavariable: $IN
      - patterns:
          - pattern: 'render_template_string($IN, ...)'
          - focus-metavariable: $IN
      - patterns:
          - pattern: 'flask.render_template_string($IN, ...)'
          - focus-metavariable: $IN

  - id: trodden.python.path
    languages: [python]
    severity: ERROR
    message: Input from the request chooses a file. Keep it within one folder.
    metadata: { cwe: CWE-22, security-severity: '8.0' }
    mode: taint
    pattern-sources: *request
    pattern-sanitizers:
      - pattern: 'int(...)'
      - pattern: 'float(...)'
      - pattern: 'len(...)'
      - pattern: '$ANY.get(..., type=int, ...)'
      - pattern: 'secure_filename(...)'
      - pattern: 'os.path.basename(...)'
      - pattern: 'safe_join(...)'
    pattern-sinks:
      - patterns:
          - pattern: 'open($IN, ...)'
          - focus-metavariable: $IN
      - patterns:
          - pattern: 'send_file($IN, ...)'
          - focus-metavariable: $IN
      - patterns:
          - pattern: 'flask.send_file($IN, ...)'
          - focus-metavariable: $IN
      - patterns:
          - pattern: 'FileResponse($IN, ...)'
          - focus-metavariable: $IN

  - id: trodden.python.redirect
    languages: [python]
    severity: WARNING
    message: Input from the request chooses where the browser is sent. Allow only the paths of the app.
    metadata: { cwe: CWE-601, security-severity: '5.5' }
    mode: taint
    pattern-sources: *request
    pattern-sanitizers:
      - pattern: 'int(...)'
      - pattern: 'float(...)'
      - pattern: 'len(...)'
      - pattern: '$ANY.get(..., type=int, ...)'
      - pattern: 'url_for(...)'
      - pattern: 'reverse(...)'
      - pattern: '$DB.execute(...)'
    pattern-sinks:
      - patterns:
          - pattern: 'redirect($IN, ...)'
          - pattern-not-inside: 'if <... url_has_allowed_host_and_scheme(...) ...>: ...'
          - metavariable-regex: { metavariable: $IN, regex: '^(?!f?["'']/\w)' }
          - focus-metavariable: $IN
      - patterns:
          - pattern: 'HttpResponseRedirect($IN, ...)'
          - pattern-not-inside: 'if <... url_has_allowed_host_and_scheme(...) ...>: ...'
          - metavariable-regex: { metavariable: $IN, regex: '^(?!f?["'']/\w)' }
          - focus-metavariable: $IN
      - patterns:
          - pattern: 'RedirectResponse($IN, ...)'
          - pattern-not-inside: 'if <... url_has_allowed_host_and_scheme(...) ...>: ...'
          - metavariable-regex: { metavariable: $IN, regex: '^(?!f?["'']/\w)' }
          - focus-metavariable: $IN
