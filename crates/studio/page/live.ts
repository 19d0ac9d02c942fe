// Keeping the page as the server would make it now, without losing what the person is doing in it.
import { on, toast } from './dom';

/** Called each time that the page has been brought up to date. */
export const afterRefresh: (() => void)[] = [];

let events: EventSource | undefined;
let refreshing = Promise.resolve();
let isQueued = false;
let isLeaving = false;
let isPaused = false;
let isBehind = false;

/** Keeps the page's elements as they are, since replacing one ends the gesture that has begun on it. */
export function pause(): void {
  isPaused = true;
}

export function resume(): void {
  isPaused = false;
  if (isBehind) void refresh();
}

/** One at a time, and no more than one waiting. */
export function refresh(): Promise<void> {
  if (!isQueued) refreshing = refreshing.then(showAnew).catch(() => undefined);
  isQueued = true;
  return refreshing;
}

async function showAnew(): Promise<void> {
  isQueued = false;
  const address = location.href;
  const fresh = new DOMParser().parseFromString(await (await fetch(address)).text(), 'text/html');
  const [page, freshPage] = [document.getElementById('page'), fresh.getElementById('page')];
  if (!page || !freshPage || address !== location.href || isLeaving) return;
  // Its file is gone or broken, and the text in it is the only copy.
  if (page.querySelector('.editor[data-dirty]') && !freshPage.querySelector('.editor')) return;
  isBehind = isPaused;
  if (isPaused) return;
  document.title = fresh.title;
  Idiomorph.morph(page, freshPage, {
    callbacks: {
      beforeNodeMorphed: (old, next) => {
        if (!(old instanceof Element && next instanceof Element && isSamePart(old, next))) return true;
        if (old.matches('[data-dirty][data-saved]')) takeHiddenFields(old, next);
        return !isThePersons(old);
      },
      beforeAttributeUpdated: (name) => name !== 'open',
    },
  });
  afterRefresh.forEach((each) => each());
}

function isSamePart(old: Element, next: Element): boolean {
  return ['id', 'action', 'data-keep'].every((name) => old.getAttribute(name) === next.getAttribute(name));
}

/** They say what an edit is based on, and what is typed during a save is based on that save. */
function takeHiddenFields(form: Element, fresh: Element): void {
  const [own, theirs] = [form, fresh].map((each) => [...each.querySelectorAll<HTMLInputElement>('[type=hidden]')]);
  own?.forEach((field) => (field.value = theirs?.find(({ name }) => name === field.name)?.value ?? field.value));
}

function isThePersons(element: Element): boolean {
  return element.matches('[data-keep], [data-dirty]');
}

/** The message outlasts the page. */
export function go(address: string, message?: string | null, replaces = false): void {
  if (message) sessionStorage.setItem('message', message);
  isLeaving = true;
  location[replaces ? 'replace' : 'assign'](new URL(address, document.baseURI));
}

/** The page whose browser is shown here, or nothing. */
export function screenSource(): string {
  return document.getElementById('screen')?.closest<HTMLElement>('[data-source]')?.dataset.source ?? '';
}

function showGone(isGone: boolean): void {
  if (isGone === document.documentElement.hasAttribute('data-gone')) return;
  document.documentElement.toggleAttribute('data-gone', isGone);
  // An alert is read out when its words come, and until then they are no part of the page.
  const words = isGone && document.querySelector<HTMLTemplateElement>('#when-gone')?.content.cloneNode(true);
  document.getElementById('gone')?.replaceChildren(words || '');
}

/** A stream also ends when all is well, and is then opened again. */
async function checkIfGone(): Promise<void> {
  const reply = await fetch('icon.svg', { cache: 'no-store' }).catch(() => undefined);
  showGone(!isLeaving && (!reply?.ok || events?.readyState === EventSource.CLOSED));
}

/** A browser has only six connections to a server, so a hidden tab gives its one back. */
function connect(): void {
  const address = new URL(`events?screen=${screenSource()}`, document.baseURI).href;
  if (events?.url === address && !document.hidden) return;
  events?.close();
  events = document.hidden ? undefined : new EventSource(address);
  events?.addEventListener('message', refresh);
  events?.addEventListener('open', () => showGone(false));
  events?.addEventListener('error', checkIfGone);
  events?.addEventListener('picture', ({ data }) => dispatchEvent(new CustomEvent('picture', { detail: data })));
}

function followResult(): void {
  const next = document.querySelector<HTMLAnchorElement>('a[data-go]');
  if (next) go(next.href, null, true);
}

export function keepLive(): void {
  // The token has become a cookie, and need not stay in the address bar or the history.
  if (new URLSearchParams(location.search).has('token')) history.replaceState(null, '', document.baseURI);
  const message = sessionStorage.getItem('message');
  sessionStorage.removeItem('message');
  if (message) toast(message);
  on<'click', HTMLAnchorElement>('click', 'a[data-soft]', (link, event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    history.replaceState(null, '', link.href);
    void refresh().then(() => link.scrollIntoView({ block: 'nearest' }));
  });
  document.addEventListener('visibilitychange', connect);
  addEventListener('pagehide', () => (events?.close(), (events = undefined)));
  addEventListener('pageshow', () => ((isLeaving = false), connect()));
  afterRefresh.push(connect, followResult);
}
