// Holds each WebSocket frame until Rust has decided on it. Frames keep their order.
import { report } from './report';

type Data = Parameters<WebSocket['send']>[0];

interface Waiting {
  socket: WebSocket;
  send: () => void;
}

const waiting = new Map<string, Waiting>();
/** The last frame that each socket has really sent, which whatever comes in is taken to answer. */
const lastSent = new WeakMap<WebSocket, string>();
const closing = new WeakMap<WebSocket, () => void>();
const prefix = crypto.getRandomValues(new Uint32Array(1)).join();
let frameCount = 0;

function textOfFrame(data: unknown): string {
  if (data instanceof ArrayBuffer || ArrayBuffer.isView(data)) return new TextDecoder().decode(data as ArrayBuffer);
  return data instanceof Blob ? '' : String(data);
}

/** The app may use its buffer again as soon as `send` returns. */
function copyOf(data: Data): Data {
  if (ArrayBuffer.isView(data)) return new Uint8Array(data.buffer, data.byteOffset, data.byteLength).slice();
  return data instanceof ArrayBuffer ? data.slice(0) : data;
}

function isWaiting(socket: WebSocket): boolean {
  return waiting.values().some((each) => each.socket === socket);
}

export function tapSockets(): void {
  const { send, close } = WebSocket.prototype;
  const listened = new WeakSet<WebSocket>();
  WebSocket.prototype.send = function (this: WebSocket, data: Data): void {
    if (this.readyState !== WebSocket.OPEN) return send.call(this, data);
    if (!listened.has(this)) {
      listened.add(this);
      this.addEventListener('message', (event) => {
        if (event.isTrusted) report({ kind: 'received', id: lastSent.get(this) ?? '', text: textOfFrame(event.data) });
      });
    }
    const [id, copy] = [`${prefix}.${++frameCount}`, copyOf(data)];
    waiting.set(id, { socket: this, send: () => send.call(this, copy) });
    report({ kind: 'frame', id, url: this.url, text: textOfFrame(data) });
  };
  WebSocket.prototype.close = function (this: WebSocket, ...args: Parameters<WebSocket['close']>): void {
    if (isWaiting(this)) closing.set(this, () => close.apply(this, args));
    else close.apply(this, args);
  };
}

/** With `answers` the frame is not sent, and the page gets those instead. */
export function releaseFrame(id: string, answers: string[] | null): void {
  const frame = waiting.get(id);
  if (!frame) return;
  waiting.delete(id);
  if (!answers) {
    lastSent.set(frame.socket, id);
    frame.send();
  }
  for (const data of answers ?? []) frame.socket.dispatchEvent(new MessageEvent('message', { data }));
  if (!isWaiting(frame.socket)) closing.get(frame.socket)?.();
}
