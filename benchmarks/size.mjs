// Listing 2,000 flows, the time from a save to its first action under --watch, and memory over 100 and 1,000 flows.
// Each flow has nine steps.
// Usage: node benchmarks/size.mjs TRODDEN
import { setTimeout as sleep } from 'node:timers/promises';
import { peakMegabytes, quantile, scratch, serve, start, succeed, trodden, write } from './support.mjs';

let arrived = () => undefined;
const url = await serve((request, reply) => {
  arrived(request.url);
  reply.setHeader('content-type', 'text/html').end('<h1>Notes</h1><input aria-label="Note">');
});
const flow = (n, query = '') =>
  `name: Flow ${n}\ntags: [tag${n % 12}]\nsteps:\n  - goto: /${query}\n${'  - fill: { label: Note, value: Fern }\n  - expect: Notes\n'.repeat(4)}`;
const pathOf = (n) => `flows/area-${Math.floor(n / 100)}/flow-${n}.flow.yaml`;
const project = (size) =>
  write(scratch(), { 'trodden.yaml': `url: ${url}\n`, ...Object.fromEntries(Array.from({ length: size }, (_, n) => [pathOf(n), flow(n)])) });
const report = (what, all) => console.log(`${what}: median ${quantile(all, 0.5).toFixed(0)} ms, at most ${Math.max(...all).toFixed(0)} ms`);

const [cwd, listings, waits] = [project(2000), [], []];
while (listings.length < 11) listings.push(1000 * (await succeed(start(trodden, ['list'], { cwd }))));
report('list, 2,000 flows', listings);

const watching = start(trodden, ['run', '--watch', pathOf(0)], { cwd });
while (waits.length < 21) {
  await watching.printed(/Watching/);
  [watching.output] = ['', await sleep(300)];
  const [query, began] = [`?${waits.length}`, performance.now()];
  const asked = new Promise((resolve) => (arrived = (path) => path === `/${query}` && resolve()));
  write(cwd, { [pathOf(0)]: flow(0, query) });
  await asked;
  waits.push(performance.now() - began);
}
watching.child.kill();
report('from a save until the app gets its first request', waits);

for (const size of [100, 1000]) {
  const run = start(trodden, ['run', '--workers', 2], { cwd: project(size) });
  let peak = 0;
  const looking = setInterval(() => (peak = Math.max(peak, peakMegabytes(run))), 100);
  const seconds = await succeed(run);
  clearInterval(looking);
  console.log(`${size} flows: ${peak} MB at most, in ${seconds.toFixed(0)} s`);
}
process.exit(0);
