// Shows Trodden what leaves the browser, and what the test keeps from leaving it.
import type { Browser, CDPSession, Page, Route } from '@playwright/test';
import { unseen, type Params } from './channel';
import { tell } from './link';

const LONGEST_TEXT = 1 << 16;
const sessions: CDPSession[] = [];
const tapped = new WeakMap<Browser, Promise<void>>();
const pageNumbers = new WeakMap<Page, number>();
let pageCount = 0;

/** A session of the whole browser sees a request after any `page.route` has let it go on. */
export function tapBrowser(browser: Browser): Promise<void> {
  const tap = async (): Promise<void> => {
    const cdp = await browser.newBrowserCDPSession();
    const session = sessions.push(cdp) - 1;
    for (const method of ['Fetch.requestPaused', 'Target.targetCreated', 'Target.targetInfoChanged'] as const)
      cdp.on(method, (params: unknown) => tell({ kind: 'cdp', session, method, params }));
    const patterns = (['Document', 'XHR', 'Fetch', 'Ping'] as const).map((resourceType) => ({ resourceType }));
    await Promise.all([
      cdp.send('Target.setDiscoverTargets', { discover: true }),
      cdp.send('Fetch.enable', { patterns }),
    ]);
  };
  if (!tapped.has(browser))
    tapped.set(
      browser,
      unseen(browser, tap).catch(() => void tapped.delete(browser)),
    );
  return tapped.get(browser) as Promise<void>;
}

export function sendCdp({ session, method, params }: { session: number; method: string; params: object }): unknown {
  const cdp = sessions[session];
  return cdp && unseen(cdp, () => cdp.send(method as 'Fetch.enable', params));
}

/** Tells the test's pages apart. From the first time on, their WebSocket frames are reported. */
export function numberOf(page: Page): number {
  if (!pageNumbers.has(page)) {
    pageNumbers.set(page, ++pageCount);
    page.on('websocket', (socket) => {
      const report = (is_sent: boolean, payload: string | Buffer): void =>
        tell({ kind: 'frame', url: socket.url(), is_sent, text: payload.slice(0, LONGEST_TEXT).toString() });
      socket.on('framesent', ({ payload }) => report(true, payload));
      socket.on('framereceived', ({ payload }) => report(false, payload));
    });
  }
  const browser = page.context().browser();
  if (!browser || !tapped.has(browser)) tell({ kind: 'untapped' });
  return pageNumbers.get(page) as number;
}

export function reportMock(route: Route): void {
  const request = route.request();
  if (request.method() === 'GET') return;
  const body = request.postData()?.slice(0, LONGEST_TEXT) ?? '';
  tell({ kind: 'mocked', method: request.method(), url: request.url(), body });
}

interface Fetched {
  response: { fetchUid: string; url: string; status: number; headers: { name: string; value: string }[] };
}

/** A request of the test's own, such as one that seeds or tidies. `readBody` gives its reply's. */
export async function reportRequest(
  step: string | undefined,
  { method = 'GET', jsonData, formData, postData }: Params,
  { response }: Fetched,
  readBody: () => Promise<string>,
): Promise<void> {
  const form = (formData as { name: string; value: string }[] | undefined)?.map((it) => [it.name, it.value]);
  const body = String(jsonData ?? postData ?? new URLSearchParams(form)).slice(0, LONGEST_TEXT);
  const headers = response.headers.map(({ name, value }) => [name, value]);
  const reply = { status: response.status, headers, body: method === 'GET' ? '' : await readBody().catch(() => '') };
  tell({ kind: 'requested', step, method, url: response.url, body, reply });
}
