// Finding the point at which the pointer will reach an element.
import {
  ancestry,
  contentsOf,
  controlOf,
  descendants,
  elementAt,
  encloses,
  hasArea,
  isField,
  isRichText,
  isVisible,
  labelsOf,
  rootOf,
} from './dom';
import { arm, waiveGuard, type Gesture } from './guard';
import { Blocked, type Point, type Target } from './model';
import { findOne } from './query';
import { isDisabled } from './roles';
import { summariseCover } from './summary';
import { isMotionless, nextFrame, watchAround } from './waiting';

export interface Aiming {
  /** Null for the end of a drag, which the dragged thing may well cover. */
  gesture: Gesture | null;
  position: Point | null;
  force: boolean;
  /** How many times Rust has tried before. */
  attempt: number;
}

const SHARES = [0.5, 0.25, 0.75, 0.1, 0.9];
const TAKES_CLICKS = 'a[href], button, input, select, textarea, label, summary, [role=button], [role=link], [onclick]';
const ALIGNMENTS: ScrollLogicalPosition[] = ['center', 'end', 'start'];

/** A drag may bring up things that lie over its end. What was there before it began would take the drop. */
let shownBeforeDrag = new WeakSet<Element>();

export function beginDrag(source: Element): void {
  shownBeforeDrag = new WeakSet(
    descendants(document).filter((each) => isVisible(each) && !encloses(source, each) && !encloses(each, source)),
  );
}

export function endDrag(): void {
  shownBeforeDrag = new WeakSet();
}

/** Waits for the target to be ready and at rest, and arms the guard for it. Gives a point of this frame's viewport. */
export async function aim(target: Target, aiming: Aiming): Promise<[Element, Point]> {
  const find = (): Element => findReachable(target, aiming);
  let element = find();
  // Only Rust knows whether the frames around this one show the point; it tries again if they do not.
  const mayBeOutOfSight = window !== top && aiming.attempt > 0;
  const mustScroll = mayBeOutOfSight || !!obstacleAt(element, aiming);
  if (mustScroll) bringIntoReach(element, aiming, mayBeOutOfSight);

  // The document does not list the animations of its shadow trees.
  const isAtRest =
    !mustScroll && aiming.attempt === 0 && rootOf(element) === document && !element.assignedSlot && isMotionless();
  if (!aiming.force && !isAtRest) element = await comeToRest(element, find, aiming.attempt);
  const obstacle = obstacleAt(element, aiming);
  if (obstacle) throw obstacle;

  // A click on a frame goes to the document inside it, where this guard cannot see it.
  if (aiming.gesture && element instanceof HTMLIFrameElement) waiveGuard();
  else if (aiming.gesture) {
    const watch = watchAround(element);
    const hasOnlyLostTitle = watchTitle(element);
    const judge = (hit: Element): void => {
      if (!aiming.force && !reaches(hit, watch.hasChanged() && !hasOnlyLostTitle() ? find() : element))
        throw coveredBy(hit);
    };
    arm(aiming.gesture, judge, () => watch.stop());
  }
  return [element, onScreen(pointFor(element, aiming) as Point)];
}

/** A tooltip takes the title away when the pointer comes, and the target then finds another element or none. */
function watchTitle(element: Element): () => boolean {
  const holder = element.closest('[title]') ?? element.querySelector('[title]');
  const title = holder?.getAttribute('title');
  if (!holder || !title) return () => false;
  const around = element.closest('tr, li, [role=row], [role=listitem]') ?? element.parentElement ?? element;
  const textAround = (): string => around.textContent.replaceAll(title, '').trim();
  const before = textAround();
  return () => element.isConnected && !holder.getAttribute('title') && textAround() === before;
}

function findReachable(target: Target, { gesture, force }: Aiming): Element {
  const element = findOne(target);
  if (!isVisible(surfaceOf(element))) throw new Blocked({ kind: 'hidden' });
  if ((gesture === 'press' || gesture === 'tap') && !force && isDisabled(controlOf(element)))
    throw new Blocked({ kind: 'disabled' });
  return element;
}

/** A styled checkbox hides its input, and a person clicks the label. */
function surfaceOf(element: Element): Element {
  if (!element.matches('input[type=checkbox], input[type=radio]')) return element;
  const { width, height, right } = element.getBoundingClientRect();
  const isTuckedAway = !isVisible(element) || width * height <= 4 || right + scrollX < 0;
  return (isTuckedAway && labelsOf(element).find(isVisible)) || element;
}

/** Tries several alignments, because a sticky header or footer may lie over any one of them. */
function bringIntoReach(element: Element, aiming: Aiming, isBlind: boolean): void {
  const first = isBlind ? (aiming.attempt - 1) % ALIGNMENTS.length : 0;
  for (const alignment of [...ALIGNMENTS.slice(first), ...ALIGNMENTS.slice(0, first + 1)]) {
    surfaceOf(element).scrollIntoView({ block: alignment, inline: alignment, behavior: 'instant' });
    if (!obstacleAt(element, aiming)) return;
  }
  // A position in an element that is larger than the viewport may be out of sight at every alignment.
  const point = aiming.position && pointOn(element, aiming.position);
  if (point && !isInViewport(point)) {
    scrollBy({ left: point.x - innerWidth / 2, top: point.y - innerHeight / 2, behavior: 'instant' });
  }
}

/** The target's element, once it has kept its place over two frames. Scrolling may have given its node to another row. */
export async function comeToRest(element: Element, find: () => Element, attempt: number): Promise<Element> {
  const before = placeOf(element);
  const watch = watchAround(element);
  try {
    for (let frames = 0; frames < 2; frames++) {
      if (!(await nextFrame())) throw new Blocked({ kind: 'off_screen' });
      const now = watch.hasChanged() ? find() : element;
      // A node that is rebuilt again and again is given a while to stop, and then taken as it is.
      if ((now !== element && attempt < 3) || placeOf(now) !== before) throw new Blocked({ kind: 'moving' });
      element = now;
    }
  } finally {
    watch.stop();
  }
  if (isAboutToMove(element)) throw new Blocked({ kind: 'moving' });
  return element;
}

/** A button that pulses for ever is at rest as long as its middle is. */
function placeOf(element: Element): string {
  const box = surfaceOf(element).getBoundingClientRect();
  const isEndless = (animation: Animation): boolean => animation.effect?.getTiming().iterations === Infinity;
  if (!ancestry(element).some((each) => each.getAnimations().some(isEndless))) return JSON.stringify(box);
  return [box.x + box.width / 2, box.y + box.height / 2].map((middle) => middle.toFixed(1)).join();
}

/** An animation that has not been drawn yet leaves its element still for a frame or two. */
function isAboutToMove(element: Element): boolean {
  return ancestry(element).some((each) => each.getAnimations().some((it) => it.pending && it.playState === 'running'));
}

function obstacleAt(element: Element, aiming: Aiming): Blocked | undefined {
  const [point, { force, gesture }] = [pointFor(element, aiming), aiming];
  const hit = point && isInViewport(point) && elementAt(point.x, point.y);
  if (!hit) return new Blocked({ kind: 'off_screen' });
  if (force || reaches(hit, element)) return undefined;
  const beneath = gesture || shownBeforeDrag.has(hit) ? [] : rootOf(element).elementsFromPoint(point.x, point.y);
  return beneath.some((each) => reaches(each, element)) ? undefined : coveredBy(hit);
}

export function coveredBy(hit: Element): Blocked {
  return new Blocked({ kind: 'covered', by: summariseCover(hit) });
}

/** True if input on `hit` is input on `element`. */
function reaches(hit: Element, element: Element): boolean {
  if (encloses(element, hit)) return true;
  if (element.matches('input[type=checkbox], input[type=radio]')) {
    // A link inside the label takes the click for itself.
    return !hit.closest('a[href], button') && labelsOf(element).some((label) => encloses(label, hit));
  }
  const around =
    isField(element) || isRichText(element) ? null : element.closest('a, button, [role=button], [role=link]');
  // Text that is slotted into a control is hit as the host that it belongs to.
  const slottedText = descendants(element, 'slot').flatMap((slot) =>
    (slot as HTMLSlotElement).assignedNodes({ flatten: true }),
  );
  return (
    (!!around && encloses(around, hit)) || slottedText.some((node) => node instanceof Text && node.parentNode === hit)
  );
}

/** The part of the viewport that is on screen. On a phone, a page that is too wide shows only a part of it. */
function onShow(): DOMRect {
  const { offsetLeft = 0, offsetTop = 0, width = innerWidth, height = innerHeight } = visualViewport ?? {};
  return new DOMRect(offsetLeft, offsetTop, width, height);
}

export function isInViewport({ x, y }: Point): boolean {
  const seen = onShow();
  return x >= seen.left && y >= seen.top && x < seen.right && y < seen.bottom;
}

/** Input is placed from the corner of what is on screen. */
export function onScreen({ x, y }: Point): Point {
  return { x: x - onShow().left, y: y - onShow().top };
}

/** The boxes of a label's own words, if it has a link or a button that may lie in its middle. */
function besideLinks(label: Element): DOMRect[] {
  const OWN_CLICK = 'a[href], button';
  if (!label.querySelector(OWN_CLICK)) return [];
  const holders = [label, ...descendants(label)].filter((each) => !each.closest(OWN_CLICK));
  const texts = holders.flatMap((each) => [...each.childNodes]).filter((it) => it instanceof Text && it.data.trim());
  return texts.flatMap((text) => [...contentsOf(text).getClientRects()]);
}

/** The usual point, or else another on the element itself if only that one is covered. */
function pointFor(element: Element, { position, force, gesture }: Aiming): Point | undefined {
  const usual = pointOn(element, position);
  const hit = usual && !position && !force && gesture && elementAt(usual.x, usual.y);
  if (!hit || reaches(hit, element)) return usual;
  const { x, y, width, height } = surfaceOf(element).getBoundingClientRect();
  const others = SHARES.flatMap((down) => SHARES.map((across) => ({ x: x + width * across, y: y + height * down })));
  const isFree = (point: Point): boolean => {
    const there = isInViewport(point) && elementAt(point.x, point.y);
    // A button inside a card would take the click for itself.
    return (
      !!there && reaches(there, element) && there.closest(TAKES_CLICKS) === surfaceOf(element).closest(TAKES_CLICKS)
    );
  };
  return others.find(isFree) ?? usual;
}

/** `position`, or else the middle of the part of the element's first box that is in the viewport. */
function pointOn(element: Element, position: Point | null): Point | undefined {
  const surface = surfaceOf(element);
  if (position) {
    const { x, y } = surface.getBoundingClientRect();
    return { x: x + surface.clientLeft + position.x, y: y + surface.clientTop + position.y };
  }
  const seen = onShow();
  const own = [...(surface === element ? [] : besideLinks(surface)), ...surface.getClientRects()].filter(hasArea);
  for (const box of own.length ? own : contentsOf(surface).getClientRects()) {
    const [left, right] = [Math.max(box.left, seen.left), Math.min(box.right, seen.right)];
    const [upper, lower] = [Math.max(box.top, seen.top), Math.min(box.bottom, seen.bottom)];
    if (right > left && (right - left) * (lower - upper) > 0.99)
      return { x: (left + right) / 2, y: (upper + lower) / 2 };
  }
  return undefined;
}

let lastDragOver: DragEvent | undefined;

function noteDragOver(event: DragEvent): void {
  lastDragOver = event;
}

export function watchDrop(): void {
  lastDragOver = undefined;
  addEventListener('dragover', noteDragOver, true);
}

/** A page says that it takes what is dragged by preventing the default. A file field and an editor need not. */
export function takesDrop(): boolean {
  removeEventListener('dragover', noteDragOver, true);
  const over = lastDragOver?.target;
  return !!lastDragOver?.defaultPrevented || (over instanceof Element && over.matches('input[type=file], :read-write'));
}
