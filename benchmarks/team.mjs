// How fast a server takes 50 clients' runs at once, and how fast the queue moves 10,000 flows.
// Usage: node benchmarks/team.mjs TRODDEN
// The server is on SQLite and a folder, unless TRODDEN_DATABASE and TRODDEN_STORAGE say otherwise. The database must be empty.
import { createHash, randomBytes } from 'node:crypto';
import { freePort, peakMegabytes, quantile, scratch, start, succeed, trodden, write } from './support.mjs';

const [CLIENTS, RUNS, PER_RUN, PICTURES, PICTURE_BYTES] = [50, 4, 100, 5, 50_000];
const [FLOWS, WORKERS, SLOTS] = [10_000, 3, 4];

const server = start(trodden, ['server', '--port', '0', '--data', scratch()]);
const link = await server.printed(/http\S+\/join\/\S+/);
const { origin } = new URL(link);
const post = (address, fields, cookie = '') =>
  fetch(address, { method: 'POST', body: new URLSearchParams(fields), headers: { origin, cookie }, redirect: 'manual' });
const password = randomBytes(12).toString('hex');
const cookieOf = (reply) => reply.headers.getSetCookie()[0].split(';')[0];
const session = cookieOf(await post(link, { organisation: 'acme', email: 'a@acme.test', password, again: password }));
await post(`${origin}/acme`, { action: 'create_project', text: 'shop' }, session);
const made = cookieOf(await post(`${origin}/acme`, { action: 'create_key', text: 'ci', role: 'member' }, session));
const shown = await fetch(`${origin}/acme`, { headers: { cookie: `${session}; ${made}` } });
const [key] = (await shown.text()).match(/trodden_[\w-]+/);

const latencies = [];
async function put(path, body) {
  const [began, headers] = [performance.now(), { authorization: `Bearer ${key}`, 'content-type': 'application/json' }];
  const reply = await fetch(`${origin}/api/organisations/acme/projects/shop/${path}`, { method: 'PUT', headers, body });
  if (!reply.ok) throw new Error(await reply.text());
  await reply.text();
  latencies.push(performance.now() - began);
}

async function upload(name) {
  for (let left = PICTURES; left > 0; left--) {
    const picture = randomBytes(PICTURE_BYTES);
    await put(`blobs/${createHash('sha256').update(picture).digest('hex')}`, picture);
  }
  const steps = Array(12).fill({ description: 'click button "Save and continue editing"', depth: 0, millis: 40 });
  const attempts = [{ stage: 'first', millis: 480, steps, unreached: 0 }];
  const result = (at) => ({ id: `f${at}`, path: `f${at}`, name: 'A', verdict: 'passed', notes: [], millis: 500, attempts });
  const run = { id: 1, kind: 'run', environment: 'staging', url: '', started: new Date(), millis: 1, totals: {} };
  const results = Array.from({ length: PER_RUN }, (_, at) => [at, result(at)]);
  await put(`uploads/${name}`, JSON.stringify({ run, flows: PER_RUN, results, is_over: true }));
}

const began = performance.now();
await Promise.all(
  Array.from({ length: CLIENTS }, async (_, client) => {
    for (let run = 0; run < RUNS; run++) await upload(`${client}-${run}`);
  }),
);
const seconds = (performance.now() - began) / 1000;
const [runs, percentile] = [CLIENTS * RUNS, (share) => quantile(latencies, share).toFixed(0)];
console.log(`${CLIENTS} clients: ${runs} runs of ${PER_RUN} results and ${PICTURES} pictures in ${seconds.toFixed(1)} s`);
console.log(`  ${((runs * PER_RUN) / seconds).toFixed(0)} results and ${((runs * PICTURES) / seconds).toFixed(0)} pictures a second`);
console.log(`  a request: median ${percentile(0.5)} ms, 99th percentile ${percentile(0.99)} ms; server ${peakMegabytes(server)} MB`);

// Each flow runs `true` and needs no browser, so what is timed is all that goes around a flow.
const port = await freePort();
const nats = start('nats-server', ['-js', '-a', '127.0.0.1', '-p', port, '-sd', scratch()]);
await nats.printed(/Server is ready/);
const env = { TRODDEN_KEY: key, TRODDEN_QUEUE: `nats://127.0.0.1:${port}` };
const checkout = () => write(scratch(), { 'trodden.yaml': `commands: { nothing: ['true'] }\nteam: ${origin}/acme/shop\n` });
const flow = (n) => [`flows/${n % 100}/${n}.flow.yaml`, `name: F${n}\nsteps:\n  - command: { run: nothing }\n`];
const cwd = write(checkout(), Object.fromEntries(Array.from({ length: FLOWS }, (_, n) => flow(n))));
const workers = Array.from({ length: WORKERS }, () => start(trodden, ['worker', '--trust', '--workers', SLOTS], { cwd: checkout(), env }));
await Promise.all(workers.map((worker) => worker.printed(/Waiting/)));
const run = start(trodden, ['run', '--distributed'], { cwd, env });
await run.printed(/^Running/m);
const sending = run.seconds();
await run.printed(new RegExp(`${FLOWS} passed`));
const [moving, memory] = [run.seconds() - sending, [nats, workers[0]].map(peakMegabytes)];
await succeed(run);
console.log(`${FLOWS} flows over ${WORKERS} workers of ${SLOTS} slots: ${sending.toFixed(1)} s to read them, then ${moving.toFixed(1)} s`);
console.log(`  ${(FLOWS / moving).toFixed(0)} flows a second; NATS ${memory[0]} MB, a worker ${memory[1]} MB`);
process.exit(0);
