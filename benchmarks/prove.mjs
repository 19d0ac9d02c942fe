// The Django admin's journeys as a Playwright suite with its own config: run plainly, run through Trodden, and proven.
// Usage: node benchmarks/prove.mjs TRODDEN BROWSER PYTHON [ROUNDS]
import { fileURLToPath } from 'node:url';
import { journeys, serveDjango } from './django-admin/app.mjs';
import { quantile, scratch, start, succeed, trodden, write } from './support.mjs';

const [browser, python, rounds = 3] = process.argv.slice(3);
const modules = fileURLToPath(new URL('../node_modules', import.meta.url));

const use = { baseURL: await serveDjango(python), launchOptions: { executablePath: browser } };
const cwd = write(scratch(), {
  ...Object.fromEntries(['a', 'b'].flatMap((letter) => journeys.map(([name, text]) => [`specs/${letter}-${name}`, text]))),
  'playwright.config.js': `module.exports = ${JSON.stringify({ workers: 2, fullyParallel: true, reporter: 'line', use })};`,
});
const commands = {
  Playwright: [process.execPath, [`${modules}/@playwright/test/cli.js`, 'test']],
  'prove --all': [trodden, ['prove', '--all']],
  // With nothing changed, it lists the tests and observes them.
  'prove again': [trodden, ['prove']],
  run: [trodden, ['run', 'specs']],
};
const times = Object.fromEntries(Object.keys(commands).map((name) => [name, []]));
for (let round = 0; round < rounds; round++) {
  for (const [name, command] of Object.entries(commands)) {
    const job = start(...command, { cwd, env: { NODE_PATH: modules } });
    times[name].push(await succeed(job));
    if (!round && name === 'prove --all') console.log(job.output.match(/^Strong.*/m)[0]);
  }
}
for (const [name, all] of Object.entries(times)) {
  const ratio = quantile(all, 0.5) / quantile(times.Playwright, 0.5);
  console.log(`${name}: ${quantile(all, 0.5).toFixed(1)} s, ${ratio.toFixed(2)} times as long (${all.map((it) => it.toFixed(1)).join(', ')})`);
}
process.exit(0);
