// The last check before input reaches the page. Between aiming and the event, anything may have moved; input that
// would land on something else is swallowed here, and Rust tries again.
import { isReal } from './dom';
import { Blocked, type Obstacle } from './model';

export type Gesture = 'press' | 'tap' | 'hover' | 'text' | 'keys';

const GESTURE_EVENTS: Record<Gesture, string[]> = {
  press: ['pointerdown', 'mousedown', 'pointerup', 'mouseup', 'click', 'auxclick', 'dblclick', 'contextmenu'],
  tap: ['pointerdown', 'touchstart', 'pointerup', 'touchend', 'mousedown', 'mouseup', 'click'],
  hover: ['mousemove'],
  text: ['beforeinput'],
  keys: ['keydown', 'beforeinput', 'keyup'],
};

interface Guard {
  gesture: Gesture;
  /** Throws `Blocked` if the gesture's first event, which is on this element, must not go through. */
  judge: (hit: Element) => void;
  verdict?: Obstacle | 'delivered';
  release?: () => void;
  last?: Event;
}

let guard: Guard | undefined;
let lastDragStart: DragEvent | undefined;

/** Called before the page's own scripts, so that these listeners come first. */
export function listenForInput(): void {
  // The window's listeners for touches are passive unless they say otherwise, and could then swallow nothing.
  for (const type of Object.values(GESTURE_EVENTS).flat())
    addEventListener(type, onGuardedEvent, { capture: true, passive: false });
  addEventListener('dragstart', onDragStart, true);
  addEventListener('DOMContentLoaded', wakeCapturing);
  wakeCapturing();
}

/**
 * A frame's first page may take over the window of its empty document, listeners and all. Chromium then skips the capture
 * phase until a listener for it is added anew, and the guard would take input that arrived for input that did not.
 */
function wakeCapturing(): void {
  const nothing = (): void => undefined;
  addEventListener('trodden', nothing, true);
  removeEventListener('trodden', nothing, true);
}

export function arm(gesture: Gesture, judge: Guard['judge'], release?: () => void): void {
  // `document.open` removes every listener.
  listenForInput();
  disarm();
  lastDragStart = undefined;
  guard = { gesture, judge, release };
}

export function waiveGuard(): void {
  disarm();
  guard = { gesture: 'hover', judge: () => undefined, verdict: 'delivered' };
}

/** What stopped the gesture, or null if it reached its element. */
export function disarm(): Obstacle | null {
  // The document that was armed has gone, most likely by the gesture's doing. Making it again could act twice.
  if (!guard) return null;
  const verdict = guard.verdict ?? { kind: 'undelivered' };
  guard.release?.();
  guard = undefined;
  return verdict === 'delivered' ? null : verdict;
}

/** A tap's click comes a little after the finger has lifted, unless the page has cancelled it. */
export function isTapOver(): boolean {
  return guard?.gesture !== 'tap' || guard.last?.type === 'click' || !!guard.last?.defaultPrevented;
}

export function hasNativeDragStarted(): boolean {
  return lastDragStart?.defaultPrevented === false;
}

function onDragStart(event: DragEvent): void {
  lastDragStart = event;
}

function onGuardedEvent(event: Event): void {
  if (!guard || !isReal(event) || !GESTURE_EVENTS[guard.gesture].includes(event.type)) return;
  guard.last = event;
  if (!guard.verdict) {
    try {
      guard.judge(event.composedPath().find((node) => node instanceof Element) ?? document.documentElement);
      guard.verdict = 'delivered';
    } catch (error) {
      guard.verdict = error instanceof Blocked ? error.obstacle : { kind: 'undelivered' };
    }
  }
  if (guard.verdict !== 'delivered') {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
}
