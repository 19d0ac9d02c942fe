// The Django admin's journeys, three copies of each, with Trodden and with Playwright, on two workers and one browser binary.
// Usage: node benchmarks/speed.mjs TRODDEN BROWSER PYTHON [ROUNDS]
// They are run as they are, each signing in by itself, and again with a person who signs in once.
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { journeys, serveDjango } from './django-admin/app.mjs';
import { quantile, scratch, start, succeed, trodden, write } from './support.mjs';

const [browser, python, rounds = 3] = process.argv.slice(3);
const modules = fileURLToPath(new URL('../node_modules', import.meta.url));
const [baseURL, env] = [await serveDjango(python), { NODE_PATH: modules, TRODDEN_CHROME: browser, ADMIN_PASSWORD: 'bench-pass-1' }];

const SIGNING_IN = /^.*'Username:'.*\n.*'bench-pass-1'.*\n.*'Log in'.*\n/m;
const SIGN_IN_SPEC = (steps) =>
  `import { test } from '@playwright/test';\ntest('signs in', async ({ page }) => {\n  await page.goto('/admin/');\n${steps}` +
  `  await page.waitForURL('/admin/');\n  await page.context().storageState({ path: 'state.json' });\n});\n`;
const SIGN_IN_FLOW = `name: Sign in
status: part
steps:
  - goto: /admin/
  - fill_form: { 'Username:': '{{username}}', 'Password:': '{{password}}' }
  - click: { role: button, name: Log in }
  - expect: Site administration
`;

async function prepare(signsInOnce) {
  // The journey that tests signing in is left out, since it has to do that itself.
  const chosen = journeys.filter(([, text]) => !signsInOnce || SIGNING_IN.test(text));
  const copy = (letter, [name, text]) => [`specs/${letter}-${name}`, text.replace("test('", `test('${letter} `).replace(signsInOnce ? SIGNING_IN : '', '')];
  const cwd = write(scratch(), Object.fromEntries(['a', 'b', 'c'].flatMap((letter) => chosen.map((it) => copy(letter, it)))));
  const projects = [
    { name: 'setup', testMatch: 'setup.ts' },
    { testDir: 'specs', dependencies: ['setup'], use: { storageState: 'state.json' } },
  ];
  const config = { workers: 2, fullyParallel: true, reporter: 'line', use: { baseURL, launchOptions: { executablePath: browser } } };
  write(cwd, {
    'playwright.config.js': `module.exports = ${JSON.stringify(signsInOnce ? { ...config, projects } : config)};`,
    'setup.ts': SIGN_IN_SPEC(journeys.find(([, text]) => SIGNING_IN.test(text))[1].match(SIGNING_IN)[0]),
    'trodden.yaml': `url: ${baseURL}\npeople:\n  admin: { username: admin, sign_in: sign-in.flow.yaml }\n`,
    'sign-in.flow.yaml': SIGN_IN_FLOW,
  });
  await succeed(start(trodden, ['import', 'specs', '--out', 'flows'], { cwd }));
  const flows = fs.readdirSync(`${cwd}/flows`, { recursive: true }).filter((it) => it.endsWith('.flow.yaml')).map((it) => path.join('flows', it));
  if (signsInOnce) flows.forEach((flow) => fs.appendFileSync(path.join(cwd, flow), 'as: admin\n'));
  return { cwd, flows };
}

for (const signsInOnce of [false, true]) {
  const { cwd, flows } = await prepare(signsInOnce);
  const commands = {
    Playwright: [process.execPath, [`${modules}/@playwright/test/cli.js`, 'test']],
    Trodden: [trodden, ['run', ...flows, '--workers', 2]],
    'Trodden --no-trace': [trodden, ['run', ...flows, '--workers', 2, '--no-trace']],
    'Trodden --trace': [trodden, ['run', ...flows, '--workers', 2, '--trace']],
    'Trodden --no-reuse': [trodden, ['run', ...flows, '--workers', 2, '--no-reuse']],
  };
  const times = Object.fromEntries(Object.keys(commands).map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    for (const [name, command] of Object.entries(commands)) times[name].push(await succeed(start(...command, { cwd, env })));
  }
  console.log(`${flows.length} tests, ${signsInOnce ? 'signed in once' : 'each signing in'}`);
  for (const [name, all] of Object.entries(times)) {
    const ratio = quantile(times.Playwright, 0.5) / quantile(all, 0.5);
    console.log(`  ${name}: ${quantile(all, 0.5).toFixed(1)} s, ${ratio.toFixed(2)}x (${all.map((it) => it.toFixed(1)).join(', ')})`);
  }
}
process.exit(0);
