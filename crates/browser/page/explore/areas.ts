// The parts of a page that the explorer tells apart.
import { closestAcross, descendants, isVisible } from '../dom';
import type { Target } from '../model';
import { resolve } from '../query';

const NAVIGATION = `nav, [role=navigation], [role=banner], [role=menubar], [role=menu], [role=contentinfo],
  header:not(:is(main, article, section, form) header), footer:not(:is(main, article, section, form) footer)`;

export function isInNavigation(element: Element): boolean {
  return !!closestAcross(element, NAVIGATION);
}

/** The dialog on top, which is all that can be used while it is open. */
export function openDialog(): Element | undefined {
  return descendants(document, 'dialog:modal, [role=dialog], [role=alertdialog], .modal').filter(isVisible).at(-1);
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
