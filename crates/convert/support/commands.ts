// Running an automation, and judging what it leaves.
import { spawn } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync, statSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { test as base, expect } from '@playwright/test';

import { allowMoreTime, fail, pause, type Timeout } from './common';

type CommandOptions = Timeout & {
  credentials?: Record<string, string>;
  status?: string;
  exitCode?: number;
  minTransactions?: number;
  maxSystemExceptions?: number;
  logContains?: string[];
  durationUnder?: number;
};

const KEPT_BYTES = 1 << 20;
const SUCCESS = /^(success|successful|succeeded|ok|passed|complete|completed|done|finished)$/i;

/** Runs a program with a fresh `TRODDEN_RUN_DIR`, and checks the `state.json` and `logs.txt` that it leaves there. */
export async function runCommand(command: string[], options: CommandOptions = {}): Promise<void> {
  const { credentials, status, exitCode = 0, minTransactions, maxSystemExceptions, logContains = [] } = options;
  const limits = [options.timeout, options.durationUnder].filter((limit) => limit !== undefined);
  const folder = mkdtempSync(join(tmpdir(), 'trodden-run-'));
  try {
    const variables = { TRODDEN_URL: base.info().project.use.baseURL, ...process.env, ...credentials };
    const limit = limits.length ? Math.min(...limits) : 600_000;
    const { code, output } = await runProcess(command, { ...variables, TRODDEN_RUN_DIR: folder }, limit);
    expect(code, "the command's exit code").toBe(exitCode);

    const state = readState(join(folder, 'state.json'));
    if (status !== undefined) expect(state?.status.toLowerCase(), 'the status').toBe(status.toLowerCase());
    else if (state) expect(state.status, 'the status').toMatch(SUCCESS);
    if (minTransactions !== undefined) {
      expect(state?.transactions ?? NaN, 'transactions').toBeGreaterThanOrEqual(minTransactions);
    }
    if (maxSystemExceptions !== undefined) {
      expect(state?.systemExceptions ?? NaN, 'system exceptions').toBeLessThanOrEqual(maxSystemExceptions);
    }
    // The log may hold secrets, so no failure quotes it.
    const log = ((await readEnd(join(folder, 'logs.txt'))) ?? output).replace(/\r\n/g, '\n');
    for (const marker of logContains) expect(log.includes(marker), `the log contains "${marker}"`).toBe(true);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** The command has a process group of its own, which is killed when it ends, runs out of time or loses its worker. */
async function runProcess([program = '', ...rest]: string[], env: typeof process.env, limit: number) {
  allowMoreTime(limit);
  const isWindows = process.platform === 'win32';
  const child = spawn(program, rest, { cwd: projectRoot(), env, detached: !isWindows, stdio: 'pipe' });
  child.stdin.end();
  const kill = () => {
    try {
      if (child.pid && isWindows) spawn('taskkill', ['/T', '/F', '/PID', String(child.pid)]);
      else if (child.pid) process.kill(-child.pid, 'SIGKILL');
    } catch {
      // Nothing is left of it.
    }
  };
  const streams = [child.stdout, child.stderr].map((stream) => {
    const kept = { text: '' };
    stream.setEncoding('utf8').on('data', (text) => (kept.text = (kept.text + text).slice(-KEPT_BYTES)));
    return kept;
  });
  const closed = new Promise((done) => child.on('close', done));
  let timer: ReturnType<typeof setTimeout> | undefined;
  process.on('exit', kill);
  const code = await new Promise<number | null>((done, failed) => {
    child.on('exit', done).on('error', failed);
    timer = setTimeout(() => failed(new Error(`The command had not ended after ${limit} ms`)), limit);
  }).finally(() => {
    clearTimeout(timer);
    process.off('exit', kill);
    kill();
  });
  await Promise.race([closed, pause(1000)]);
  return { code, output: streams.map((kept) => kept.text).join('\n') };
}

/** The nearest Trodden project from the spec upwards, or else the current folder. */
function projectRoot(folder = dirname(base.info().file)): string {
  if (['trodden.yaml', '.trodden'].some((name) => existsSync(join(folder, name)))) return folder;
  return dirname(folder) === folder ? process.cwd() : projectRoot(dirname(folder));
}

function readState(path: string): { status: string; transactions?: number; systemExceptions?: number } | undefined {
  const file = statSync(path, { throwIfNoEntry: false });
  if (!file) return undefined;
  try {
    const text = file.isFile() && file.size <= KEPT_BYTES ? readFileSync(path, 'utf8') : '';
    const { status, totals } = JSON.parse(text.replace(/^\ufeff/, ''));
    const { transactions, systemExceptions } = totals ?? {};
    const isCount = (count: number | null) => Number.isInteger(count ?? 0) && (count ?? 0) >= 0;
    const hasTotals = typeof (totals ?? {}) === 'object' && !Array.isArray(totals);
    if (typeof status === 'string' && hasTotals && [transactions, systemExceptions].every(isCount)) {
      return { status, transactions, systemExceptions };
    }
  } catch {
    // The parser's message would quote the file.
  }
  fail('state.json is malformed');
}

async function readEnd(path: string): Promise<string | undefined> {
  const found = statSync(path, { throwIfNoEntry: false });
  if (!found?.isFile()) return undefined;
  const [file, end] = [await open(path), new Uint8Array(Math.min(found.size, KEPT_BYTES))];
  await file.read(end, 0, end.length, found.size - end.length).finally(() => file.close());
  return new TextDecoder().decode(end);
}
