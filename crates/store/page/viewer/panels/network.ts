// The list of requests and socket messages. Only the rows in sight are made, so that it may have any length.
import { fill, h, note, positionAfter, reveal, type Child } from '../elements';
import type { Session } from '../session';
import { Tabs, type Panel } from '../tabs';
import { byteSize, duration } from '../wording';
import { logPanel } from './console';
import { exchangeDetails } from './exchange';
import { exchangesOf, isFailedRequest, matchesWords, TRAFFIC_FILTERS, type Exchange } from './traffic';

/** As the style sheet has it. */
const ROW_HEIGHT = 26;
const SPARE_ROWS = 8;

export function networkPanel(session: Session): Panel {
  const { trace } = session;
  if (!trace) return notedRequests(session);
  const all = exchangesOf(trace);
  const end = all.reduce((latest, { at, request }) => Math.max(latest, request?.ended ?? at), 1);
  const home = URL.parse(trace.requests[0]?.url ?? '')?.origin;
  const search = h('input', {
    type: 'search',
    'aria-label': 'Search requests',
    placeholder: 'Search requests',
  });
  const [ownOnly, tally] = [h('input', { type: 'checkbox' }), h('output', { class: 'quiet', 'aria-label': 'Shown' })];
  const [rows, nothing, details] = [
    h('div', 'rows'),
    note(),
    exchangeDetails(session, () => (open(undefined), list.focus())),
  ];
  const list = h('div', { class: 'requests', role: 'listbox', 'aria-label': 'Requests', tabindex: '0' }, rows);
  const kinds = Object.keys(TRAFFIC_FILTERS).filter(
    (name) => name === 'All' || all.some((it) => TRAFFIC_FILTERS[name]?.(it)),
  );
  const tabs = new Tabs('Kind', 'switch', (name) => ((kind = name), filter()));
  let [kind, shown] = ['All', all];
  let opened: Exchange | undefined;

  function draw(): void {
    const first = Math.max(Math.floor(list.scrollTop / ROW_HEIGHT) - SPARE_ROWS, 0);
    const inSight = shown.slice(first, first + Math.ceil(list.clientHeight / ROW_HEIGHT) + 2 * SPARE_ROWS);
    const option = (exchange: Exchange, index: number): HTMLElement => {
      const state = { 'aria-selected': String(exchange === opened), 'aria-posinset': String(first + index + 1) };
      const attributes = {
        role: 'option',
        id: exchange === opened ? 'opened' : '',
        'aria-setsize': String(shown.length),
      };
      const row = h('div', { ...attributes, ...state, title: exchange.url }, trafficCells(exchange, home, end));
      row.classList.toggle('own', exchange.step === session.at);
      row.classList.toggle('bad', !!exchange.request && isFailedRequest(exchange.request));
      return Object.assign(row, { onclick: () => open(exchange) });
    };
    Object.assign(rows.style, { height: `${shown.length * ROW_HEIGHT}px`, paddingTop: `${first * ROW_HEIGHT}px` });
    fill(rows, inSight.map(option));
    list.ariaActiveDescendantElement = rows.querySelector('#opened');
  }

  function filter(): void {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const isOfStep = ({ step }: Exchange): boolean => !ownOnly.checked || step === session.at;
    shown = all.filter((it) => TRAFFIC_FILTERS[kind]?.(it) && isOfStep(it) && matchesWords(it, words));
    tabs.set(
      kinds.map((name) => ({ name })),
      kind,
    );
    fill(tally, shown.length < all.length && `${shown.length} of ${all.length}`);
    fill(nothing, !shown.length && (all.length ? 'Nothing matches.' : 'Nothing was sent.'));
    list.hidden = !shown.length;
    draw();
  }

  function showRows(from: number, count = 1): void {
    if (from >= 0) reveal(list, from * ROW_HEIGHT, count * ROW_HEIGHT);
    draw();
  }

  function open(exchange: Exchange | undefined): void {
    opened = exchange;
    details.show(exchange);
    showRows(exchange ? shown.indexOf(exchange) : -1);
  }

  function showStep(): void {
    filter();
    const isOwn = ({ step }: Exchange): boolean => step === session.at;
    const next = shown.findIndex(({ step }) => step >= session.at);
    showRows(next < 0 ? shown.length - 1 : next, shown.filter(isOwn).length || 1);
  }

  search.oninput = ownOnly.oninput = filter;
  list.onscroll = draw;
  list.onkeydown = (event) => {
    const next = positionAfter(
      event,
      opened ? shown.indexOf(opened) : Math.ceil(list.scrollTop / ROW_HEIGHT) - 1,
      shown.length,
    );
    if (next !== undefined || event.key === 'Escape') open(shown[next ?? -1]);
  };
  new ResizeObserver(draw).observe(list);
  session.follow(showStep);
  session.on('request', (at) => {
    [search.value, ownOnly.checked, kind] = ['', false, 'All'];
    session.emit('panel', 'Network');
    open(all.find(({ request }) => request === trace.requests[at]));
  });
  const tools = h('div', 'tools', search, tabs.element, h('label', '', ownOnly, ' This step'), tally);
  const element = h('div', 'panel network', h('div', 'listing', tools, list, nothing), details.element);
  const errors = trace.requests.filter(isFailedRequest).length;
  return { name: 'Network', count: all.length, errors, element, onShown: showStep };
}

function trafficCells({ url, at, step, request, message }: Exchange, home: string | undefined, end: number): Child {
  const address = home && url.startsWith(`${home}/`) ? url.slice(home.length) : url;
  const millis = request?.ended == null ? undefined : request.ended - at;
  const bar = h('i', '');
  Object.assign(bar.style, { left: `${(at / end) * 100}%`, width: `${((millis ?? 0) / end) * 100}%` });
  const size = message ? message.body.text.length : request?.size;
  const cells: [string, Child][] = [
    ['number', String(step + 1)],
    [
      'status',
      request
        ? String(request.status ?? (isFailedRequest(request) ? 'failed' : request.error ? 'none' : '…'))
        : 'socket',
    ],
    ['method', request?.method ?? (message?.is_sent ? '↑ sent' : '↓ got')],
    ['path', (message ? message.body.text : address).slice(0, 300)],
    ['kind wide', request?.kind],
    ['amount wide', size != null && byteSize(size)],
    ['amount', millis !== undefined && duration(millis)],
    ['waterfall wide', bar],
  ];
  return cells.map(([className, content]) => [h('span', className, content), ' ']);
}

/** All that a result has without its trace. */
function notedRequests(session: Session): Panel {
  const { steps, failed_requests } = session.attempt;
  const lines = [
    ...failed_requests.map((text) => ({ level: 'failed', text })),
    ...steps.flatMap((record, step) => record.requests?.map((text) => ({ level: '', text, step })) ?? []),
  ];
  return logPanel(
    session,
    'Network',
    lines,
    'Only a trace has all requests. A failure keeps one, and so does --trace.',
  );
}
