// What of a page can be used just now.
import { ancestry, descendants, elementAt, isVisible } from './dom';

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
