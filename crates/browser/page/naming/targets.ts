// From an element to the targets that find it and nothing else, best first.
import { ancestry, closestAcross, encloses, forgetComputed, isRichText, isVisible, parentOf } from '../dom';
import type { Target } from '../model';
import { filters, resolve } from '../query';
import { isAriaHidden, roleOf } from '../roles';
import { ROW } from '../summary';
import { shownText } from '../text';
import { textBeside } from './beside';
import { preferences } from './preferences';
import { functionalNames, gistOf, markupNames, spokenNames, tellingRole, textPieces } from './alone';

const CONTROL_ROLES =
  'button checkbox combobox link menuitem menuitemcheckbox menuitemradio option radio slider switch tab treeitem';
export const CONTROL = `a[href], button, input, select, textarea, summary, label, ${CONTROL_ROLES.split(' ')
  .map((role) => `[role=${role}]`)
  .join()}`;
const AREAS = `alertdialog banner complementary contentinfo dialog form grid group list listbox main menu navigation
  radiogroup region search table tablist tabpanel toolbar`.split(/\s+/);

/** The page waits while this runs, so alternatives are looked for only this long. */
const MILLIS_FOR_ALTERNATIVES = 40;

/** What a person means by pointing at `hit`: the button, and not the icon in it. */
export function subjectOf(hit: Element): Element {
  if (isRichText(hit)) return [...ancestry(hit)].findLast(isRichText) ?? hit;
  const control = closestAcross(hit, CONTROL);
  if (control) return control;
  let subject = hit.closest('svg') ?? hit;
  for (let parent = parentOf(subject); parent && !shownText(subject); parent = parentOf(parent)) {
    if (getComputedStyle(parent).cursor !== 'pointer' || !spokenNames(subject).next().done) break;
    subject = parent;
  }
  return subject;
}

interface Naming {
  /** False for a list that is about to be scrolled, and will then show something else. */
  byContent?: boolean;
  /** What is expected of a cell is meant of its row, even if the text is nowhere else just now. */
  inRow?: boolean;
  /** No alternative to such a target is looked for. */
  isEnough?: (target: Target) => boolean;
}

export function targetsFor(element: Element, { byContent = true, inRow = false, isEnough }: Naming = {}): Target[] {
  forgetComputed();
  const found = new Map<string, Target>();
  let deadline = Infinity;
  for (const target of candidates(element, inRow)) {
    if (!byContent && target.text !== undefined) continue;
    if (isInNextRowToo(target, element)) continue;
    const [match, other] = resolve(target, document);
    // An `exact` twin of a target that works is no alternative to it.
    const key = JSON.stringify({ ...target, exact: undefined, only_visible: undefined, name: target.name && true });
    if (match && !other && standsFor(match, element) && !found.has(key)) {
      found.set(key, target);
      if (isEnough?.(target)) break;
      deadline = Math.min(deadline, performance.now() + MILLIS_FOR_ALTERNATIVES);
    }
    if (found.size === 4 || performance.now() > deadline) break;
  }
  return found.size ? [...found.values()] : [byPosition(element, byContent)];
}

/** Most names that fail do so in the very next row, which spares a search of a long table. */
function isInNextRowToo({ in: scope, ...name }: Target, element: Element): boolean {
  const row = closestAcross(parentOf(element) ?? element, ROW);
  const next = row?.nextElementSibling ?? row?.previousElementSibling;
  if (!row || !next || name.xpath !== undefined || isAriaHidden(next)) return false;
  const isScope = (it: Target): boolean =>
    it.role === roleOf(next) && it.name === undefined && [...filters(it)].every((holds) => holds(next));
  return (!scope || isScope(scope)) && resolve(name, next).length > 0;
}

/**
 * Text is found in the smallest element that holds it, which may lie inside the one that is meant. One that is not drawn, such as
 * an icon's title, takes no click.
 */
function standsFor(match: Element, element: Element): boolean {
  const control = closestAcross(match, CONTROL);
  return (
    match === element || (encloses(element, match) && isVisible(match) && (!control || encloses(control, element)))
  );
}

function* candidates(element: Element, inRow: boolean): Generator<Target> {
  const [spoken, functional] = [[...spokenNames(element)], [...functionalNames(element)]];
  const inside = function* (scopes: Iterable<Target>, names: Target[]): Generator<Target> {
    for (const scope of scopes) yield* names.map((name) => ({ ...name, in: scope }));
  };
  const row = closestAcross(parentOf(element) ?? element, ROW);
  const rows = row ? [...rowTargets(row, element)] : [];
  if (inRow && row?.matches('tr, [role=row]')) {
    yield* isRowsName(element, row) ? inside([{ role: 'row' }], spoken) : inside(rows, spoken);
  }
  // The only row's "Delete" is unique today, and will not be once there is a second row.
  if (row && isOnlyRow(row) && element.matches(CONTROL) && !isRowsName(element, row))
    yield* inside(rows, [...spoken, ...functional]);
  yield* spoken;
  yield* spoken.filter((name) => !name.role).map((name) => ({ ...name, only_visible: true }));
  if (element.matches(ROW)) yield* rowTargets(element);
  if (row && isRowsName(element, row)) yield* inside(areaTargets(element), spoken);
  yield* inside(rows, [...spoken, ...functional]);
  yield* inside(areaTargets(element), spoken);
  yield* inside(byNeighbours(element), spoken.slice(0, 2));
  yield* functional;
  yield* inside(byNeighbours(element), functional.slice(-1));
  yield* inside(areaTargets(element), functional);
  const markup = [...markupNames(element)];
  yield* markup;
  yield* inside(rows, markup);
}

function isOnlyRow(row: Element): boolean {
  const isData = (each: Element): boolean =>
    each.matches(ROW) && (each.localName !== 'tr' || !!each.querySelector('td'));
  const isInData = !closestAcross(
    row,
    'nav, header, footer, thead, form > ul, [role=navigation], [role=menu], [role=listbox]',
  );
  return isInData && row.localName !== 'article' && [...(row.parentNode?.children ?? [])].filter(isData).length === 1;
}

/** True for the link that a row is known by, such as a record's title. */
function isRowsName(element: Element, row: Element): boolean {
  const text = shownText(element);
  return (
    preferences.typed.includes(text) ||
    (roleOf(element) === 'link' && textPieces(row).find((piece) => /\p{L}/u.test(piece)) === text)
  );
}

/** What a row is known by: what was typed into it first, then words, and numbers, which are often ids, last. */
function keysOf(container: Element, apartFrom?: Element): string[] {
  const rank = (text: string): number =>
    preferences.typed.includes(text) ? 0 : !/\d/.test(text) ? 1 : /\p{L}/u.test(text) ? 2 : 3;
  const isOnControl = new Set([...container.querySelectorAll('button, [role=button]')].map(shownText));
  const pieces = [...new Set(textPieces(container, apartFrom))].filter((text) => !isOnControl.has(text));
  return pieces.sort((a, b) => rank(a) - rank(b)).slice(0, 4);
}

function* rowTargets(row: Element, apartFrom?: Element): Generator<Target> {
  const kind: Target = tellingRole(row) ? { role: roleOf(row) } : { css: row.localName };
  const [first, ...others] = keysOf(row, apartFrom);
  if (!first) return;
  for (const key of [first, ...others]) {
    yield { ...kind, text: gistOf(key) };
    yield { ...kind, has: { text: key, exact: true } };
  }
  yield* others.map((other) => ({ ...kind, text: gistOf(first), has_text: gistOf(other) }));
}

function* areaTargets(element: Element): Generator<Target> {
  for (const area of ancestry(element).drop(1)) {
    const names = [...spokenNames(area)];
    if (AREAS.includes(roleOf(area))) yield* [...names.filter((name) => name.role).slice(0, 1), { role: roleOf(area) }];
    yield* names.filter((name) => name.test_id);
  }
}

/** For a card, or a field with no label: the nearest thing around some text that also holds such an element. */
function* byNeighbours(element: Element): Generator<Target> {
  const around = ancestry(element)
    .drop(1)
    .take(5)
    .find((each) => keysOf(each, element).length > 0);
  const xpath = `ancestor-or-self::*[.//${element.localName}][1]`;
  if (!/^[a-z][a-z\d-]*$/.test(element.localName) || !(element instanceof HTMLElement)) return;
  // A field's caption may be a button, and farther off.
  const keys = new Set([...(around ? keysOf(around, element).slice(0, 2) : []), textBeside(element)]);
  for (const key of keys) if (key) yield { xpath, in: { text: key, exact: true } };
}

/** The last resort. */
function byPosition(element: Element, byContent: boolean): Target {
  const byTag = { css: CSS.escape(element.localName) };
  const placed = [...(byContent ? spokenNames(element) : []), ...functionalNames(element), byTag].map((name) => ({
    ...name,
    nth: resolve(name, document).indexOf(element),
  }));
  return placed.find(({ nth }) => nth >= 0) ?? byTag;
}
