// Which hovers a step depends on. The pointer passes over a great deal; only what made the step's element appear counts.
import { ancestry, descendants, encloses, isVisible, parentOf } from '../dom';
import { ROW } from '../summary';
import { tellStep } from './channel';
import { subjectOf, targetsFor } from '../naming/targets';

/** One stay of the pointer on an element. */
interface Visit {
  element: Element;
  since: number;
  isRecorded?: boolean;
}

/** Menus wait a moment to be sure that the pointer means them. */
const LONGEST_HOVER_DELAY = 700;
const WIDEST_GAP = 24;

const revealedBy = new WeakMap<Element, Visit>();
/** Whether each element was shown at the last look. */
let lastSeen = new Map<Element, boolean>();
let visit: Visit | undefined;
let lastPlace = '';
let lastInput: { at: number; element?: Element } = { at: -Infinity };
let isLookDue = false;

/** The outermost of the elements that have come into sight since the last look, and whether each was there before. */
function look(): [Element, boolean][] {
  const before = lastSeen;
  lastSeen = new Map(descendants(document).map((each) => [each, each.checkVisibility({ visibilityProperty: true })]));
  const isNew = (each: Element | null): boolean => !!each && lastSeen.get(each) === true && !before.get(each);
  const roots = [...lastSeen.keys()].filter((each) => isNew(each) && !isNew(parentOf(each)));
  for (const root of roots) revealedBy.delete(root);
  return roots.map((root) => [root, before.has(root)]);
}

/** Credits what has appeared to the present visit, unless a click or a key is the likelier cause. */
export function lookWhileResting(): void {
  isLookDue = false;
  const roots = look();
  if (!visit) return;
  const [stay, sinceInput] = [performance.now() - visit.since, visit.since - lastInput.at];
  const isPrompt = stay < 100 && sinceInput > 0 && !(lastInput.element && encloses(lastInput.element, visit.element));
  if (isPrompt || (stay < LONGEST_HOVER_DELAY && sinceInput > LONGEST_HOVER_DELAY)) {
    for (const [root] of roots) revealedBy.set(root, visit);
  }
}

export function notePageChange(): void {
  if (isLookDue) return;
  isLookDue = true;
  if (visit && performance.now() - visit.since < LONGEST_HOVER_DELAY) requestAnimationFrame(lookWhileResting);
  else setTimeout(lookWhileResting, 100);
}

export function notePointerOver(event: PointerEvent, hit: Element): void {
  const place = `${event.screenX},${event.screenY}`;
  // When the page changes under a pointer that is at rest, the browser reports that too.
  if (event.buttons || place === lastPlace) return;
  lastPlace = place;
  const entered = (visit = { element: hit, since: performance.now() });
  // No script has seen this event yet, so whatever has just been shown was shown by :hover, unless the page has
  // only now answered a click or a key. Some pages never stop changing.
  const mayBeAnswer = isLookDue && entered.since - lastInput.at < LONGEST_HOVER_DELAY;
  for (const [root, wasThere] of look()) if (wasThere && !mayBeAnswer) revealedBy.set(root, entered);
  setTimeout(() => visit === entered && lookWhileResting(), LONGEST_HOVER_DELAY - 150);
}

/** Popovers and focus styles show things without changing the document. */
export function noteInput(element: Element): void {
  lastInput = { at: performance.now(), element };
  setTimeout(lookWhileResting);
}

export function recordHoversFor(element: Element): void {
  for (const shown of ancestry(element)) {
    const cause = revealedBy.get(shown);
    if (!cause || !belongsTo(shown, cause.element)) continue;
    if (cause.isRecorded) return;
    cause.isRecorded = true;
    const subject = subjectOf(cause.element);
    recordHoversFor(subject);
    tellStep('hover', {}, { targets: targetsFor(subject), element: subject });
    return;
  }
}

/** Tells a menu or a row's buttons from content that merely happened to arrive while the pointer was somewhere. */
function belongsTo(shown: Element, hovered: Element): boolean {
  if (encloses(shown, hovered) || !isVisible(hovered) || shown.matches(':modal')) return false;
  const box = hovered.getBoundingClientRect();
  if (box.height > innerHeight / 2 && box.width > innerWidth / 2) return false;
  const floating = [shown, ...descendants(shown).slice(0, 5)].filter((each) =>
    /absolute|fixed/.test(getComputedStyle(each).position),
  );
  const holder = ancestry(shown)
    .drop(1)
    .take(3)
    .find((each) => encloses(each, hovered));
  if (holder && !holder.matches('body, html, main')) {
    if (floating.length || holder.matches(ROW) || holder.getBoundingClientRect().height < 300) return true;
  }
  return floating.some((each) => {
    const near = each.getBoundingClientRect();
    return (
      Math.max(near.left - box.right, box.left - near.right, near.top - box.bottom, box.top - near.bottom) <= WIDEST_GAP
    );
  });
}
