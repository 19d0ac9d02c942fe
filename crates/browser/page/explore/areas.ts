// The parts of a page that the explorer tells apart.

import { ancestry, closestAcross, descendants, elementAt, encloses, isVisible } from '../dom';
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
  return (
    getComputedStyle(element).position === 'fixed' && box.width > innerWidth * 0.95 && box.height > innerHeight * 0.95
  );
}

/** The dialog on top, which is all that can be used while it is open. One that leaves the page usable is none. */
export function openDialog(): Element | undefined {
  const [middle, corner] = [elementAt(innerWidth / 2, innerHeight / 2), elementAt(innerWidth - 30, innerHeight - 30)];
  const cover = corner ? ancestry(corner).find(fillsWindow) : undefined;
  const isModal = (each: Element): boolean =>
    each.matches(':modal, [aria-modal=true]') || !!cover || (!!middle && encloses(each, middle));
  const marked = descendants(document, 'dialog[open], [role=dialog], [role=alertdialog]')
    .filter(isShown)
    .findLast(isModal);
  // Without markup, a dialog is a layer over the window that lets the page show through.
  const isVeil = !!cover && /^rgba\(.*, 0\.\d+\)$/.test(getComputedStyle(cover).backgroundColor);
  return marked ?? (isVeil && cover.querySelector('button, input, a') ? cover : undefined);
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
