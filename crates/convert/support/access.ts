// The way to an app that is behind a proxy, a password, a header or a certificate.
import { test as base, type APIResponse, type BrowserContext, type Page, type TestInfo } from '@playwright/test';
import { fail, ignore, type Timeout } from './common';
import { fillIn } from './values';
import { createReadStream } from 'node:fs';

type Texts = Record<string, string>;
type Login = { username: string; password: string };

/** A text may hold a name in double braces, which is read from the environment when a test begins. */
export type AppAccess = {
  headers?: Texts;
  httpAuth?: Login;
  /** Paths from the folder that Playwright runs in. */
  certificate?: { cert: string; key?: string };
  proxy?: { server: string; bypass?: string; username?: string; password?: string };
  /** The app's, besides that of `baseURL`. */
  origins?: string[];
};

export function filled<T extends Texts>(texts: T): T {
  return Object.fromEntries(Object.entries(texts).map(([key, text]) => [key, fillIn(text)])) as T;
}

export function appOrigins({ origins = [] }: AppAccess, baseURL?: string): string[] {
  return [...(baseURL ? [new URL(baseURL).origin] : []), ...origins];
}

const appHeaders = new WeakMap<TestInfo, { origins: string[]; headers: Texts }>();

export function headersFor(url: string): Texts {
  const { origins, headers } = appHeaders.get(base.info()) ?? { origins: [] as string[], headers: {} };
  return origins.includes(new URL(url).origin) ? headers : {};
}

/** Playwright's own ways would send the headers on to wherever a redirect leads. */
export async function sendHeaders(context: BrowserContext, access: AppAccess, baseURL?: string): Promise<void> {
  if (!access.headers) return;
  const [origins, own] = [appOrigins(access, baseURL), filled(access.headers)];
  appHeaders.set(base.info(), { origins, headers: own });
  // Chromium takes a page that a route has answered for one from the internet.
  if (context.browser()?.browserType().name() === 'chromium')
    await context.grantPermissions(['local-network-access']).catch(ignore);
  await context.route(
    (url) => origins.includes(url.origin),
    async (route, request) => {
      const headers = { ...request.headers(), ...own };
      if (request.resourceType() === 'eventsource') return route.continue({ headers });
      const response = await route.fetch({ headers, maxRedirects: 0 }).catch(ignore);
      if (!response) return route.abort().catch(ignore);
      const next = redirectOf(response);
      if (!next || !origins.includes(new URL(next).origin)) return route.fulfill({ response }).catch(ignore);
      // Playwright does not route a request that a redirect has led to.
      const body = `<script>location.replace(${JSON.stringify(next)})</script>`;
      const last = request.isNavigationRequest()
        ? { contentType: 'text/html', body }
        : {
            response: await follow(context, response, {
              method: request.method(),
              data: request.postDataBuffer() ?? undefined,
            }),
          };
      await route.fulfill(last).catch(ignore);
    },
  );
}

function redirectOf(response: APIResponse): string | undefined {
  const location = [301, 302, 303, 307, 308].includes(response.status()) && response.headers().location;
  return location ? new URL(location, response.url()).href : undefined;
}

type Sending = NonNullable<Parameters<Page['request']['fetch']>[1]>;

async function follow(context: BrowserContext, response: APIResponse, sent: Sending, left = 20): Promise<APIResponse> {
  const url = redirectOf(response);
  if (!url) return response;
  const headers = new URL(url).origin === new URL(response.url()).origin ? sent.headers : {};
  const again = response.status() >= 307 ? { ...sent, headers } : { headers, timeout: sent.timeout };
  const next = await context.request.fetch(url, {
    ...again,
    headers: { ...headersFor(url), ...headers },
    maxRedirects: 0,
  });
  return left ? follow(context, next, again, left - 1) : fail('The redirects do not end');
}

type Call = Timeout & Pick<Sending, 'method' | 'headers' | 'data' | 'form'> & { multipart?: Texts; files?: Texts };

/** `page.request.fetch`, with credentials, with files by their paths, and with the app's headers. */
export async function sendRequest(
  page: Page,
  address: string,
  { auth, files, multipart, ...options }: Call & { auth?: Partial<Login & { bearer: string }> } = {},
): Promise<APIResponse> {
  const url = new URL(address, base.info().project.use.baseURL).href;
  const basic = Buffer.from(`${auth?.username}:${auth?.password ?? ''}`).toString('base64');
  const headers = {
    ...options.headers,
    ...(auth && { authorization: auth.bearer ? `Bearer ${auth.bearer}` : `Basic ${basic}` }),
  };
  const parts = {
    ...multipart,
    ...Object.fromEntries(Object.entries(files ?? {}).map(([name, path]) => [name, createReadStream(path)])),
  };
  const sent = { ...options, headers, ...(Object.keys(parts).length > 0 && { multipart: parts }) };
  const first = await page.request.fetch(url, {
    ...sent,
    headers: { ...headersFor(url), ...headers },
    maxRedirects: 0,
  });
  return follow(page.context(), first, sent);
}
