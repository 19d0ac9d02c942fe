// One request or socket message in full.
import { button, facts, fill, h, note, scrollable, type Child } from '../elements';
import type { Pair, TracedBody, TracedRequest } from '../model';
import type { Session } from '../session';
import { Tabs } from '../tabs';
import { byteSize, duration, moment } from '../wording';
import { prettyJson } from './json';
import type { Exchange } from './traffic';

export function exchangeDetails(
  session: Session,
  close: () => void,
): { element: HTMLElement; show(exchange: Exchange | undefined): void } {
  const [content, title] = [h('div', scrollable('content', 'The request')), h('div', 'title')];
  let [shown, preferred]: [Exchange | undefined, string] = [undefined, 'Response'];
  const tabs = new Tabs('Part', 'switch', (name) => ((preferred = name), show(shown)));
  const closer = button({ class: 'close', 'aria-label': 'Close' }, close, '×');
  const element = h(
    'div',
    { class: 'exchange', hidden: 'hidden' },
    h('div', 'tools', tabs.element, title, closer),
    content,
  );

  function show(exchange: Exchange | undefined): void {
    shown = exchange;
    element.hidden = !exchange;
    if (!exchange) return;
    const { request, message, step, url, at } = exchange;
    const parts: Record<string, () => Child> = request
      ? {
          Response: () => responseView(request),
          Request: () => requestView(request),
          Headers: () => headersView(request),
          Timing: () => timingView(request),
        }
      : {
          Message: () => [
            facts([
              [message?.is_sent ? 'sent to' : 'got from', url],
              ['at', moment(at)],
            ]),
            message && bodyView(message.body),
          ],
        };
    const name = preferred in parts ? preferred : (Object.keys(parts)[0] ?? '');
    tabs.set(
      Object.keys(parts).map((each) => ({ name: each })),
      name,
    );
    fill(
      title,
      button('link', () => session.choose(step), `Step ${step + 1}`),
    );
    fill(content, parts[name]?.());
  }

  return { element, show };
}

function responseView({ status, error, media_type, size, response_body }: TracedRequest): Child {
  const about = [status, error, media_type, size !== null && byteSize(size)].filter(Boolean).join(' · ');
  const absence = status === null ? 'No reply came.' : 'Its body is not in the trace.';
  return [h('p', 'label', about), response_body ? bodyView(response_body) : note(absence)];
}

function requestView({ method, url, request_headers, request_body }: TracedRequest): Child {
  const query = [...(URL.parse(url)?.searchParams ?? [])];
  const isForm = request_headers.some(([name, value]) => /^content-type$/i.test(name) && value.includes('urlencoded'));
  return [
    h('pre', '', `${method} ${url}`),
    query.length > 0 && pairsView('Query', query),
    request_body && !request_body.is_cut && isForm
      ? pairsView('Form', [...new URLSearchParams(request_body.text)])
      : request_body && [h('p', 'label', 'Body'), bodyView(request_body)],
  ];
}

function headersView({ request_headers, response_headers }: TracedRequest): Child {
  return [pairsView('Response', response_headers), pairsView('Request', request_headers)];
}

function timingView({ sent, answered, ended }: TracedRequest): Child {
  const between = (from: number | null, to: number | null): string =>
    from === null || to === null ? 'unfinished' : duration(to - from);
  return facts([
    ['sent at', moment(sent)],
    ['waiting', between(sent, answered ?? ended)],
    ['receiving', between(answered, ended)],
    ['in all', between(sent, ended)],
  ]);
}

function pairsView(label: string, pairs: Pair[]): Child {
  return [h('p', 'label', label), pairs.length ? facts(pairs) : note('None.')];
}

function bodyView({ text, is_cut }: TracedBody): Child {
  return [
    text ? h('pre', '', prettyJson(text) ?? text) : note('It is empty.'),
    is_cut && note('The rest was cut for its size.'),
  ];
}
