// Which scrolls a step depends on. A run scrolls to its targets by itself, so a scroll counts only if it made the step's
// element exist, as in a virtual or an endless list.
import { ancestry, closestAcross, encloses } from '../dom';
import { ROW } from '../summary';
import { tellStep } from './channel';
import { targetsFor } from '../naming/targets';

interface Scrolling {
  since: number;
  height: number;
  /** How many times more content came at the end. */
  growths: number;
}

/** Momentum keeps a page scrolling for a while after the wheel has stopped. */
const LONGEST_GLIDE = 1000;

const scrollings = new Map<Element, Scrolling>();
const addedAt = new WeakMap<Node, number>();
const rewrittenAt = new WeakMap<Node, number>();
let lastGesture = -Infinity;
let lastScroll = -Infinity;

/** The wheel, a scroll bar or a key: as opposed to scrolling that the page does itself, and will do again. */
export function noteScrollGesture(): void {
  lastGesture = performance.now();
}

export function hasScrolledSince(time: number): boolean {
  return lastScroll >= time;
}

export function noteScroll(event: Event): void {
  const now = (lastScroll = performance.now());
  if (now - lastGesture > LONGEST_GLIDE) return;
  lastGesture = now;
  const scroller =
    event.target instanceof Element ? event.target : (document.scrollingElement ?? document.documentElement);
  if (!scrollings.has(scroller)) scrollings.set(scroller, { since: now, height: scroller.scrollHeight, growths: 0 });
}

export function noteMutations(records: MutationRecord[]): void {
  const now = performance.now();
  for (const { type, target, addedNodes } of records) {
    for (const node of type === 'characterData' ? [target] : addedNodes) {
      if (node instanceof Element) addedAt.set(node, now);
      else if (node.parentElement) rewrittenAt.set(node.parentElement, now);
    }
  }
  for (const [scroller, scrolling] of scrollings) {
    const wasNearEnd = scroller.scrollTop + 2 * scroller.clientHeight >= scrolling.height;
    if (wasNearEnd && scroller.scrollHeight > scrolling.height + 20) scrolling.growths++;
    scrolling.height = scroller.scrollHeight;
  }
}

export function recordScrollsFor(element: Element): void {
  for (const [scroller, { since, growths }] of scrollings) {
    const row = closestAcross(element, ROW) ?? element;
    const isNew =
      ancestry(element).some((each) => (addedAt.get(each) ?? 0) > since) ||
      [row, ...row.querySelectorAll('*')].some((each) => (rewrittenAt.get(each) ?? 0) > since);
    if (!isNew || !encloses(scroller, element)) continue;
    const details = {
      targets: scroller === document.scrollingElement ? [] : targetsFor(scroller, { byContent: false }),
    };
    for (let more = 0; more < growths; more++) tellStep('scroll', { to: 'bottom' }, details);
    if (!growths)
      tellStep('scroll', { to: { x: Math.round(scroller.scrollLeft), y: Math.round(scroller.scrollTop) } }, details);
  }
  scrollings.clear();
  lastGesture = -Infinity;
}
