// Which parts of a page an action could be meant for.
import { hasArea, labelsOf } from '../dom';
import { CONTROL } from '../naming/targets';
import { partsAround, type Outline, type Part } from './outline';

const OPERABLE = `${CONTROL}, a, [role=link], [role=textbox], [role=searchbox], [role=spinbutton], [onclick],
  [draggable=true], [contenteditable]:not([contenteditable=false])`;
/** A wrapper with more in it than this is an area of the page, even if it takes clicks. */
const MOST_TEXTS = 12;

/**
 * Controls, and whatever else `isWanted` says. Of several that act as one, only the one is given. Measuring each would be
 * slow, so some may not be shown.
 */
export function findControls({ parts }: Outline, isWanted: (part: Part) => boolean): Part[] {
  const controls = new Set<Part>();
  const insideControl = new Set<Part>();
  const pointers = new Set<Part>();
  for (const part of parts) {
    const { element, parent } = part;
    if (element.matches(OPERABLE)) {
      if (element.localName !== 'label' || standsInForField(element as HTMLLabelElement)) controls.add(part);
      if (part.end - part.first <= MOST_TEXTS || element.hasAttribute('contenteditable')) insideControl.add(part);
    } else if (parent && insideControl.has(parent)) insideControl.add(part);
    else if (part.end - part.first <= MOST_TEXTS) {
      if (getComputedStyle(element).cursor === 'pointer') pointers.add(part);
      if ((pointers.has(part) && !(parent && pointers.has(parent))) || isWanted(part)) controls.add(part);
    }
  }
  const redundant = new Set<Part>();
  for (const inner of controls) {
    let outer = inner.parent;
    for (let depth = 1; outer && !controls.has(outer); depth++) outer = depth < 6 ? outer.parent : undefined;
    if (!outer || inner.first !== outer.first || inner.end !== outer.end || !isDrawn(inner.element)) continue;
    if (!inner.element.matches(OPERABLE) && pointers.has(outer)) redundant.add(inner);
    else if (inner.end > inner.first || !outer.element.matches(OPERABLE)) redundant.add(outer);
  }
  return [...controls].filter((part) => !redundant.has(part));
}

/** False for what shows no sign of taking input, such as a heading. */
export function looksOperable(element: Element): boolean {
  return element.matches(OPERABLE) || getComputedStyle(element).cursor === 'pointer';
}

/** A styled checkbox or file field hides its input, and a person uses the label. */
function standsInForField({ control }: HTMLLabelElement): boolean {
  return !!control && !isDrawn(control);
}

export function isDrawn(element: Element): boolean {
  const box = element.getBoundingClientRect();
  const isTuckedAway = box.width * box.height <= 4 || box.right + scrollX < 0;
  return hasArea(box) && !isTuckedAway && element.checkVisibility({ visibilityProperty: true });
}

/** The field that a label stands in for, or else the element itself. */
export function fieldBehind(element: Element): Element {
  return (element instanceof HTMLLabelElement && element.control) || element;
}

/** Of `controls`, the one that acting on `element` comes to. */
export function controlFor(element: Element, controls: Part[], { parts }: Outline): Part | undefined {
  const field = fieldBehind(element);
  const own = new Set([field, ...labelsOf(field)]);
  const same = controls.find((each) => own.has(each.element) && isDrawn(each.element));
  const part = parts.find((each) => each.element === element);
  if (same || !part) return same;
  const isSameText = (other: Part): boolean => other.first === part.first && other.end === part.end;
  const inside = controls.filter(
    (each) => isSameText(each) && partsAround(each).some((outer) => outer === part) && isDrawn(each.element),
  );
  if (inside.length === 1) return inside[0];
  const around = partsAround(part).find((each) => controls.includes(each) && isDrawn(each.element));
  return around && (around.element.matches(OPERABLE) || isSameText(around) || part.first === part.end) ? around : part;
}
