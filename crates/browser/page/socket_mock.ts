// Runs in the app's own world for each `mock_socket` step. A socket to a mocked address reaches no server.
export {};

interface Pattern {
  source: string;
  flags: string;
}

interface SocketMock {
  url: Pattern;
  on: Pattern | null;
  message: string | null;
}

interface Controls {
  add(mock: SocketMock): void;
  /** True if a socket is open to get the message. */
  push(mock: SocketMock): boolean;
}

declare const added: SocketMock;
declare const troddenSocket: (payload: string) => void;

const KEY = Symbol.for('trodden.sockets');
const mocks: SocketMock[] = [];
const sockets = new Set<MockedSocket>();

function fits({ source, flags }: Pattern, text: string): boolean {
  return new RegExp(source, flags).test(text);
}

class MockedSocket extends EventTarget {
  readyState: number = WebSocket.CONNECTING;
  binaryType = 'blob';
  readonly bufferedAmount = 0;
  readonly extensions = '';
  readonly protocol: string;
  readonly url: string;

  constructor(url: string, protocols: string | string[] = []) {
    super();
    [this.url, this.protocol] = [url, [protocols].flat()[0] ?? ''];
    Object.assign(this, { CONNECTING: 0, OPEN: 1, CLOSING: 2, CLOSED: 3 });
    Object.assign(this, { onopen: null, onmessage: null, onclose: null, onerror: null });
    setTimeout(() => this.open());
  }

  send(data: Parameters<WebSocket['send']>[0]): void {
    if (this.readyState === WebSocket.CONNECTING) throw new DOMException('Still connecting', 'InvalidStateError');
    if (this.readyState !== WebSocket.OPEN) return;
    const take = (text: string): void => {
      troddenSocket(JSON.stringify({ url: this.url, is_sent: true, text }));
      const answer = mocks.findLast(({ url, on }) => on && fits(url, this.url) && fits(on, text));
      if (answer) this.receive(answer.message);
    };
    if (typeof data === 'string') take(data);
    else void new Blob([data as BlobPart]).text().then(take);
  }

  close(code = 1000, reason = ''): void {
    if (this.readyState > WebSocket.OPEN) return;
    this.readyState = WebSocket.CLOSING;
    sockets.delete(this);
    setTimeout(() => {
      this.readyState = WebSocket.CLOSED;
      this.emit(new CloseEvent('close', { code, reason, wasClean: true }));
    });
  }

  receive(text: string | null): void {
    if (text === null) return;
    setTimeout(() => {
      if (this.readyState !== WebSocket.OPEN) return;
      troddenSocket(JSON.stringify({ url: this.url, is_sent: false, text }));
      this.emit(new MessageEvent('message', { data: text, origin: new URL(this.url).origin }));
    });
  }

  private open(): void {
    if (this.readyState !== WebSocket.CONNECTING) return;
    this.readyState = WebSocket.OPEN;
    sockets.add(this);
    this.emit(new Event('open'));
    for (const { url, on, message } of mocks) if (!on && fits(url, this.url)) this.receive(message);
  }

  private emit(event: Event): void {
    this.dispatchEvent(event);
    (Reflect.get(this, `on${event.type}`) as EventListener | null)?.call(this, event);
  }
}

function install(): Controls {
  const Real = WebSocket;
  globalThis.WebSocket = new Proxy(Real, {
    construct(target, args: [string | URL, (string | string[])?], newTarget) {
      const url = new URL(args[0], location.href).href.replace(/^http/, 'ws');
      const isMocked = mocks.some((mock) => fits(mock.url, url));
      return isMocked ? new MockedSocket(url, args[1]) : Reflect.construct(target, args, newTarget);
    },
    get(target, key) {
      const isSocket = (value: unknown): boolean => value instanceof MockedSocket || value instanceof Real;
      return key === Symbol.hasInstance ? isSocket : (Reflect.get(target, key) as unknown);
    },
  });
  return {
    add: (mock) => void mocks.push(mock),
    push({ url, message }) {
      const open = [...sockets].filter((socket) => fits(url, socket.url));
      for (const socket of open) socket.receive(message);
      return open.length > 0;
    },
  };
}

if (!Object.hasOwn(globalThis, KEY)) Object.defineProperty(globalThis, KEY, { value: install() });
(Reflect.get(globalThis, KEY) as Controls).add(added);
