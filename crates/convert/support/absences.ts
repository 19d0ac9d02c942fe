// Absences, which say little until the page has had its answers.
import { type BrowserContext, type Page } from '@playwright/test';
import { drawn, fail, ignore, pause } from './common';

type Check = () => Promise<unknown>;
/** For each request and socket, the time until which an answer is awaited. */
type Activity = { awaited: Map<object, number>; absences: Check[] };

const activities = new WeakMap<BrowserContext, Activity>();

/** Follows the requests, sockets and short timers of the page's context from here on. */
export async function watchActivity(page: Page): Promise<void> {
  const [context, awaited] = [page.context(), new Map<object, number>()];
  if (activities.has(context)) return;
  activities.set(context, { awaited, absences: [] });
  const awaitFor = (what: object, milliseconds: number) => awaited.set(what, Date.now() + milliseconds);
  context.on(
    'request',
    (request) => /^(document|fetch|xhr|script)$/.test(request.resourceType()) && awaitFor(request, 3000),
  );
  context.on('requestfinished', (request) => awaited.delete(request));
  context.on('requestfailed', (request) => awaited.delete(request));
  const watchSockets = (tab: Page) =>
    tab.on('websocket', (socket) => {
      socket.on('framesent', () => awaitFor(socket, 1500));
      // A server may acknowledge a frame at once, and only then say what has come of it.
      socket.on('framereceived', () => (awaited.get(socket) ?? 0) > Date.now() && awaitFor(socket, 400));
    });
  context.pages().forEach(watchSockets);
  context.on('page', watchSockets);
  await context.addInitScript(() => {
    const timers = Object.assign(window, { lastShortTimer: 0 });
    window.setTimeout = new Proxy(window.setTimeout, {
      apply(real, _, given) {
        if (given[1] <= 1000) timers.lastShortTimer = Math.max(timers.lastShortTimer, performance.now() + +given[1]);
        return Reflect.apply(real, window, given);
      },
    });
  });
}

/** Makes the check, and keeps it for `recheckAbsences`. */
export async function expectAbsence(page: Page, check: Check): Promise<void> {
  await check();
  activities.get(page.context())?.absences.push(check);
}

/** Makes those checks again once the page has its answers. Before it is left, its short timers run out too. */
export async function recheckAbsences(page: Page, { isLastLook = false } = {}): Promise<void> {
  const { awaited, absences } = activities.get(page.context()) ?? fail('Call watchActivity first');
  const hasTimer = () => page.evaluate('lastShortTimer > performance.now()').catch(ignore);
  for (let quietRounds = 0, began = Date.now(); quietRounds < 2 && Date.now() - began < 5000;) {
    await Promise.all([pause(25), drawn(page)]);
    const awaitsTimer = isLastLook && Date.now() - began < 2000 && (await hasTimer());
    quietRounds = awaitsTimer || [...awaited.values()].some((until) => until > Date.now()) ? 0 : quietRounds + 1;
  }
  for (const check of absences.splice(0)) {
    // An error that has come must not be waited out, as one that hides itself would be.
    const isInTime = await Promise.race([check().then(() => true), pause(1500)]);
    if (!isInTime) fail(`This no longer holds once the page has had its answers: ${check}`);
  }
}
