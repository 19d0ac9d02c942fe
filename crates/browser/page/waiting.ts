// Waiting inside the page, so that Rust need not poll across the protocol.
import { rootOf } from './dom';
import { Blocked, type Obstacle } from './model';

declare const scheduler: {
  postTask(run: () => void, options: { delay: number } | { priority: 'background' }): Promise<void>;
};

const ANY_CHANGE: MutationObserverInit = { subtree: true, childList: true, attributes: true, characterData: true };

/** How many timers and frames this script has asked for. */
const own = { timers: 0, frames: 0 };

/** True in a sandbox that allows no scripts, such as the preview of an e-mail. Timers never fire there. */
function isScriptless(): boolean {
  return matchMedia('(scripting: none)').matches;
}

function after(millis: number, run: () => void): number {
  if (isScriptless()) void scheduler.postTask(run, { delay: millis });
  own.timers++;
  return setTimeout(run, millis);
}

function onFrame(run: () => void): number {
  own.frames++;
  return requestAnimationFrame(run);
}

export function pause(millis: number): Promise<void> {
  return new Promise((done) => after(millis, done));
}

/**
 * True if nothing in the document can be in motion, so that there is no need to watch it over frames.
 *
 * Timers and frames are numbered from 1 across all of a document's worlds. If the latest numbers are this script's own
 * counts, the app has never asked for either.
 */
export function isMotionless(): boolean {
  if (window !== top || document.readyState !== 'complete' || document.fonts.status !== 'loaded') return false;
  const [timer, frame] = [after(0, () => undefined), onFrame(() => undefined)];
  clearTimeout(timer);
  cancelAnimationFrame(frame);
  return timer === own.timers && frame === own.frames && !document.getAnimations().length;
}

/** Tries `attempt` again on each change of the page, until it is not blocked or `millis` have passed. */
export async function retry<T>(
  millis: number,
  attempt: () => T | Promise<T>,
  onBlocked?: (obstacle: Obstacle) => void,
): Promise<T> {
  const end = performance.now() + millis;
  for (;;) {
    const began = performance.now();
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof Blocked) || performance.now() >= end) throw error;
      onBlocked?.(error.obstacle);
    }
    // A page that never stops changing must still get most of the time.
    const rest = Math.min(50, 2 * (performance.now() - began));
    await Promise.all([nextChange(Math.min(50, end - performance.now())), pause(rest)]);
  }
}

/** Styles, properties and shadow trees change without a record, so the wait has a limit. */
async function nextChange(millis: number): Promise<void> {
  const { promise, resolve: changed } = Promise.withResolvers<unknown>();
  const observer = new MutationObserver(changed);
  observer.observe(document, ANY_CHANGE);
  await Promise.race([promise, pause(millis)]);
  observer.disconnect();
}

/** False if the browser is not drawing this document, as with a frame that is out of sight. */
export function nextFrame(): Promise<boolean> {
  return new Promise((done) => {
    const timer = after(1000, () => done(false));
    onFrame(() => {
      clearTimeout(timer);
      done(true);
    });
  });
}

/** Waits until the page has drawn what it was told. Scroll events and observers come with the frames too. */
export async function drawn(): Promise<void> {
  if (await nextFrame()) await nextFrame();
}

/**
 * Waits until the page has no task queued, or for `most` milliseconds. A framework works in many short tasks, and asks for
 * its data only after the last. True if that took a while.
 */
export async function idle(most: number): Promise<boolean> {
  const began = performance.now();
  await Promise.race([scheduler.postTask(() => undefined, { priority: 'background' }), pause(most)]);
  return performance.now() - began > 2;
}

interface Watch {
  hasChanged(): boolean;
  stop(): void;
}

/** Notices changes to the document, and to the shadow tree that `element` may be in. */
export function watchAround(element: Element): Watch {
  let changed = false;
  const observer = new MutationObserver(() => {
    changed = true;
    observer.disconnect();
  });
  for (const root of new Set([document, rootOf(element)])) observer.observe(root, ANY_CHANGE);
  return {
    hasChanged: () => (changed ||= observer.takeRecords().length > 0) || !element.isConnected,
    stop: () => observer.disconnect(),
  };
}
