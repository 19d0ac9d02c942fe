// Links, buttons, tabs and menu items.
import { ancestry, closestAcross, descendants, encloses, parentOf } from '../dom';
import type { Target } from '../model';
import { nameOf } from '../names';
import { gistOf } from '../naming/alone';
import { targetsFor } from '../naming/targets';
import { resolve } from '../query';
import { rowAround } from '../records/rows';
import { checkedState, isAriaHidden, isDisabled, roleOf } from '../roles';
import { shorten, shownText, textOf } from '../text';
import { isShown } from '../dialogs';
import { firstFitting, isInNavigation, placeOf } from './areas';
import { isRowAction } from './links';
import type { Rows } from './lists';

export interface Control {
  number: number;
  role: string;
  name: string;
  hint: string;
  url: string | null;
  target: Target | null;
  area: 'navigation' | 'content' | 'column_header' | 'row' | 'own_row';
  row: number | null;
  column: string | null;
  form: number | null;
  place: [x: number, y: number];
  state: string;
  opens: boolean;
  submits: boolean;
  leaves: boolean;
  is_disabled: boolean;
  is_hidden: boolean;
  is_prominent: boolean;
  is_red: boolean;
  is_row_action: boolean;
  has_method: boolean;
}

export interface Surroundings {
  scope: Element | Document;
  rows: Rows;
  ownRow: Element | undefined;
  /** The elements that show the marker, and those that name fields which have no label. */
  holders: Element[];
  captions: Element[];
  /** What holds each form's fields. */
  forms: Element[];
  withTargets: boolean;
}

const ROLES = ['link', 'button', 'tab', 'menuitem', 'menuitemcheckbox', 'menuitemradio', 'option', 'treeitem'];
const OPERABLE = 'a[href], button, input, select, textarea, label, summary, [contenteditable=true], [role=button]';
const SPOKEN = '[aria-label], [aria-labelledby], [alt], [title], title, input, slot';
const MOST_CONTROLS = 400;
/** Only so many rows give their controls. Those of the others are most likely the same. */
const ROWS_LISTED = 12;
/** Finding a target for a control that its name does not tell apart is slow. */
const MILLIS_FOR_TARGETS = 250;

/** The elements of the last look's controls, by their numbers. */
export const listed: Element[] = [];

/** For what has no role, the pointer's shape says that it can be clicked. */
function looksClickable(element: Element): boolean {
  const [parent, points] = [parentOf(element), (it: Element): boolean => getComputedStyle(it).cursor === 'pointer'];
  if (!parent || !points(element) || (points(parent) && !parent.matches('tr, li'))) return false;
  return !closestAcross(element, OPERABLE) && !element.matches('td, th, tr') && !element.querySelector(OPERABLE);
}

function findControls(shown: Element[], { scope, ownRow, holders, captions }: Surroundings): Element[] {
  const isOwnToggle = (element: Element): boolean =>
    !!ownRow && checkedState(element) !== undefined && encloses(ownRow, element);
  const isControl = (element: Element): boolean =>
    (ROLES.includes(roleOf(element)) ||
      element.matches('summary, [aria-haspopup]:not(input)') ||
      isOwnToggle(element) ||
      looksClickable(element)) &&
    !element.matches('option, input[type=file]') &&
    !isAriaHidden(element) &&
    !isEditorsTool(element) &&
    !(element.matches('button:not([type=submit])') && captions.some((each) => element.contains(each)));
  const hidden = [
    ...(ownRow ? descendants(ownRow, 'a, button, [role=button]') : []),
    ...descendants(scope, 'a[href]'),
  ].filter((each) => !isShown(each));
  const controls = shown.filter(isControl);
  // A row may open on a click with nothing in its markup to say so.
  const names = holders.filter((each) => ownRow?.contains(each));
  const isBare = !names.some((name) => controls.some((each) => each.contains(name)));
  const opener = ownRow && getComputedStyle(ownRow).cursor === 'pointer' ? [ownRow] : names.slice(0, isBare ? 1 : 0);
  return [...new Set([...controls, ...opener, ...hidden])];
}

export function listControls(shown: Element[], around: Surroundings): Control[] {
  const { rows, ownRow, forms, withTargets } = around;
  const all = findControls(shown, around);
  const names = Map.groupBy(all.filter(isShown), roleOf);
  let spent = 0;
  const bySelf = (element: Element): Target | undefined => {
    const [role, name] = [roleOf(element), gistOf(nameOf(element))];
    const isNamed = ROLES.includes(role) && !!name;
    const parked = all.filter(
      (each) => !isAriaHidden(each) && roleOf(each) === role && !names.get(role)?.includes(each),
    );
    const alike = [...(names.get(role) ?? []), ...parked].filter((each) =>
      nameOf(each).toLowerCase().includes(name.toLowerCase()),
    );
    if (isNamed && alike.length === 1) return { role, name };
    if (isNamed && alike.filter((each) => nameOf(each) === nameOf(element)).length === 1)
      return { role, name: nameOf(element), exact: true };
    const address = element.getAttribute('href');
    // Two links of one name to one address are one link.
    if (
      address &&
      !parked.length &&
      alike[0] === element &&
      alike.every((each) => each.getAttribute('href') === address)
    )
      return { role, name, nth: 0 };
    if (spent > MILLIS_FOR_TARGETS) return undefined;
    const began = performance.now();
    const [target] = targetsFor(element);
    spent += performance.now() - began;
    return target;
  };

  const controls: Control[] = [];
  listed.length = 0;
  for (const element of all) {
    const row = ancestry(element).find((each) => rows.has(each));
    const place = row && rows.get(row);
    const isOwn = !!ownRow && encloses(ownRow, element);
    if (!isOwn && (controls.length >= MOST_CONTROLS || (place && place.index >= ROWS_LISTED))) continue;
    const cell = place && ancestry(element).find((each) => place.columns.has(each));
    const cells = cell && place.columns.get(cell);
    const [isHeader, isHidden] = [!!closestAcross(element, 'thead, [role=columnheader]'), !isShown(element)];
    let target: Target | undefined;
    if (isHidden || !withTargets) target = undefined;
    else if (cell && cells)
      target = place.index === 0 ? { ...inside(element, cell), in: { ...cells, nth: 0 } } : undefined;
    else if (place?.index === 0) target = firstOfItsName(element);
    else if (!place && !isHeader) target = bySelf(element);
    const outside = isHeader ? 'column_header' : isInNavigation(element) ? 'navigation' : 'content';
    const owner = 'form' in element && element.form instanceof Element ? element.form : undefined;
    const form = owner ? forms.indexOf(owner) : forms.findIndex((each) => encloses(each, element));
    controls.push({
      ...describeControl(element),
      number: listed.push(element) - 1,
      target: target ?? null,
      area: isOwn ? 'own_row' : place ? 'row' : outside,
      row: place?.index ?? null,
      column: typeof cells?.column === 'string' ? cells.column : null,
      form: form < 0 ? null : form,
      is_hidden: isHidden,
      is_row_action: element.matches('a[href]') ? isRowAction(element) : isInTableRow(element),
    });
  }
  return controls;
}

function isInTableRow(element: Element): boolean {
  return !!rowAround(element)?.matches('tr:has(td ~ td), [role=row]');
}

/** The buttons of a rich-text editor are another project's to test. */
function isEditorsTool(element: Element): boolean {
  const isInRun = element.matches('button') && !!element.parentElement?.querySelector(':scope > button:nth-of-type(7)');
  const bar = isInRun
    ? element.parentElement
    : closestAcross(element, '[role=toolbar], [role=application], [class*=toolbar]');
  const around = bar ? [...ancestry(bar).take(5)] : [];
  return around.some(
    (each) =>
      !each.matches('form, main, body, html') &&
      each.getBoundingClientRect().height < innerHeight * 0.8 &&
      !!each.querySelector('iframe, textarea, [contenteditable=true]') &&
      !each.querySelector('[type=submit]'),
  );
}

/** For a control of the first row, in a column that has no header. */
function firstOfItsName(element: Element): Target | undefined {
  const [role, name] = [roleOf(element), nameOf(element)];
  const targets = [
    { role, name, exact: true, nth: 0 },
    { role, name, exact: true, nth: 0, in: { role: 'row' } },
  ];
  return role && name && !/\d/.test(name) ? firstFitting(element, targets) : undefined;
}

/** From within a cell. A link's name is a record's, and no use in a row that may be any. */
function inside(element: Element, scope: Element): Target {
  if (element === scope) return {};
  const [role, name] = [roleOf(element), gistOf(nameOf(element))];
  const kind = role ? { role } : { css: element.localName };
  const named = name && role && role !== 'link' ? [{ role, name }] : [];
  return firstFitting(element, [...named, kind], scope) ?? { ...kind, nth: resolve(kind, scope).indexOf(element) };
}

/** An app fills the button that it expects to be pressed with a colour. */
function isProminent(element: Element): boolean {
  return [element, element.firstElementChild].some((each) => {
    const colour = each ? getComputedStyle(each).backgroundColor : '';
    const [first = 0, second = 0, third = 0, alpha = 1] = (colour.match(/[\d.]+/g) ?? []).map(Number);
    const channels = [first, second, third].map((it) => (colour.startsWith('color(') ? it * 255 : it));
    const isColourful = /^(ok)?l(ch|ab)/.test(colour)
      ? second > 0.08
      : Math.max(...channels) - Math.min(...channels) > 60;
    return alpha > 0.6 && isColourful;
  });
}

/** Its words or its fill are in the colour that warns. */
function isRed(element: Element): boolean {
  const { color, backgroundColor } = getComputedStyle(element);
  return [color, backgroundColor].some((colour) => {
    const [red = 0, green = 0, blue = 0, alpha = 1] = (colour.match(/[\d.]+/g) ?? []).map(Number);
    return colour.startsWith('rgb') && alpha > 0.6 && red > 150 && Math.max(green, blue) < red * 0.5;
  });
}

/** Without the names of icons, which a font draws as pictures, unless the control has no other words. */
function wordsOn(element: Element): string {
  const name = nameOf(element) || shownText(element);
  const isSpoken = element.matches(SPOKEN) || !!element.querySelector(SPOKEN);
  const isIcon = (word: string): boolean =>
    /^[a-z]+(_[a-z]+)+$/.test(word) || (!isSpoken && /^[a-z]+$/.test(word) && !textOf(element).includes(word));
  const words = name.split(' ').filter((word) => !isIcon(word));
  return words.some((word) => /\p{L}/u.test(word)) ? words.join(' ') : name;
}

function describeControl(
  element: Element,
): Omit<Control, 'number' | 'target' | 'area' | 'row' | 'column' | 'form' | 'is_hidden' | 'is_row_action'> {
  const href = element instanceof HTMLAnchorElement ? element.getAttribute('href') : null;
  const isAddress = element instanceof HTMLAnchorElement && !!href && !/^(#(?![/!])|javascript:)/.test(href);
  const form = 'form' in element && element.form instanceof HTMLFormElement ? element.form : undefined;
  const submits = !!form && element.matches('button:not([type=button], [type=reset]), [type=submit], [type=image]');
  const markup = [element, ...descendants(element, 'svg, i, span, img, use').slice(0, 4)].flatMap((each) =>
    [...each.attributes]
      .filter(({ name, value }) => value.length < 120 && /^(title|class|name|alt|aria-label|data-[\w-]*)$/.test(name))
      .map(({ value }) => value),
  );
  const isToggle = checkedState(element) !== undefined;
  return {
    role: ROLES.includes(roleOf(element)) || isToggle ? roleOf(element) : 'button',
    name: shorten(gistOf(wordsOn(element)) || (element.getAttribute('title') ?? ''), 80),
    hint: shorten([...markup, submits ? (form.getAttribute('action') ?? '') : ''].join(' ').trim(), 300),
    url: isAddress ? element.href : null,
    place: placeOf(element),
    state: isToggle ? String(checkedState(element)) : (element.ariaPressed ?? ''),
    opens: element.matches(
      'summary, [role=tab][aria-selected=false], [aria-haspopup]:not([aria-haspopup=false]), [aria-expanded=false]',
    ),
    submits,
    leaves: element.matches('[target=_blank], [download]'),
    is_disabled: isDisabled(element),
    is_prominent: isProminent(element),
    is_red: isRed(element),
    // Libraries that make a link send another method than GET have it said in an attribute.
    has_method: [...element.attributes].some(
      ({ name, value }) =>
        /(^|[\s-])(post|put|patch|delete)$/i.test(`${name} ${value}`.replace(/ \S*\/.*/, '')) && name !== 'class',
    ),
  };
}
