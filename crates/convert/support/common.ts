// What the other parts share.
import { test as base, type Locator, type Page } from '@playwright/test';

export type Timeout = { timeout?: number };
export type Point = { x: number; y: number };
export type Values = { values?: Record<string, string> };

export const pause = (milliseconds: number) => new Promise((done) => setTimeout(done, milliseconds));

/** Tells `trodden run` what to keep out of its results. It does nothing in any other run. */
export function secret(kind: string, value: string): string {
  if (process.env.TRODDEN_MASKS) base.info().annotations.push({ type: `secret ${kind}`, description: value });
  return value;
}

export function allowMoreTime(milliseconds: number): void {
  if (base.info().timeout) base.info().setTimeout(base.info().timeout + milliseconds);
}

/** A tab that is hidden draws nothing, and one that navigates or closes never answers. */
export async function drawn(page: Page): Promise<void> {
  const frames = page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
  await Promise.race([frames.catch(ignore), pause(500)]);
}

export function isPage(on: Page | Locator): on is Page {
  return 'mouse' in on;
}

export function ignore(): void {}

export function fail(message: string): never {
  throw new Error(message);
}
