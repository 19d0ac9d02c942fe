// The Django admin and its journeys, for the benchmarks that run them.
import fs from 'node:fs';
import { fileURLToPath } from 'node:url';
import { freePort, scratch, start, succeed } from '../support.mjs';

const app = fileURLToPath(new URL('.', import.meta.url));

/** Each spec's name and text. */
export const journeys = fs.readdirSync(`${app}/journeys`).map((name) => [name, fs.readFileSync(`${app}/journeys/${name}`, 'utf8')]);

/** Gives its address. */
export async function serveDjango(python) {
  const [data, port] = [scratch(), await freePort()];
  await succeed(start(python, ['-B', `${app}/project/seed.py`], { env: { APP_DATA: data, APP_STATIC: `${data}/static` } }));
  await start(python, ['-B', `${app}/serve.py`, data, port]).printed(/ready/);
  return `http://127.0.0.1:${port}`;
}
