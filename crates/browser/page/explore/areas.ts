// The parts of a page that the explorer tells apart.

import { closestAcross } from '../dom';
import type { Target } from '../model';
import { resolve } from '../query';

const NAVIGATION = `nav, [role=navigation], [role=banner], [role=menubar], [role=menu], [role=contentinfo],
  header:not(:is(main, article, section, form) header), footer:not(:is(main, article, section, form) footer)`;

export function isInNavigation(element: Element): boolean {
  return !!closestAcross(element, NAVIGATION);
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
