// People, each in a context of their own, and their authenticators.
import { createHmac } from 'node:crypto';
import { test as base, type BrowserContext, type Page } from '@playwright/test';
import { pause } from './checks';
import { allowMoreTime, fail, ignore, secret } from './common';
import { codeIn, linkIn, openInbox } from './mail';

type Account = Partial<Record<'username' | 'email' | 'password' | 'totp' | 'mailpit', string>> & {
  readsMail?: boolean;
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

type Fixtures = { person: (name: string, account?: Account) => Promise<Person>; emptyClipboard: undefined };

/** Playwright's `test`, with the fixture `person`. */
export const test = base.extend<Fixtures>({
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
  person: async ({ browser, baseURL }, use) => {
    const contexts: BrowserContext[] = [];
    await use(async (name, { username = '', email = '', password = '', totp, readsMail, mailpit } = {}) => {
      const context = await browser.newContext();
      contexts.push(context);
      const newestMail = readsMail ? await openInbox(email, mailpit) : () => fail(`${name} needs readsMail`);
      const mailCode = async () => secret('code', await newestMail('code', codeIn));
      const code = async () => (totp === undefined ? mailCode() : secret('code', await authenticatorCode(totp)));
      const link = async () => secret('link', await newestMail('link', (mail) => linkIn(mail, baseURL)));
      const page = await context.newPage();
      const takeTurn = () => page.bringToFront().catch(ignore);
      return { page, takeTurn, username, email, password, code, mailCode, link };
    });
    for (const context of contexts) {
      for (const cookie of await context.cookies().catch(() => [])) secret('cookie', cookie.value);
      await context.close();
    }
  },
});

const usedPeriods = new Map<string, number>();

/** RFC 6238. Servers refuse a code that has been used or has run out on its way, so those are waited out. */
async function authenticatorCode(key: string): Promise<string> {
  const settings = /^\s*otpauth:/i.test(key) ? new URL(key).searchParams : new URLSearchParams({ secret: key });
  const secret = (settings.get('secret') ?? '').replace(/[\s=-]/g, '').toUpperCase();
  if (!/^[A-Z2-7]+$/.test(secret)) fail('The authenticator key is neither base32 nor an otpauth: address');
  const [digits, length] = [Number(settings.get('digits') ?? 6), Number(settings.get('period') ?? 30) * 1000];
  const period = Math.max(Math.floor((Date.now() + 2000) / length), (usedPeriods.get(secret) ?? -1) + 1);
  usedPeriods.set(secret, period);
  const wait = Math.max(0, period * length - Date.now());
  allowMoreTime(wait);
  await pause(wait);

  const bits = secret.replace(/./g, (c) => 'ABCDEFGHIJKLMNOPQRSTUVWXYZ234567'.indexOf(c).toString(2).padStart(5, '0'));
  const bytes = Uint8Array.from(bits.match(/.{8}/g) ?? [], (byte) => parseInt(byte, 2));
  const counter = period.toString(16).padStart(16, '0');
  const hmac = createHmac(settings.get('algorithm') ?? 'sha1', bytes);
  const hash = hmac.update(counter, 'hex').digest();
  const number = hash.readUInt32BE(hash.readUInt8(hash.length - 1) & 0xf) & 0x7fffffff;
  return String(number % 10 ** digits).padStart(digits, '0');
}
