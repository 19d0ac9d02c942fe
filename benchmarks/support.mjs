// What the benchmarks share. The binary is their first argument. All that they start or write ends with them.
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import http from 'node:http';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

export const trodden = path.resolve(process.argv[2]);

const root = fs.mkdtempSync(path.join(os.tmpdir(), 'trodden-benchmark-'));
const children = new Set();
process.on('SIGINT', () => process.exit(130));
process.on('exit', () => {
  // One that ended in its own time would still be writing into the folder.
  children.forEach((child) => child.kill('SIGKILL'));
  fs.rmSync(root, { recursive: true, force: true, maxRetries: 5 });
});

export const scratch = () => fs.mkdtempSync(path.join(root, 'folder-'));
export const quantile = (list, share) => list.toSorted((a, b) => a - b)[Math.floor(list.length * share)];

export function write(folder, files) {
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), text);
  }
  return folder;
}

export function start(program, args, { cwd, env } = {}) {
  const PATH = `${process.env.PATH}:/usr/sbin`;
  const options = { cwd, env: { ...process.env, PATH, NO_COLOR: '1', TRODDEN_HOME: root, ...env } };
  const [began, child] = [performance.now(), spawn(program, args.map(String), options)];
  const job = { child, output: '', seconds: () => (performance.now() - began) / 1000 };
  children.add(child);
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (job.output += text));
  job.ended = new Promise((resolve) => child.on('close', (code) => (children.delete(child), resolve(code))));
  job.printed = async (pattern) => {
    while (!pattern.test(job.output)) {
      if (!children.has(child)) throw new Error(`${program} has ended:\n${job.output.slice(-3000)}`);
      await sleep(20);
    }
    return job.output.match(pattern)[0];
  };
  return job;
}

/** Gives the seconds that it took. */
export async function succeed(job) {
  if ((await job.ended) !== 0) throw new Error(job.output.slice(-3000));
  return job.seconds();
}

/** The most resident memory so far, without its children's. Zero once it has ended. */
export function peakMegabytes({ child }) {
  try {
    return Math.round(fs.readFileSync(`/proc/${child.pid}/status`, 'utf8').match(/VmHWM:\s+(\d+)/)[1] / 1024);
  } catch {
    return 0;
  }
}

const listen = (server) => new Promise((resolve) => server.listen(0, '127.0.0.1', () => resolve(server.address().port)));

export const serve = async (handler) => `http://127.0.0.1:${await listen(http.createServer(handler))}`;

export async function freePort() {
  const server = http.createServer();
  const port = await listen(server);
  await new Promise((resolve) => server.close(resolve));
  return port;
}
