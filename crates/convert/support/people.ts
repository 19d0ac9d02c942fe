// People, each in a context of their own.
import { readFileSync } from 'node:fs';
import { test as base, type BrowserContext, type Page } from '@playwright/test';
import { appOrigins, filled, sendHeaders, type AppAccess } from './access';
import { fail, ignore, secret } from './common';
import { type Inbox } from './mail';
import { findSession, shareSession, signInWarily, stillHas, stopSharing, type StorageState } from './sessions';

type Account = Partial<Record<'username' | 'email' | 'password', string>> & {
  authenticator?: () => Promise<string>;
  inbox?: Inbox;
  signIn?: (person: Person) => Promise<void>;
  /** For a test that ends the session or changes it. The others get a copy of one sign-in. */
  ownSession?: boolean;
};

export interface Person {
  /** Their first tab, in a browser context of their own. */
  page: Page;
  username: string;
  email: string;
  password: string;
  /** Brings their window to the front, for whoever is watching. */
  takeTurn(): Promise<void>;
  /** From their authenticator if they have one, and otherwise from their newest mail. */
  code(): Promise<string>;
  mailCode(): Promise<string>;
  link(): Promise<string>;
}

type Fixtures = {
  person: (name: string, account?: Account) => Promise<Person>;
  emptyClipboard: undefined;
  appAccess: AppAccess;
};

/** Playwright's `test`, with the fixture `person` and the option `appAccess`. */
export const test = base.extend<Fixtures>({
  appAccess: [{}, { option: true }],
  proxy: ({ appAccess, proxy }, use) => use(appAccess.proxy ? filled(appAccess.proxy) : proxy),
  httpCredentials: ({ appAccess: { httpAuth }, baseURL, httpCredentials }, use) =>
    use(
      httpAuth
        ? { ...filled(httpAuth), origin: new URL(baseURL ?? fail('The config has no baseURL')).origin }
        : httpCredentials,
    ),
  clientCertificates: ({ appAccess, baseURL, clientCertificates }, use) => {
    const { cert, key = cert } = appAccess.certificate ?? {};
    const own = cert && key && { cert: readFileSync(cert), key: readFileSync(key) };
    return use(own ? appOrigins(appAccess, baseURL).map((origin) => ({ origin, ...own })) : clientCertificates);
  },
  context: async ({ context, appAccess, baseURL }, use) => {
    await sendHeaders(context, appAccess, baseURL);
    await use(context);
  },

  // The tests of a worker share a clipboard, and what an earlier one left there could pass for this one's.
  emptyClipboard: [
    async ({ browser, baseURL, permissions }, use) => {
      if (baseURL && permissions?.includes('clipboard-write')) {
        const page = await browser.newPage({ permissions });
        await page.route(/^/, (route) => route.fulfill({ contentType: 'text/html', body: '' }));
        await page.goto(baseURL);
        await page.evaluate(() => navigator.clipboard?.writeText(''));
        await page.close();
      }
      await use(undefined);
    },
    { auto: true },
  ],

  person: async ({ browser, appAccess, baseURL }, use) => {
    const users: { name: string; context: BrowserContext; shared?: StorageState }[] = [];
    await use(
      async (name, { username = '', email = '', password = '', authenticator, inbox, signIn, ownSession } = {}) => {
        const found = signIn && !ownSession ? await findSession(name) : undefined;
        const shared = found === 'first' ? undefined : found;
        const user = { name, shared, context: await browser.newContext(shared && { storageState: shared }) };
        users.push(user);
        await sendHeaders(user.context, appAccess, baseURL);
        const page = await user.context.newPage();
        const takeTurn = () => page.bringToFront().catch(ignore);
        const noInbox = () => fail(`${name} has no inbox`);
        const { code: mailCode, link } = inbox ?? { code: noInbox, link: noInbox };
        const person = { page, takeTurn, username, email, password, code: authenticator ?? mailCode, mailCode, link };
        try {
          if (signIn && !shared) await signInWarily(name, () => signIn(person));
          if (found === 'first') user.shared = await shareSession(name, page);
        } finally {
          if (found === 'first' && !user.shared) stopSharing(name);
        }
        return person;
      },
    );
    for (const { name, context, shared } of users) {
      if (shared && !(await stillHas(context, shared))) stopSharing(name);
      for (const cookie of await context.cookies().catch(() => [])) secret('cookie', cookie.value);
      await context.close();
    }
  },
});
