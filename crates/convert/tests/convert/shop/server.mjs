// A shop with a sign-in, invitations by mail, and the two calls of Mailpit's API that exports make.
import { createHmac } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

const origin = `http://127.0.0.1:${process.env.PORT}`;
const TOKEN = 'k3J9sLq0_Zx-81bTTa';
const mails = [];

/** With the key of RFC 6238's examples. */
function authenticatorCode() {
  const period = Math.floor(Date.now() / 30_000);
  const hash = createHmac('sha1', '12345678901234567890').update(period.toString(16).padStart(16, '0'), 'hex').digest();
  return String((hash.readUInt32BE(hash[19] & 15) & 0x7fffffff) % 1e6).padStart(6, '0');
}

function mail(address, Subject, Text, HTML) {
  mails.unshift({ ID: `m${mails.length}`, To: [{ Address: address }], Cc: null, Bcc: null, Subject, Text, HTML });
}

const form = (action, ...labels) =>
  `<form action=${action}>${labels.map((it) => `<label>${it} <input name=${it}></label>`).join('')}<button>Send</button>`;

const pages = {
  '/': () => readFileSync('shop.html', 'utf8'),
  '/tables': () => readFileSync('tables.html', 'utf8'),
  '/faulty': () => '<script>throw new Error("broken")</script>',
  '/broken': () => 'Out of order',
  '/late': () => '<button onclick="setTimeout(() => this.after(`Failed`), 600)">Save</button>',
  '/sign-in': () => form('/enter', 'User', 'Password', 'Code'),
  '/enter': ({ User, Password, Code }, _, response) => {
    if (User !== 'sam' || Password !== 'open sesame' || Code !== authenticatorCode()) return 'Refused';
    response.setHeader('set-cookie', 'user=sam');
    return 'Welcome';
  },
  '/desk': (_, request) => (request.headers.cookie === 'user=sam' ? form('/invite', 'Guest') : 'Signed out'),
  '/invite': ({ Guest }) => {
    const links = [`/unsubscribe?t=${TOKEN}`, '/', `/join?a=1&amp;t=${TOKEN}`];
    const html = links.map((link) => `<a href="${origin}${link}">Go</a>`).join('');
    mail(Guest.toUpperCase(), 'Order 55501 of 2031', '', `${html}<p>Your code is <b>482 913</b></p>`);
    mail(`not-${Guest}`, 'For someone else', 'Your code is 111111', '');
    return 'Invited';
  },
  '/join': ({ t }) => (t === TOKEN ? form('/joined', 'Code') : 'Refused'),
  '/joined': ({ Code }) => (Code === '482913' ? 'Joined' : 'Refused'),
  '/api/me': (_, request) => ({ cookie: request.headers.cookie ?? null }),
  '/api/items': async (_, request) => ({ items: [{ id: 7, name: 'mug' }], sent: await text(request) }),
  '/api/v1/search': () => ({ messages: mails }),
};

createServer(async (request, response) => {
  const { pathname, searchParams } = new URL(request.url, origin);
  const asked = mails.find((each) => pathname === `/api/v1/message/${each.ID}`);
  const body = asked ?? (await pages[pathname]?.(Object.fromEntries(searchParams), request, response));
  const isJson = typeof body === 'object';
  const status = pathname === '/broken' ? 500 : 200;
  response.writeHead(body ? status : 404, { 'content-type': isJson ? 'application/json' : 'text/html' });
  response.end(isJson ? JSON.stringify(body) : (body ?? 'Not found'));
}).listen(process.env.PORT, '127.0.0.1');
