// A notebook over https: a list that talks to an API, and a board of plain forms. A request with the cookie
// `lose=NAME` has that write answered as usual, and not stored.
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';

const notes = new Map([[1, { id: 1, title: 'The first note', pinned: false }]]);
const posts = [];
const flashes = new Map();
let lastId = 1;
let visits = 0;

const LIST = `<h1>Notes</h1><form><label>Title <input name=title></label><button>Add</button></form>
<p role=status></p><ul></ul><script>
const $ = (css) => document.querySelector(css);
const api = (path, method, body) => fetch('/api/notes' + path, { method, body: body && JSON.stringify(body) }).then((it) => it.json());
const button = (name, onclick) => Object.assign(document.createElement('button'), { textContent: name, onclick });
const draw = ({ id, title, pinned }) => {
  const row = document.createElement('li'), name = Object.assign(document.createElement('span'), { textContent: title });
  const change = (body) => api('/' + id, 'PATCH', body).then((note) => row.replaceWith(draw(note)));
  row.append(name, button('Rename', () => change({ title: prompt('Title') })),
    button(pinned ? 'Unpin' : 'Pin', () => change({ pinned: !pinned })),
    button('Delete', () => api('/' + id, 'DELETE').then(() => row.remove())));
  return row;
};
$('form').onsubmit = async (event) => {
  event.preventDefault();
  const adding = api('', 'POST', { title: $('input').value });
  $('input').value = '';
  $('ul').append(draw(await adding));
  $('p').textContent = 'Saved';
};
onpagehide = () => navigator.sendBeacon('/api/lock', 'action=remove');
api('').then((all) => $('ul').replaceChildren(...all.map(draw))).then(() => ($('ul').ariaLabel = 'Notes'));
</script>`;

const DRAFT = `<label>Draft <input oninput="localStorage.draft = value"></label>
<script>document.querySelector('input').value = localStorage.draft ?? ''</script>`;

const board = (flash = '', problem = '') => `<h1>Board</h1><p role=status>${flash}</p>
<form method=post action=/board><label>Post <input name=text ${problem && 'aria-invalid=true'}></label>
<button>Publish</button><p role=alert>${problem}</p></form><ul>${posts.map((it) => `<li>${it}`).join('')}</ul>`;

async function answer(request, response) {
  const body = Buffer.concat(await request.toArray()).toString();
  const { who, lose } = Object.fromEntries(new URLSearchParams(request.headers.cookie?.replaceAll('; ', '&')));
  const page = (html) => response.writeHead(200, { 'content-type': 'text/html' }).end(`<main>${html}</main>`);
  const json = (value, status = 200) =>
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(value));
  const go = (location, headers) => response.writeHead(303, { location, ...headers }).end();
  // The test's own requests seed and tidy, and are never lost.
  const keeps = (name) => lose !== name || !request.headers['sec-fetch-mode'];
  const id = Number(request.url.split('/')[3]);
  switch (`${request.method} ${request.url.replace(/\d+$/, '*')}`) {
    case 'GET /sign-in':
      return page('<form method=post><label>Name <input name=name></label><label>Password <input type=password name=word></label><button>Enter</button></form>');
    case 'POST /sign-in':
      return go('/', { 'set-cookie': 'who=keeper' });
    case 'GET /':
      return who ? page(LIST) : go('/sign-in');
    case 'GET /draft':
      return page(DRAFT);
    case 'GET /visits':
      return page(`<h1>${++visits % 2 ? 'Odd' : 'Even'}</h1>`);
    case 'GET /board': {
      const flash = flashes.get(request.headers['x-test']);
      flashes.delete(request.headers['x-test']);
      return page(board(flash));
    }
    case 'POST /board': {
      const text = new URLSearchParams(body).get('text');
      if (!text) return page(board('', 'A post needs a text'));
      if (keeps('post')) posts.push(text);
      flashes.set(request.headers['x-test'], `Published ${text}`);
      return go('/board');
    }
    case 'GET /api/notes':
      return json([...notes.values()]);
    case 'POST /api/notes': {
      const note = { ...JSON.parse(body), id: ++lastId, pinned: false };
      if (keeps('add')) notes.set(note.id, note);
      return json(note, 201);
    }
    case 'PATCH /api/notes/*': {
      const note = { ...notes.get(id), ...JSON.parse(body) };
      if (keeps('change') && notes.has(id)) notes.set(id, note);
      return json(note);
    }
    case 'DELETE /api/notes/*':
      if (!notes.has(id)) return json({}, 404);
      if (keeps('delete')) notes.delete(id);
      return json({});
    default:
      return json({}, 404);
  }
}

const [key, cert] = ['key.pem', 'cert.pem'].map((name) => readFileSync(name));
const server = createServer({ key, cert }, answer).listen(Number(process.env.PORT ?? 0), '127.0.0.1', () =>
  console.log(`https://127.0.0.1:${server.address().port}`),
);
