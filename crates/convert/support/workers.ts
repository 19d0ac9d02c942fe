// What the workers of one run share, by files.
import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test as base } from '@playwright/test';

/** Playwright empties its output folder before each run. */
export function runFile(name: string): string {
  const folder = join(base.info().project.outputDir, '.trodden');
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return join(folder, `${process.ppid}-${encodeURIComponent(name)}`);
}

/** True for the first worker that asks. */
export function claim(file: string): boolean {
  try {
    writeFileSync(file, JSON.stringify({ worker: process.pid }), { flag: 'wx' });
    return true;
  } catch (error) {
    if ((error as { code?: string }).code === 'EEXIST') return false;
    throw error;
  }
}

export function publish(file: string, value: object): void {
  writeFileSync(`${file}.${process.pid}`, JSON.stringify(value));
  renameSync(`${file}.${process.pid}`, file);
}

export function published<T>(file: string): T | undefined {
  try {
    return JSON.parse(readFileSync(file, 'utf8'));
  } catch {
    return undefined;
  }
}

export function isRunning(worker: number): boolean {
  try {
    return process.kill(worker, 0);
  } catch {
    return false;
  }
}
