// The parts of Playwright's client that are no public API. They are the same from 1.48 on.
import type { Frame, Page } from '@playwright/test';
import type { AsyncLocalStorage as Storage } from 'node:async_hooks';

/** The client's side of a page, a frame, a route and so on. */
export interface Owner {
  _type: string;
  _connection: { sendMessageToServer: Send };
  _wrapApiCall<T>(work: () => Promise<T>, options: { internal: true }): Promise<T>;
}

export type Params = Record<string, unknown>;
export type Send = (
  this: unknown,
  owner: Owner,
  method: string,
  params: Params,
  ...rest: unknown[]
) => Promise<unknown>;

const { AsyncLocalStorage } = require('node:async_hooks') as { AsyncLocalStorage: typeof Storage };
const ownCalls = new AsyncLocalStorage<true>();

export function isOwnCall(): boolean {
  return !!ownCalls.getStore();
}

/** Trodden's own calls make no step, and are not reported back to it. */
export function unseen<T>(owner: object, work: () => Promise<T>): Promise<T> {
  return ownCalls.run(true, () => (owner as Owner)._wrapApiCall(work, { internal: true }));
}

/** Absent for an element's handle, and for whatever is no part of a page. */
export function frameOf(owner: Owner): Frame | undefined {
  if (owner._type === 'Frame') return owner as unknown as Frame;
  return owner._type === 'Page' ? (owner as unknown as Page).mainFrame() : undefined;
}

/** A page that looks stuck must not keep the test waiting. */
export function within<T>(millis: number, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error('the page did not answer')), millis);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
