// Expectations and waits.
import { expect, type Page } from '@playwright/test';
import { runScript } from './actions';
import { type Timeout, type Values } from './common';

/** `expect`, for a condition that the test waits for but is not there to prove. */
export const waitUntil = expect;

/** For `toEqual`: a number from `min` to `max`. */
export function between(min: number, max: number) {
  return {
    $$typeof: Symbol.for('jest.asymmetricMatcher'),
    asymmetricMatch: (actual: number) => actual >= min && actual <= max,
    toAsymmetricMatcher: () => `${min} to ${max}`,
  };
}

/** Whether a script's result is truthy. One that throws is neither, and gives its error. */
export function scriptHolds(page: Page, script: string, options: Values = {}): Promise<boolean | string> {
  return runScript(page, script, options).then(Boolean, String);
}

/** If the check fails, the test goes on, and fails at its end. */
export async function softly(check: () => Promise<void>): Promise<void> {
  await check().catch((error: Error) => expect.soft(error.message, 'a soft expectation').toBe(''));
}

export async function untilItHolds(attempt: () => Promise<void>, { timeout = 5000 }: Timeout = {}): Promise<void> {
  await expect(attempt).toPass({ timeout });
}
