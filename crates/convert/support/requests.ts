// Mocks, blocked requests and cookies.
import { test as base, expect, type Page, type Request } from '@playwright/test';
import { readFileSync } from 'node:fs';
import { headersFor } from './access';
import { ignore, pause } from './common';
import { isObject, operationsOf } from './messages';
import { inRegExp } from './values';

/**
 * A string is a path on any site, or a whole address. `*` stands for anything but a slash and `**` for anything. The
 * query counts only if one is written.
 */
export type Requests = { url: string | RegExp; method?: string; operation?: string };
type Reply = { status?: number; headers?: Record<string, string>; body?: string; json?: unknown; path?: string };

export function isAmong(request: Request, { url, method, operation }: Requests): boolean {
  if (method && method !== request.method()) return false;
  return isAt(request.url(), url) && (!operation || operationsOf(request).includes(operation));
}

export function isAt(actual: string, url: Requests['url']): boolean {
  if (typeof url !== 'string') return url.test(actual);
  const body = url.replace(/\*\*?|[^*]+/g, (part) => (part === '**' ? '.*' : part === '*' ? '[^/?]*' : inRegExp(part)));
  const [site, query] = [url.startsWith('/') ? '[a-z]+://[^/]+' : '', url.includes('?') ? '' : '(\\?.*)?'];
  return new RegExp(`^${site}${body}${query}$`).test(actual);
}

type Mock = Requests & Reply & { times?: number; delay?: number; patch?: unknown; har?: string };

/** Answers for the server in all the tabs of the page's context. Playwright adds the headers that CORS asks for. */
export async function mockRequests(page: Page, mock: Mock): Promise<void> {
  const { url, method, operation, times = Infinity, delay = 0, patch, har, ...reply } = mock;
  const replay = har && replayOf(har);
  let answered = 0;
  await page.context().route(/^/, async (route, request) => {
    if (!isAmong(request, { url, method, operation }) || answered++ >= times) return route.fallback();
    await pause(delay);
    if (replay) {
      const recorded = replay(request);
      return recorded ? route.fulfill({ ...recorded, ...reply }) : route.abort();
    }
    if (patch === undefined)
      return (delay && !Object.keys(reply).length ? route.fallback() : route.fulfill(reply)).catch(ignore);
    const response = await route.fetch({
      headers: { ...request.headers(), ...headersFor(request.url()) },
      maxRedirects: 0,
    });
    await route.fulfill(
      response.ok() ? { response, ...reply, json: merged(await response.json(), patch) } : { response },
    );
  });
}

/** A JSON merge patch. */
function merged(json: unknown, patch: unknown): unknown {
  if (!isObject(patch) || Array.isArray(patch)) return patch;
  const old = isObject(json) && !Array.isArray(json) ? json : {};
  const changed = Object.entries(patch).map(([key, value]) => [
    key,
    value === null ? undefined : merged(old[key], value),
  ]);
  return { ...old, ...Object.fromEntries(changed) };
}

type Recorded = {
  request: { method: string; url: string; postData?: { text?: string } };
  response: {
    status: number;
    headers?: { name: string; value: string }[];
    content?: { text?: string; encoding?: string };
  };
};

/** Unlike `routeFromHAR`, it does not mind that the app was at another address. */
function replayOf(
  har: string,
): (request: Request) => { status: number; headers: Record<string, string>; body: Buffer } | undefined {
  const { entries } = JSON.parse(readFileSync(har, 'utf8').trimStart()).log as { entries: Recorded[] };
  const [used, rest] = [new Set<Recorded>(), (url: string) => url.replace(/^\w+:\/\/[^/]+/, '')];
  return (request) => {
    const same = entries.filter(({ request: { method, url, postData }, response: { status } }) => {
      const hasItsBody = !postData?.text || postData.text.startsWith('--') || postData.text === request.postData();
      return (
        method === request.method() &&
        rest(url) === rest(request.url()) &&
        hasItsBody &&
        status >= 200 &&
        status !== 304
      );
    });
    const found = same.find((entry) => !used.has(entry)) ?? same.at(-1);
    if (!found) return undefined;
    used.add(found);
    const { status, headers = [], content } = found.response;
    const kept = headers.filter(({ name }) => !/^(:|(content|transfer)-encoding|content-length)/i.test(name));
    const body = Buffer.from(content?.text ?? '', content?.encoding === 'base64' ? 'base64' : 'utf8');
    return { status, headers: Object.fromEntries(kept.map(({ name, value }) => [name, value])), body };
  };
}

export async function blockRequests(page: Page, requests: Requests): Promise<void> {
  await page.context().route(/^/, (route, request) => (isAmong(request, requests) ? route.abort() : route.fallback()));
}

type CookieUse = { httpOnly?: boolean; secure?: boolean; crossSite?: boolean; value?: string; tamper?: boolean };

/** Checks the cookie, changes it, and gives the value that it had. */
export async function useCookie(page: Page, name: string, use: CookieUse = {}): Promise<string> {
  const { value, tamper, ...flags } = use;
  const url = new URL('/', base.info().project.use.baseURL ?? page.url());
  const isOwn = (domain: string) => `.${url.hostname}`.endsWith(domain.startsWith('.') ? domain : `.${domain}`);
  const old = (await page.context().cookies()).find((it) => it.name === name && isOwn(it.domain));
  if (old || value === undefined || Object.keys(flags).length) {
    const found = old && { httpOnly: old.httpOnly, secure: old.secure, crossSite: old.sameSite === 'None' };
    expect(found, `the cookie ${name}`).toMatchObject(flags);
  }
  const plain = [...(old?.value ?? '').matchAll(/[a-z0-9]/gi)];
  const at = (plain.at(-8) ?? plain[0])?.index ?? 0;
  const altered = old && `${old.value.slice(0, at)}${old.value[at] === '3' ? '4' : '3'}${old.value.slice(at + 1)}`;
  const next = tamper ? altered : value;
  if (next !== undefined) await page.context().addCookies([{ ...(old ?? { name, url: url.href }), value: next }]);
  return old?.value ?? '';
}
