// Signing a person in once for a whole run.
import { test as base, type BrowserContext, type Page } from '@playwright/test';
import { allowMoreTime, fail, ignore, pause } from './common';
import { claim, isRunning, publish, published, runFile } from './workers';

export type StorageState = Awaited<ReturnType<BrowserContext['storageState']>>;
/** While `worker` is there, that one is signing in. With neither, each test signs in for itself. */
type Session = { worker?: number; state?: StorageState };

const sessionFile = (name: string) => runFile(`session of ${name} in ${base.info().project.name}`);

/** A copy of the person's session, or else whether this test is the one to make it. */
export async function findSession(name: string): Promise<StorageState | 'first' | undefined> {
  if (claim(sessionFile(name))) return 'first';
  for (; ; await pause(100)) {
    const session = published<Session>(sessionFile(name));
    if (session && !(session.worker && isRunning(session.worker))) return session.state;
    allowMoreTime(100);
  }
}

/** One that has failed is tried again only by a retry, since that might lock the account. */
export async function signInWarily(name: string, signIn: () => Promise<void>): Promise<void> {
  const file = runFile(`refusal of ${name}`);
  const refusal = published<{ why: string }>(file);
  if (refusal && !base.info().retry) fail(`${name} could not sign in earlier in this run: ${refusal.why}`);
  await base.step(`sign in as ${name}`, signIn).catch((error) => {
    publish(file, { why: String(error).split('\n')[0] });
    throw error;
  });
}

/** Unless a copy would lack the tab's own storage, or the app exchanges its tokens when it is opened. */
export async function shareSession(name: string, page: Page): Promise<StorageState | undefined> {
  const [state, landing] = [await page.context().storageState({ indexedDB: true }), page.url()];
  if (await page.evaluate('sessionStorage.length').catch(ignore)) return undefined;
  await page.goto('about:blank');
  await page.goto(landing, { waitUntil: 'networkidle', timeout: 3000 }).catch(ignore);
  if (!(await stillHas(page.context(), state))) return undefined;
  publish(sessionFile(name), { state });
  return state;
}

export function stopSharing(name: string): void {
  publish(sessionFile(name), {});
}

/** False once one of the state's cookies or tokens has been replaced or removed. */
export async function stillHas(context: BrowserContext, { cookies, origins }: StorageState): Promise<boolean> {
  const now = JSON.stringify((await context.storageState({ indexedDB: true }).catch(ignore)) ?? '');
  const kept = JSON.stringify([cookies.filter((cookie) => cookie.httpOnly).map(({ value }) => value), origins]);
  return (kept.match(/(?=[\w-]*\d)[\w-]{16,}/g) ?? []).every((token) => now.includes(token));
}
