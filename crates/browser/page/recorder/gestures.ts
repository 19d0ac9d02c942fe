// Clicks and drags. A click is reported as the button goes down, before the page has changed, and revised if it turns
// out to be something else.
import { isInBanner } from '../banners';
import { ancestry, closestAcross, elementAt, encloses, isRichText, isVisible, labelsOf, rootOf } from '../dom';
import type { Point, Target } from '../model';
import { shownText } from '../text';
import { state, tell, tellStep } from './channel';
import { spokenNames } from '../naming/alone';
import { noteScrollGesture } from './scrolls';
import { approach, nameAfresh, recordOn } from './steps';
import { CONTROL, subjectOf, targetsFor } from '../naming/targets';

interface Press {
  subject: Element;
  targets: Target[];
  start: Point;
  /** Within the subject. */
  position: Point;
  /** What was in the page then, which a dragged thing's ghost was not. */
  since: Set<Element>;
  selected: string;
}

/** A hand moves this far in a click. */
const DRAG_DISTANCE = 8;
/** Their own events say what came of a click on these. */
const SETS_A_VALUE =
  'select, select *, input:is([type=color], [type=range], [type=date], [type=time], [type=datetime-local], [type=month], [type=week])';
export const TEXT_FIELD =
  'textarea, input:not([type=button], [type=submit], [type=reset], [type=image], [type=checkbox], [type=radio], [type=file])';

let press: Press | undefined;
let isDown = false;
let hasReachedPage = false;

/** The element that the last click was on, if no key has come since. */
export function lastPressed(): Press | undefined {
  return press;
}

export function isPressing(): boolean {
  return isDown && !!press;
}

export function forgetPress(): void {
  press = undefined;
}

export function onPointerDown(event: PointerEvent, hit: Element): void {
  press = undefined;
  if (isOnScrollBar(event, hit)) return noteScrollGesture();
  let subject = subjectOf(hit);
  if (subject instanceof HTMLLabelElement && subject.control?.matches(TEXT_FIELD) && isVisible(subject.control))
    subject = subject.control;
  if (subject.matches(SETS_A_VALUE) || event.button > 2) return;

  nameAfresh();
  const start = { x: event.clientX, y: event.clientY };
  const position = within(subject, start);
  press = {
    subject,
    targets: approach(subject),
    start,
    position,
    since: new Set(document.querySelectorAll('body > *')),
    selected: selectedText(),
  };
  [isDown, hasReachedPage] = [true, false];
  document.addEventListener('pointerdown', noteArrival, true);
  const held = { Alt: event.altKey, ControlOrMeta: event.ctrlKey || event.metaKey, Shift: event.shiftKey };
  const modifiers = Object.entries(held).flatMap(([name, isHeld]) => (isHeld ? [name] : []));
  const button = ['left', 'middle', 'right'][event.button];
  const onlyFocuses = event.button === 0 && (subject.matches(`:is(${TEXT_FIELD}):read-write`) || isRichText(subject));
  const options = { button, modifiers, position: placeMatters(subject) ? position : undefined };
  recordOn(subject, 'click', options, { hint: onlyFocuses ? 'focus' : isInBanner(subject) ? 'banner' : undefined });
}

function selectedText(): string {
  return getSelection()?.toString() ?? '';
}

function noteArrival(): void {
  hasReachedPage = true;
}

export function onMouseDown(event: MouseEvent): void {
  if (press && event.detail > 1) tell('repeat', { count: event.detail });
}

function isOnScrollBar(event: PointerEvent, hit: Element): boolean {
  if (hit === document.documentElement) return event.clientX >= hit.clientWidth || event.clientY >= hit.clientHeight;
  const scrolls = hit.scrollHeight > hit.clientHeight || hit.scrollWidth > hit.clientWidth;
  return scrolls && hit.clientWidth > 0 && (event.offsetX >= hit.clientWidth || event.offsetY >= hit.clientHeight);
}

function within(element: Element, point: Point): Point {
  const { x, y } = element.getBoundingClientRect();
  return { x: Math.round(point.x - x - element.clientLeft), y: Math.round(point.y - y - element.clientTop) };
}

/** True where a click in the middle, which is what a run makes, would be another click. */
function placeMatters(subject: Element): boolean {
  if (subject.matches('canvas, img[usemap], [role=slider]')) return true;
  if (isRichText(subject)) return shownText(subject) !== '';
  const { x, y, width, height } = subject.getClientRects()[0] ?? subject.getBoundingClientRect();
  const middle = elementAt(x + width / 2, y + height / 2);
  if (!middle || middle === subject) return false;
  if (!encloses(subject, middle)) return !labelsOf(subject).some((label) => encloses(label, middle));
  return subject.matches(CONTROL)
    ? subjectOf(middle) !== subject && !subject.matches('label')
    : !subject.matches('svg, td, th');
}

export function onPointerUp(event: PointerEvent): void {
  const wasDown = isDown;
  isDown = false;
  // A program that drives the page swallows a click that it has aimed badly, and makes it again.
  if (press && wasDown && state.is_driven && !hasReachedPage) return onDragEnd();
  if (!press || !wasDown || event.button !== 0) return;
  const { subject, start } = press;
  const end = { x: event.clientX, y: event.clientY };
  if (Math.hypot(end.x - start.x, end.y - start.y) < DRAG_DISTANCE) return;
  const stayed =
    Math.hypot(within(subject, start).x - press.position.x, within(subject, start).y - press.position.y) < 2;
  const under = elementAt(end.x, end.y);
  if (
    subject.matches(TEXT_FIELD) ||
    (stayed && subject.matches('a, button, label, input') && under && encloses(subject, under))
  )
    return;
  if (stayed && selectedText() !== '' && selectedText() !== press.selected && !isRichText(subject))
    return tell('retract');
  recordDrag(press, dropZone(press, end), end);
}

export function onDrop(event: DragEvent, hit: Element): void {
  if (press) recordDrag(press, nameable(hit), { x: event.clientX, y: event.clientY });
}

/** A native drag that nothing took was no click either. */
export function onDragEnd(): void {
  if (press) tell('retract');
  press = undefined;
}

function recordDrag({ subject, targets, start, position }: Press, zone: Element | undefined, end: Point): void {
  press = undefined;
  const by = { x: Math.round(end.x - start.x), y: Math.round(end.y - start.y) };
  // Which half of a neighbour it is let go on decides between before and after.
  const isReordering =
    zone &&
    shownText(zone) &&
    zone.clientHeight < 3 * subject.getBoundingClientRect().height &&
    areAlike(subject, zone);
  const isSurface = subject.matches('canvas, svg, [role=slider]') || isRichText(subject);
  const options = zone
    ? { to: targetsFor(zone)[0], to_position: isReordering ? within(zone, end) : undefined }
    : { by };
  tellStep(
    'drag',
    { position: isSurface || !zone ? position : undefined, ...options },
    { targets, element: subject, hint: 'revision' },
  );
}

/** True if the two are, or are in, items of one list. */
function areAlike(one: Element, other: Element): boolean {
  const isTwin = (a: Element, b: Element): boolean =>
    a !== b && a.parentNode === b.parentNode && a.localName === b.localName && a.classList[0] === b.classList[0];
  return [...ancestry(one).take(3)].some((a) =>
    ancestry(other)
      .take(3)
      .some((b) => isTwin(a, b)),
  );
}

/** What lies under the pointer, beneath the dragged thing and its ghost. None for a slider, a canvas or a resize. */
function dropZone({ subject, since }: Press, end: Point): Element | undefined {
  const isGhost = (each: Element): boolean => !since.has(closestAcross(each, 'body > *') ?? each);
  const beneath = rootOf(subject.isConnected ? subject : document.documentElement)
    .elementsFromPoint(end.x, end.y)
    .find((each) => !encloses(subject, each) && !encloses(each, subject) && !isGhost(each));
  const zone = beneath && nameable(beneath);
  return zone && !encloses(zone, subject) && !spokenNames(zone).next().done ? zone : undefined;
}

/** A zone is better known by a label or a test id around it than by whatever lies in it just now. */
export function nameable(hit: Element): Element {
  const isMarked = (each: Element): boolean => spokenNames(each).some((name) => !!(name.test_id ?? name.label));
  return (!shownText(hit) && ancestry(hit).take(3).find(isMarked)) || subjectOf(hit);
}
