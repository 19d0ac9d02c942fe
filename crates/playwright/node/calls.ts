// Stands between Playwright's client and its server, where each action and assertion comes by after its place was noted.
import type { Browser, ElementHandle, Frame, Page, Response, Route, TestInfo } from '@playwright/test';
import { frameOf, isOwnCall, unseen, within, type Owner, type Params, type Send } from './channel';
import { tell, type Job, type Plan } from './link';
import { linksOf, watchLocators } from './locators';
import { closeSideTab, countMatches, elementOf, holds, look, openAnew, sideFrame } from './looking';
import type { Assertion, Question } from './looking';
import { numberOf, reportMock, reportRequest, tapBrowser } from './network';

/** A call that waits for Trodden. */
interface Held {
  owner: Owner;
  method: string;
  params: Params;
  /** Makes it, once. With a frame, asks the same of that one. */
  make(frame?: Frame): Promise<unknown>;
  resolve(result: unknown): void;
  reject(error: Error): void;
  /** How the wait for its element has failed, and the time that the test has been given for that. */
  error?: Error;
  extraTime?: number;
}

const ACTIONS = new RegExp(
  '^(goto|reload|goBack|goForward|(dbl)?click|tap|fill|type|press|(un)?check|selectOption|setInputFiles|dragAndDrop|' +
    'hover|focus|dispatchEvent|mouse(Click|Up)|touchscreenTap|keyboard(Press|Type|InsertText))$',
);
const HEALED = /^((dbl)?click|tap|fill|type|press|(un)?check|selectOption|setInputFiles|hover|focus)$/;
const CHECKS = /^(expect|expectScreenshot|waitForSelector|waitForFunction)$/;
const READS = /^(eval|query|inner|text|inputValue|getAttribute|is[A-Z]|title|content|ariaSnapshot|screenshot)/;

/** What the worker is at. */
export const current: { job?: Job; info?: TestInfo; began: number; step?: string; page?: Page } = { began: 0 };
const held = new Map<number, Held>();
let callCount = 0;

export function watchCalls(playwright: Owner, plan: Plan): void {
  const connections = Object.getPrototypeOf(playwright._connection) as Owner['_connection'];
  const send = connections.sendMessageToServer;
  const watching: Send = function (owner, method, params, ...rest) {
    const make = (to = owner, changed = params): Promise<unknown> => send.call(this, to, method, changed, ...rest);
    if (owner._type === 'BrowserType' && method === 'launch') return launch(owner, params, make, plan);
    return current.job && !isOwnCall() ? watch(owner, method, params ?? {}, make) : make();
  };
  connections.sendMessageToServer = watching;
}

type Make = (to?: Owner, changed?: Params) => Promise<unknown>;

async function launch(owner: Owner, params: Params, make: Make, { executable }: Plan): Promise<unknown> {
  const mayStandIn = (owner as unknown as { name(): string }).name() === 'chromium' && !params.executablePath;
  return make().catch((error: unknown) => {
    if (!executable || !mayStandIn || !String(error).includes("Executable doesn't exist")) throw error;
    return make(owner, { ...params, executablePath: executable });
  });
}

async function watch(owner: Owner, method: string, params: Params, make: Make): Promise<unknown> {
  const { step } = current;
  const type = owner._type;
  if (type === 'Browser' && method.startsWith('newContext')) await tapBrowser(owner as unknown as Browser);
  else if (current.job?.heals) return watchForHealing(owner, method, params, make);
  else if (type === 'Route' && ['fulfill', 'abort'].includes(method)) reportMock(owner as unknown as Route);
  else if (type === 'Dialog' && params.promptText) tell({ kind: 'prompted', step, text: params.promptText });
  else if (type === 'APIRequestContext' && method === 'fetch') return request(owner, params, make, step);
  else if (type === 'Response' && method === 'body') {
    tell({ kind: 'read', source: (owner as unknown as Response).request().method() === 'GET' ? 'data' : 'reply' });
  } else if (['Page', 'Frame', 'ElementHandle'].includes(type)) {
    if (ACTIONS.test(method) || CHECKS.test(method)) return hold(owner, method, params, make, step);
    if (READS.test(method)) tell({ kind: 'read', source: 'page' });
  }
  return make();
}

async function watchForHealing(owner: Owner, method: string, params: Params, make: Make): Promise<unknown> {
  if (['Page', 'Frame', 'ElementHandle'].includes(owner._type) && ACTIONS.test(method))
    return hold(owner, method, params, make, current.step);
  const made = (await make()) as { page?: { _object?: Page } } | undefined;
  if (method === 'newPage' && made?.page?._object) watchLocators(made.page._object);
  return made;
}

async function request(owner: Owner, params: Params, make: Make, step: string | undefined): Promise<unknown> {
  const tidies = (params.method ?? 'GET') !== 'GET' && !current.job?.is_passive;
  const fetched = (await (tidies ? hold(owner, 'fetch', {}, make, step) : make())) as Parameters<
    typeof reportRequest
  >[2];
  const { _channel: channel } = owner as unknown as {
    _channel: { fetchResponseBody(params: object): Promise<{ binary?: Buffer }> };
  };
  const read = (): Promise<{ binary?: Buffer }> => channel.fetchResponseBody({ fetchUid: fetched.response.fetchUid });
  await reportRequest(step, params, fetched, async () => String((await unseen(owner, read)).binary ?? ''));
  return fetched;
}

/** What a call types, chooses, uploads or goes to. */
function valueOf({ value, text, key, url, options, payloads, localPaths, expectedText }: Params): string {
  type Listed = Record<string, unknown>[] | undefined;
  const [option, file] = [(options as Listed)?.[0], (payloads as Listed)?.[0]?.name ?? (localPaths as Listed)?.[0]];
  const expected = (expectedText as Listed)?.map((it) => it.string ?? it.regexSource).join('\n');
  return String(value ?? text ?? key ?? url ?? file ?? expected ?? Object.values(option ?? {}).find(Boolean) ?? '');
}

function hold(owner: Owner, method: string, params: Params, send: Make, step: string | undefined): Promise<unknown> {
  const page = frameOf(owner)?.page() ?? current.page;
  const mayHeal = current.job?.heals && owner._type === 'Frame' && HEALED.test(method) && !params.trial;
  const number = current.job?.is_passive && !mayHeal ? undefined : ++callCount;
  const selector = params.selector ?? params.source ?? '';
  const said = {
    method,
    selector,
    value: valueOf(params),
    address: page?.url() ?? '',
    page: page ? numberOf(page) : 0,
    is_strict: !!params.strict,
    links: mayHeal && params.strict ? linksOf(String(selector)) : [],
  };
  tell({ kind: 'call', number, step, ...said });
  if (number === undefined) return send();
  let made: Promise<unknown> | undefined;
  const make = (frame?: Frame): Promise<unknown> => (frame ? send(frame as unknown as Owner) : (made ??= send()));
  return new Promise((resolve, reject) => held.set(number, { owner, method, params, make, resolve, reject })).finally(
    () => held.delete(number),
  );
}

export function heldCall(call: number): Held {
  const found = held.get(call);
  if (!found) throw new Error('the call has ended');
  return found;
}

/** An older Playwright answers an assertion that fails, and a newer one gives an error. */
async function succeeds({ params }: Held, making: Promise<unknown>): Promise<boolean> {
  const isAsWanted = (result: unknown): boolean => (result as { matches?: boolean })?.matches !== !!params.isNot;
  return making.then(isAsWanted, () => false);
}

/** Fails the calls that are under way. False if there is none. */
export function failHeldCalls(): boolean {
  held.forEach((call) => call.reject(new Error('Trodden has waited long enough')));
  return held.size > 0;
}

export interface About {
  call: number;
}

interface Waiting {
  timeout: number;
  state?: 'visible';
}

export function commandsForCalls(plan: Plan): Record<string, (args: never) => unknown> {
  const pageOf = (call?: number | null): Page => {
    const page = (call ? frameOf(heldCall(call).owner)?.page() : undefined) ?? current.page;
    if (!page) throw new Error('there is no page');
    return page;
  };
  return {
    release({ call }: About): void {
      const { owner, method, make, resolve, reject } = heldCall(call);
      if (ACTIONS.test(method)) current.page = frameOf(owner)?.page() ?? current.page;
      make().then(resolve, reject);
    },
    make: ({ call }: About) => succeeds(heldCall(call), heldCall(call).make()),
    pass_over: ({ call }: About) => heldCall(call).resolve({ matches: !heldCall(call).params.isNot }),
    async look_around({ call, timeout, state, ...question }: About & Question & Waiting): Promise<unknown> {
      const { owner, params } = heldCall(call);
      const [frame, selector] = [frameOf(owner), params.selector ?? params.source];
      const element =
        frame && typeof selector === 'string' ? await elementOf(frame, selector, timeout, state) : undefined;
      return look(element ?? frame ?? (owner as unknown as ElementHandle), question, plan.look);
    },
    look: ({ call, ...question }: Partial<About> & Question) => look(pageOf(call).mainFrame(), question, plan.look),
    look_aside: (question: Question) => look(sideFrame(), question, plan.look),
    open_anew: ({ call, url }: Partial<About> & { url: string }) => openAnew(pageOf(call), url),
    close_side_tab: closeSideTab,
    /** Whether the second tab bears the assertion out as well as the test's own. */
    async holds_aside({ call, timeout }: About & { timeout: number }): Promise<boolean> {
      const assertion = heldCall(call);
      const [own, side] = [frameOf(assertion.owner), sideFrame()];
      if (!own || own.parentFrame()) return true;
      if (!(await within(timeout, succeeds(assertion, assertion.make(side))).catch(() => false))) return false;
      return (await countMatches(side, assertion.params)) >= (await countMatches(own, assertion.params));
    },
    holds: (assertion: Assertion) => holds(assertion),
  };
}
