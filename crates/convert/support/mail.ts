// Codes and links from Mailpit.

import { test as base } from '@playwright/test';
import { allowMoreTime, fail, pause, secret } from './common';
import { inUrl } from './values';

type Mail = { Subject: string; Text: string; HTML: string };
type Listed = { ID: string } & Record<'To' | 'Cc' | 'Bcc', { Address: string }[] | null>;

export type Inbox = Record<'code' | 'link', () => Promise<string>>;

/** Reads the newest mail that has reached Mailpit for this address since now. */
export async function openInbox(address: string, mailpit = 'http://127.0.0.1:8025'): Promise<Inbox> {
  const { origin, pathname, username, password } = new URL(process.env.MAILPIT_URL || mailpit);
  const server = origin + pathname.replace(/\/$/, '');
  const account = Buffer.from(decodeURIComponent(`${username}:${password}`)).toString('base64');
  const headers = username ? { authorization: `Basic ${account}` } : undefined;
  const get = async (path: string) => {
    const response = await fetch(`${server}/api/v1/${path}`, { headers }).catch(() =>
      fail(`No Mailpit answers at ${server}`),
    );
    return response.ok ? response.json() : fail(`Mailpit answered with status ${response.status}`);
  };
  const isTheirs = ({ To, Cc, Bcc }: Listed) =>
    [To, Cc, Bcc].flat().some((recipient) => recipient?.Address.toLowerCase() === address.toLowerCase());
  const list = async () => {
    const { messages }: { messages: Listed[] } = await get(`search?query=${inUrl(`addressed:"${address}"`)}`);
    return messages.filter(isTheirs).map((message) => message.ID);
  };
  const earlier = await list();
  const lastUsed = new Map<string, string>();
  const read = async (use: string, find: (mail: Mail) => string | undefined): Promise<string> => {
    allowMoreTime(30_000);
    let problem = `No mail came for ${address}`;
    for (const began = Date.now(); Date.now() - began < 30_000; await pause(100)) {
      const id = (await list()).find((id) => !earlier.includes(id));
      // Asking again for the same thing usually means that another mail is on its way.
      if (id === undefined || (id === lastUsed.get(use) && Date.now() - began < 3000)) continue;
      const found = find(await get(`message/${inUrl(id)}`));
      problem = `The newest mail for ${address} has no ${use}`;
      if (found === undefined) continue;
      lastUsed.set(use, id);
      return secret(use, found);
    }
    fail(`${problem} within 30 s`);
  };
  const app = base.info().project.use.baseURL;
  return { code: () => read('code', codeIn), link: () => read('link', (mail) => linkIn(mail, app)) };
}

const WEB_ADDRESS = /https?:\/\/[^\s<>"']*[^\s<>"'.,;:!?)\]]/gi;

function linkIn({ Text, HTML }: Mail, app?: string): string | undefined {
  const anchors = [...HTML.matchAll(/<a\s[^>]*?href\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))/gi)];
  const hrefs = anchors.map((found) => decodeEntities(found.slice(1).join('')).trim());
  const webLinks = hrefs.filter((href) => /^https?:\/\//i.test(href));
  const written = webLinks.length ? webLinks : [...(Text.match(WEB_ADDRESS) ?? [])];
  const links = written.filter((link) => URL.canParse(link) && !/unsubscribe/i.test(link));
  const rank = (link: string) => {
    const { origin, pathname, search } = new URL(link);
    return (/[\w-]{16}/.test(pathname + search) ? 2 : 0) + (app && origin === new URL(app).origin ? 1 : 0);
  };
  return links.sort((a, b) => rank(b) - rank(a))[0];
}

function codeIn({ Subject, Text, HTML }: Mail): string | undefined {
  const body = Text.trim() || decodeEntities(HTML.replace(/<(style|script|head)\b[^]*?<\/\1>|<[^>]*>/gi, ' '));
  const text = `${Subject}\n${body}`.replace(WEB_ADDRESS, ' ').replace(/\S+@\S+/g, ' ');
  const shapes = /\b(?:\d{3}[ -]\d{3}|\d{4,8}|(?=[A-Z]*\d)(?=\d*[A-Z])[A-Z\d]{5,10})\b/g;
  const words = [...text.matchAll(/\b(?:code|otp|pin|passcode|password|token)\b/gi)];
  const ends = words.map((word) => (word.index ?? 0) + word[0].length);
  const found = [...text.matchAll(shapes)].map((it) => ({ code: it[0].replace(/[ -]/, ''), at: it.index ?? 0 }));
  const chosen =
    found.find(({ at }) => ends.some((end) => at >= end && at - end <= 80)) ??
    found.find(({ code }) => /^\d{6}$/.test(code)) ??
    found.find(({ code }) => !/^(19|20)\d\d$/.test(code));
  return chosen?.code;
}

function decodeEntities(html: string): string {
  const named: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'", nbsp: ' ' };
  return html.replace(/&(?:#(x[\da-f]+|\d+)|([a-z]+));/gi, (whole, number?: string, name = '') =>
    number ? String.fromCodePoint(Number(`0${number}`)) : (named[name] ?? whole),
  );
}
