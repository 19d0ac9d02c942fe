rules:
  - id: trodden.php.sql
    languages: [php]
    severity: ERROR
    message: Input from the request becomes a part of an SQL statement. Pass it as a parameter.
    metadata: { cwe: CWE-89, security-severity: '8.0' }
    mode: taint
    pattern-sources: &request
      - pattern: '$_GET'
      - pattern: '$_POST'
      - pattern: '$_REQUEST'
      - pattern: '$_COOKIE'
    pattern-sanitizers:
      - pattern: 'intval(...)'
      - pattern: '(int) $ANY'
      - pattern: 'mysqli_real_escape_string(...)'
      - pattern: '$DB->real_escape_string(...)'
      - pattern: '$DB->quote(...)'
    pattern-sinks:
      - patterns:
          - pattern: 'mysqli_query($DB, $IN)'
          - focus-metavariable: $IN
      - pattern: 'pg_query(...)'
      - patterns:
          - pattern: '$DB->query($IN)'
          - focus-metavariable: $IN
      - patterns:
          - pattern: '$DB->exec($IN)'
          - focus-metavariable: $IN
      - patterns:
          - pattern: '$DB->prepare($IN)'
          - focus-metavariable: $IN

  - id: trodden.php.command
    languages: [php]
    severity: ERROR
    message: Input from the request reaches a shell. Pass it as an argument, with no shell.
    metadata: { cwe: CWE-78, security-severity: '9.5' }
    mode: taint
    pattern-sources: *request
    pattern-sanitizers:
      - pattern: 'intval(...)'
      - pattern: '(int) $ANY'
      - pattern: 'escapeshellarg(...)'
    pattern-sinks:
      - pattern: 'system(...)'
      - pattern: 'exec(...)'
      - pattern: 'shell_exec(...)'
      - pattern: 'passthru(...)'

  - id: trodden.php.script
    languages: [php]
    severity: ERROR
    message: Input from the request is put into HTML without escaping.
    metadata: { cwe: CWE-79, security-severity: '8.0' }
    mode: taint
    pattern-sources: *request
    pattern-sanitizers:
      - pattern: 'intval(...)'
      - pattern: '(int) $ANY'
      - pattern: 'htmlspecialchars(...)'
      - pattern: 'htmlentities(...)'
      - pattern: 'json_encode(...)'
      - pattern: 'esc_html(...)'
      - pattern: 'esc_attr(...)'
    pattern-sinks:
      - pattern: 'echo $ANY;'
      - pattern: 'print(...)'
