// Mocks, blocked requests and cookies.
import { test as base, expect, type Page, type Request } from '@playwright/test';
import { inRegExp } from './values';

/**
 * A string is a path on any site, or a whole address. `*` stands for anything but a slash and `**` for anything. The
 * query counts only if one is written.
 */
export type Requests = { url: string | RegExp; method?: string };
type Reply = { status?: number; headers?: Record<string, string>; body?: string; json?: unknown; path?: string };

export function isAmong(request: Request, { url, method }: Requests): boolean {
  if (method && method !== request.method()) return false;
  if (typeof url !== 'string') return url.test(request.url());
  const body = url.replace(/\*\*?|[^*]+/g, (part) => (part === '**' ? '.*' : part === '*' ? '[^/?]*' : inRegExp(part)));
  const [site, query] = [url.startsWith('/') ? '[a-z]+://[^/]+' : '', url.includes('?') ? '' : '(\\?.*)?'];
  return new RegExp(`^${site}${body}${query}$`).test(request.url());
}

/** Answers for the server in all the tabs of the page's context. Playwright adds the headers that CORS asks for. */
export async function mockRequests(page: Page, mock: Requests & Reply & { times?: number }): Promise<void> {
  const { url, method, times = Infinity, ...reply } = mock;
  let answered = 0;
  await page.context().route(/^/, (route, request) => {
    return isAmong(request, { url, method }) && answered++ < times ? route.fulfill(reply) : route.fallback();
  });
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
