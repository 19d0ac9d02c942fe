// Runs in the app's own world before its code, for what Firefox's protocol does not tell.
import { report } from './report';

const LONGEST_TEXT = 1 << 20;
const LEAVING_EVENTS = ['beforeunload', 'pagehide', 'unload'];
const ids = new WeakMap<WebSocket, string>();
const prefix = crypto.getRandomValues(new Uint32Array(1)).join();
/** The addresses of this document's sockets whose handshakes Rust has not asked about, without their schemes. */
const unclaimed: string[] = [];
let socketCount = 0;
let hasHadInput = false;

const withoutScheme = (url: string): string => url.slice(url.indexOf(':'));

function reportMessage(socket: WebSocket, is_sent: boolean, data: unknown): void {
  const id = ids.get(socket);
  if (!id) return;
  const tell = (text: string): void =>
    report({ kind: 'socket_message', id, is_sent, text: text.slice(0, LONGEST_TEXT) });
  if (data instanceof Blob) void data.text().then(tell);
  else if (data instanceof ArrayBuffer || ArrayBuffer.isView(data)) tell(new TextDecoder().decode(data as ArrayBuffer));
  else tell(String(data));
}

function watchSocket(socket: WebSocket): void {
  const id = `${prefix}.${++socketCount}`;
  ids.set(socket, id);
  unclaimed.push(withoutScheme(socket.url));
  report({ kind: 'socket_created', id, url: socket.url });
  socket.addEventListener('open', () => report({ kind: 'socket_opened', id }));
  socket.addEventListener('close', () => report({ kind: 'socket_closed', id }));
  socket.addEventListener('message', (event) => event.isTrusted && reportMessage(socket, false, event.data));
}

/** True if a handshake with that address is this document's, and not a worker's. */
function claimSocket(url: string): boolean {
  const at = unclaimed.indexOf(withoutScheme(url));
  return at >= 0 && unclaimed.splice(at, 1).length > 0;
}

/** Many only listen for news. One can write for a step only if it is told something after input, or gets another line to the page. */
function watchSharedWorker({ port }: SharedWorker): void {
  const tell = (): void => report({ kind: 'unseen', sender: 'a shared worker' });
  const { postMessage } = port;
  port.postMessage = function (
    this: MessagePort,
    ...args: [unknown, (Transferable[] | StructuredSerializeOptions)?]
  ): void {
    const transferred = Array.isArray(args[1]) ? args[1] : (args[1]?.transfer ?? []);
    const isLeaving = LEAVING_EVENTS.includes(window.event?.type ?? '');
    if ((hasHadInput && !isLeaving) || transferred.some((it) => it instanceof MessagePort)) tell();
    Reflect.apply(postMessage, this, args);
  };
  port.addEventListener('message', ({ ports }) => ports.length && tell());
}

function afterConstruction<T extends object>(name: string, see: (made: T) => void): void {
  const construct = (target: new () => T, args: unknown[], newTarget: new () => T): T => {
    const made = Reflect.construct(target, args, newTarget) as T;
    see(made);
    return made;
  };
  if (name in globalThis) Reflect.set(globalThis, name, new Proxy(Reflect.get(globalThis, name), { construct }));
}

/** The protocol closes a file chooser as it opens, and its files come after that. */
function hideCancelling(event: Event): void {
  const [input] = event.composedPath();
  if (event.isTrusted && input instanceof HTMLInputElement && input.type === 'file') event.stopImmediatePropagation();
}

for (const type of ['pointerdown', 'keydown', 'input', 'change', 'drop']) {
  addEventListener(type, () => (hasHadInput = true), { capture: true, once: true });
}
afterConstruction('WebSocket', watchSocket);
afterConstruction('SharedWorker', watchSharedWorker);
afterConstruction('WebTransport', () => report({ kind: 'unseen', sender: 'a WebTransport session' }));
if (origin !== 'null' && navigator.serviceWorker?.controller) report({ kind: 'unseen', sender: 'a service worker' });

const { send } = WebSocket.prototype;
WebSocket.prototype.send = function (this: WebSocket, data): void {
  send.call(this, data);
  if (this.readyState === WebSocket.OPEN) reportMessage(this, true, data);
};

addEventListener('cancel', hideCancelling, true);
for (const name of ['click', 'showPicker'] as const) {
  const open = HTMLInputElement.prototype[name];
  // The events of an input that is in no document never come by the window.
  HTMLInputElement.prototype[name] = function (this: HTMLInputElement): void {
    this.addEventListener('cancel', hideCancelling, true);
    open.call(this);
  };
}

Object.defineProperty(globalThis, Symbol.for('trodden hooks'), { value: { claimSocket }, configurable: true });
