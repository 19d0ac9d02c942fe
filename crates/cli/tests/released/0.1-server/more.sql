-- Rows as 0.1 writes them, for either database, of the kinds that ../0.1/server lacks. The tokens are `second` and `open`.
INSERT INTO people (email, password, is_founder) SELECT 'sam@acme.test', password, false FROM people;
INSERT INTO members (organisation_id, person_id, role) VALUES (1, 2, 'viewer');
INSERT INTO invitations (hash, organisation_id, email, role, expires) VALUES
  ('16367aacb67a4a017c8da8ab95682ccb390863780f7114dda0a0e0c55644c7c4', 1, 'sam@acme.test', 'admin', 99999999999999),
  ('2348f998744212575d85959674f9607ab26f67708a917157472832386337c904', 1, 'kim@acme.test', 'member', 99999999999999);
INSERT INTO devices (hash, code, client, expires, polled, pause) VALUES ('x', 'BCDF-GHJK', '192.0.2.1', 99999999999999, 0, 2000);
UPDATE projects SET settings = '{"name": "shop", "flows": "flows", "people": {"sam": {"roles": ["buyer"]}}, "commands": {"seed": ["seed"]}}';
-- A failing run that was shared after the passing one, and had begun long before it.
INSERT INTO runs (kind, environment, url, started, millis, totals, project, checkout)
  SELECT kind, environment, url, 1000, millis, '{"failed":1}', project, checkout FROM runs;
INSERT INTO results (run_id, position, environment, flow_id, worked, millis, detail, project, branch)
  SELECT 2, position, environment, flow_id, false, millis, replace(detail, '"healed"', '"failed"'), project, branch FROM results;
INSERT INTO uploads (project_id, key, run_id, flows, heard, is_over, is_cancelled) VALUES (1, 'late', 2, 1, 2000, true, false);
