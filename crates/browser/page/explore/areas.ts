// The parts of a page that the explorer tells apart.

import { ancestry, closestAcross, descendants, elementAt, isVisible } from '../dom';
import type { Target } from '../model';
import { resolve } from '../query';

const NAVIGATION = `nav, [role=navigation], [role=banner], [role=menubar], [role=menu], [role=contentinfo],
  header:not(:is(main, article, section, form) header), footer:not(:is(main, article, section, form) footer)`;

export function isInNavigation(element: Element): boolean {
  return !!closestAcross(element, NAVIGATION);
}

/** Visible, and not parked beside the page, as a menu may be until it is hovered. */
export function isShown(element: Element): boolean {
  if (!isVisible(element)) return false;
  const box = element.getBoundingClientRect();
  return box.right + scrollX > -1000 && box.bottom + scrollY > -1000;
}

function fillsWindow(element: Element): boolean {
  const box = element.getBoundingClientRect();
  return box.width > innerWidth * 0.95 && box.height > innerHeight * 0.95;
}

function isFixed(element: Element): boolean {
  return getComputedStyle(element).position === 'fixed';
}

/** A layer over the window that lets the page show through. */
function isVeil(element: Element): boolean {
  const { backgroundColor, opacity } = getComputedStyle(element);
  const isTinted = /[,/] 0\.\d+\)$/.test(backgroundColor) || (+opacity < 1 && /^rgb\(/.test(backgroundColor));
  return isTinted && fillsWindow(element) && ancestry(element).some(isFixed);
}

/** The dialog on top, which is all that can be used while it is open. One that leaves the page usable is none. */
export function openDialog(): Element | undefined {
  const bottom = innerHeight - 30;
  const [middle, right, left] = [
    elementAt(innerWidth / 2, innerHeight / 2),
    elementAt(innerWidth - 30, bottom),
    elementAt(30, bottom),
  ].map((each) => (each ? [...ancestry(each)] : [])) as [Element[], Element[], Element[]];
  const isCovered = right.some((each) => isFixed(each) && fillsWindow(each));
  const isModal = (each: Element): boolean =>
    each.matches(':modal, [aria-modal=true]') || isCovered || middle.includes(each);
  const marked = descendants(document, 'dialog[open], [role=dialog], [role=alertdialog]')
    .filter(isShown)
    .findLast(isModal);
  // Without markup, a dialog is in a veil or on top of one.
  const veiled = [right, left].find((layers) => layers.some(isVeil));
  const layers = veiled ? [veiled, middle, right].flatMap((each) => each.findLast(isFixed) ?? []) : [];
  return marked ?? layers.find((each) => each.querySelector('button, input, a'));
}

/** Its corner in the document. */
export function placeOf(element: Element): [x: number, y: number] {
  const box = element.getBoundingClientRect();
  return [Math.round(box.left + scrollX), Math.round(box.top + scrollY)];
}

/** The first of `targets` that finds `element` and nothing else. */
export function firstFitting(
  element: Element,
  targets: Iterable<Target>,
  scope: Element | Document = document,
): Target | undefined {
  return Iterator.from(targets).find((target) => {
    const [match, other] = resolve(target, scope);
    return match === element && !other;
  });
}
