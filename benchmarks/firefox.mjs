// The Django admin's journeys in one Firefox binary: three copies of each with Trodden and with Puppeteer, on two workers.
// Usage: node benchmarks/firefox.mjs TRODDEN FIREFOX PYTHON [ROUNDS]
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { journeys, serveDjango } from './django-admin/app.mjs';
import { quantile, scratch, start, succeed, trodden, write } from './support.mjs';

const [firefox, python, rounds = 3] = process.argv.slice(3);
const url = await serveDjango(python);
const copy = (letter, [name, text]) => [`specs/${letter}-${name}`, text.replace("test('", `test('${letter} `)];
const cwd = write(scratch(), Object.fromEntries(['a', 'b', 'c'].flatMap((letter) => journeys.map((it) => copy(letter, it)))));
await succeed(start(trodden, ['import', 'specs', '--out', 'flows'], { cwd }));
const flows = fs.readdirSync(`${cwd}/flows`, { recursive: true }).filter((it) => it.endsWith('.flow.yaml')).map((it) => path.join('flows', it));

const run = ['run', ...flows, '--url', url, '--browser', 'firefox', '--workers', 2];
const commands = {
  Puppeteer: [process.execPath, [fileURLToPath(new URL('puppeteer.mjs', import.meta.url)), firefox, url, 'specs']],
  Trodden: [trodden, run],
};
const times = Object.fromEntries(Object.keys(commands).map((name) => [name, []]));
for (let round = 0; round < rounds; round++) {
  for (const [name, command] of Object.entries(commands)) times[name].push(await succeed(start(...command, { cwd, env: { TRODDEN_FIREFOX: firefox } })));
}
console.log(`${flows.length} tests`);
for (const [name, all] of Object.entries(times)) {
  const ratio = quantile(times.Puppeteer, 0.5) / quantile(all, 0.5);
  console.log(`  ${name}: ${quantile(all, 0.5).toFixed(1)} s, ${ratio.toFixed(2)}x (${all.map((it) => it.toFixed(1)).join(', ')})`);
}
process.exit(0);
