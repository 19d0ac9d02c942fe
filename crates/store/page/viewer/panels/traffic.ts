// Requests and socket messages as the entries of one list.
import type { SocketMessage, Trace, TracedRequest } from '../model';

export interface Exchange {
  step: number;
  at: number;
  url: string;
  /** One of these two. */
  request?: TracedRequest;
  message?: SocketMessage;
}

export const TRAFFIC_FILTERS: Record<string, (exchange: Exchange) => boolean> = {
  All: () => true,
  Fetch: ({ request }) => request?.kind === 'fetch',
  Pages: ({ request }) => request?.kind === 'document',
  Files: ({ request }) => !!request && !['fetch', 'document'].includes(request.kind),
  Sockets: ({ message }) => !!message,
  Failed: ({ request }) => !!request && isFailedRequest(request),
};

/** As a difference from a passing run has it. */
export function isFailedRequest({ status, error, url }: TracedRequest): boolean {
  const isBroken = !!error && error !== 'cancelled' && !error.includes('BLOCKED_BY_CLIENT');
  return (isBroken || (status ?? 0) >= 400) && !url.endsWith('/favicon.ico');
}

export function exchangesOf({ requests, socket_messages }: Trace): Exchange[] {
  return [
    ...requests.map((request) => ({ step: request.step, at: request.sent, url: request.url, request })),
    ...socket_messages.map((message) => ({ step: message.step, at: message.at, url: message.url, message })),
  ].sort((a, b) => a.at - b.at);
}

const searchedTexts = new WeakMap<Exchange, string>();

/** Each word must be in its address, method, status, headers or bodies. One with a minus before it must not. */
export function matchesWords(exchange: Exchange, words: string[]): boolean {
  if (!words.length) return true;
  const { url, request, message } = exchange;
  const parts = (): unknown[] => [
    [url, message?.body.text, request?.method, request?.status, request?.error],
    [request?.request_headers, request?.response_headers, request?.request_body?.text, request?.response_body?.text],
  ];
  const text = searchedTexts.get(exchange) ?? parts().flat(3).join(' ').toLowerCase();
  searchedTexts.set(exchange, text);
  return words.every((word) => (/^-./.test(word) ? !text.includes(word.slice(1)) : text.includes(word)));
}
