// A drag of the browser's own needs a desktop. So it is stopped as it starts, and its events are made here.
import { elementAt } from '../dom';
import type { Point } from '../model';
import { report } from './report';

export interface Carried {
  items: [string, string][];
  allowed: DataTransfer['effectAllowed'];
}

interface DragStep {
  stage: 'enter' | 'over' | 'drop' | 'cancel';
  at: Point;
  carried: Carried | null;
  has_files: boolean;
}

const RELEASE_EVENTS = ['pointerup', 'mouseup', 'click'];

let source: { element: EventTarget; transfer: DataTransfer; at: Point } | undefined;
let over: Element | null = null;
let effect: DataTransfer['dropEffect'] = 'none';
/** Holds the files that come from the desktop, once Rust has given them to it. */
let holder: HTMLInputElement | undefined;

export function interceptDrags(isOn: boolean): void {
  if (isOn) addEventListener('dragstart', takeOver, true);
  else removeEventListener('dragstart', takeOver, true);
}

function takeOver(event: DragEvent): void {
  const [element] = event.composedPath();
  if (!event.isTrusted || !element) return;
  swallow(event);
  const at = { x: event.clientX, y: event.clientY };
  const transfer = transferOf({
    items: event.dataTransfer ? itemsOf(event.dataTransfer) : [],
    allowed: 'uninitialized',
  });
  if (!fire(element, 'dragstart', at, transfer)) return;
  source = { element, transfer, at };
  element.dispatchEvent(
    new PointerEvent('pointercancel', { bubbles: true, composed: true, pointerType: 'mouse', isPrimary: true }),
  );
  report({ kind: 'drag_started', carried: { items: itemsOf(transfer), allowed: transfer.effectAllowed } });
}

/** Gives the drop's effect; or the frame that the point is in, and the point there; or an input that wants the files. */
export function drag({
  stage,
  at,
  carried,
  has_files,
}: DragStep): string | [Window, number, number] | HTMLInputElement {
  const element = elementAt(at.x, at.y);
  if (element instanceof HTMLIFrameElement && element.contentWindow) {
    const { x, y } = element.getBoundingClientRect();
    return [element.contentWindow, at.x - x - element.clientLeft, at.y - y - element.clientTop];
  }
  if (has_files && !holder)
    return (holder = Object.assign(document.createElement('input'), { type: 'file', multiple: true }));
  const transfer = source?.transfer ?? transferOf(carried ?? { items: [], allowed: 'all' });
  for (const file of holder?.files ?? []) transfer.items.add(file);
  if (stage === 'enter' || stage === 'over') moveOver(element, at, transfer);
  else leave(stage === 'drop', at, transfer);
  return effect;
}

function moveOver(element: Element | null, at: Point, transfer: DataTransfer): void {
  if (source) fire(source.element, 'drag', (source.at = at), transfer);
  if (element !== over) {
    if (element) fire(element, 'dragenter', at, transfer, over);
    if (over) fire(over, 'dragleave', at, transfer, element);
    over = element;
  }
  transfer.dropEffect =
    /move|all|uninit/i.test(transfer.effectAllowed) && !holder
      ? 'move'
      : transfer.effectAllowed === 'link'
        ? 'link'
        : 'copy';
  const isTaken = !!over && (!fire(over, 'dragover', at, transfer) || over.matches('input[type=file], :read-write'));
  effect = isTaken ? transfer.dropEffect : 'none';
}

function leave(isDropped: boolean, at: Point, transfer: DataTransfer): void {
  if (!isDropped) effect = 'none';
  const [element, files] = [over, holder?.files];
  [over, holder] = [null, undefined];
  if (!element) return;
  transfer.dropEffect = effect;
  if (effect === 'none') fire(element, 'dragleave', at, transfer);
  else if (
    fire(element, 'drop', at, transfer) &&
    files &&
    element instanceof HTMLInputElement &&
    element.type === 'file'
  ) {
    element.files = files;
    for (const type of ['input', 'change']) element.dispatchEvent(new Event(type, { bubbles: true }));
  }
}

/** The button is let go after this, which the page would not hear of after a real drag. */
export function endDrag(dropEffect: DataTransfer['dropEffect']): void {
  if (!source) return;
  source.transfer.dropEffect = dropEffect;
  fire(source.element, 'dragend', source.at, source.transfer);
  source = undefined;
  for (const type of RELEASE_EVENTS) addEventListener(type, swallow, true);
  const listen = (): void => RELEASE_EVENTS.forEach((type) => removeEventListener(type, swallow, true));
  addEventListener('pointerdown', listen, { capture: true, once: true });
  addEventListener('keydown', listen, { capture: true, once: true });
}

function swallow(event: Event): void {
  if (!event.isTrusted) return;
  event.preventDefault();
  event.stopImmediatePropagation();
}

/** False if the page has prevented the default. */
function fire(
  target: EventTarget,
  type: string,
  at: Point,
  dataTransfer: DataTransfer,
  relatedTarget: Element | null = null,
): boolean {
  const cancelable = type !== 'dragleave' && type !== 'dragend';
  const place = { clientX: at.x, clientY: at.y, screenX: at.x, screenY: at.y };
  const event = new DragEvent(type, {
    ...place,
    dataTransfer,
    relatedTarget,
    cancelable,
    bubbles: true,
    composed: true,
    view: window,
  });
  return target.dispatchEvent(Object.assign(event, { isTroddens: true }));
}

function itemsOf(transfer: DataTransfer): [string, string][] {
  return Array.from(transfer.types, (type): [string, string] => [type, transfer.getData(type)]).filter(
    ([type]) => type !== 'Files' && !type.includes('x-moz-'),
  );
}

function transferOf({ items, allowed }: Carried): DataTransfer {
  const transfer = new DataTransfer();
  for (const [type, data] of items) transfer.setData(type, data);
  transfer.effectAllowed = allowed;
  return transfer;
}
