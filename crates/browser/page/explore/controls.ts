// Links, buttons, tabs and menu items.
import { ancestry, closestAcross, descendants, encloses } from '../dom';
import type { Target } from '../model';
import { nameOf } from '../names';
import { gistOf } from '../naming/alone';
import { targetsFor } from '../naming/targets';
import { resolve } from '../query';
import { isAriaHidden, isDisabled, roleOf } from '../roles';
import { shorten, shownText } from '../text';
import { firstFitting, isInNavigation } from './areas';
import type { Rows } from './lists';

export interface Control {
  role: string;
  name: string;
  hint: string;
  url: string | null;
  target: Target | null;
  target_on_page: Target | null;
  area: 'navigation' | 'content' | 'column_header' | 'row' | 'own_row';
  row: number | null;
  column: string | null;
  opens: boolean;
  submits: boolean;
  leaves: boolean;
  is_disabled: boolean;
}

const ROLES = ['link', 'button', 'tab', 'menuitem', 'menuitemcheckbox', 'option'];
const MOST_CONTROLS = 250;
/** Only so many rows give their controls. Those of the others are most likely the same. */
const ROWS_LISTED = 12;
/** Finding a target for a control that its name does not tell apart is slow. */
const MILLIS_FOR_TARGETS = 250;

export function listControls(shown: Element[], rows: Rows, ownRow: Element | undefined): Control[] {
  const isControl = (element: Element): boolean =>
    (ROLES.includes(roleOf(element)) || element.localName === 'summary') &&
    element.localName !== 'option' &&
    !isAriaHidden(element) &&
    !isEditorsTool(element);
  const all = shown.filter(isControl);
  const names = Map.groupBy(all, roleOf);
  let spent = 0;
  const bySelf = (element: Element): Target | undefined => {
    const [role, name] = [roleOf(element), gistOf(nameOf(element))];
    const alike = names.get(role)?.filter((each) => nameOf(each).toLowerCase().includes(name.toLowerCase()));
    if (role && name && alike?.length === 1) return { role, name };
    if (role && name && alike?.filter((each) => nameOf(each) === nameOf(element)).length === 1)
      return { role, name: nameOf(element), exact: true };
    const address = element.getAttribute('href');
    // Two links of one name to one address are one link.
    if (address && alike?.[0] === element && alike.every((each) => each.getAttribute('href') === address))
      return { role, name, nth: 0 };
    if (spent > MILLIS_FOR_TARGETS) return undefined;
    const began = performance.now();
    const [target] = targetsFor(element);
    spent += performance.now() - began;
    return target;
  };

  const controls: Control[] = [];
  for (const element of all) {
    const row = ancestry(element).find((each) => rows.has(each));
    const place = row && rows.get(row);
    const isOwn = !!ownRow && encloses(ownRow, element);
    if (controls.length >= MOST_CONTROLS || (place && place.index >= ROWS_LISTED && !isOwn)) continue;
    const cell = place && ancestry(element).find((each) => place.columns.has(each));
    const cells = cell && place.columns.get(cell);
    const isHeader = !!closestAcross(element, 'thead, [role=columnheader]');
    let target: Target | undefined;
    if (ownRow && isOwn) target = inside(element, ownRow, true);
    else if (cell && cells)
      target = place.index === 0 ? { ...inside(element, cell, false), in: { ...cells, nth: 0 } } : undefined;
    else if (place?.index === 0) target = firstOfItsName(element);
    else if (!place && !isHeader) target = bySelf(element);
    const outside = isHeader ? 'column_header' : isInNavigation(element) ? 'navigation' : 'content';
    controls.push({
      ...describeControl(element),
      target: target ?? null,
      target_on_page: (isOwn && !place && bySelf(element)) || null,
      area: isOwn ? 'own_row' : place ? 'row' : outside,
      row: place?.index ?? null,
      column: typeof cells?.column === 'string' ? cells.column : null,
    });
  }
  return controls;
}

/** The buttons of a rich-text editor are another project's to test. */
function isEditorsTool(element: Element): boolean {
  const bar = closestAcross(element, '[role=toolbar], [role=application], [class*=toolbar]');
  const around = bar ? [...ancestry(bar).take(4)] : [];
  return around.some(
    (each) =>
      !each.matches('form, main, body, html') &&
      !!each.querySelector('iframe, [contenteditable=true]') &&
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

/** From within a row or a cell. A name that is a record's is no use in a row that may be any. */
function inside(element: Element, scope: Element, byName: boolean): Target {
  if (element === scope) return {};
  const [role, name] = [roleOf(element), gistOf(nameOf(element))];
  const kind = role ? { role } : { css: element.localName };
  const named = name && role && (byName || role !== 'link') ? [{ role, name }] : [];
  return firstFitting(element, [...named, kind], scope) ?? { ...kind, nth: resolve(kind, scope).indexOf(element) };
}

function describeControl(element: Element): Omit<Control, 'target' | 'target_on_page' | 'area' | 'row' | 'column'> {
  const href = element instanceof HTMLAnchorElement ? element.getAttribute('href') : null;
  const isAddress = element instanceof HTMLAnchorElement && href !== null && !/^(#(?![/!])|javascript:)/.test(href);
  const form = 'form' in element && element.form instanceof HTMLFormElement ? element.form : undefined;
  const submits = !!form && element.matches('button:not([type=button], [type=reset]), [type=submit], [type=image]');
  const markup = [element, ...descendants(element, 'svg, i, span, img, use').slice(0, 4)].flatMap((each) =>
    ['title', 'class', 'data-icon', 'data-testid', 'data-method', 'data-turbo-method', 'hx-delete'].map(
      (name) => each.getAttribute(name) ?? '',
    ),
  );
  return {
    role: roleOf(element) || 'button',
    name: shorten(gistOf(nameOf(element) || shownText(element)) || (element.getAttribute('title') ?? ''), 80),
    hint: shorten([...markup, submits ? (form.getAttribute('action') ?? '') : ''].join(' ').trim(), 300),
    url: isAddress ? element.href : null,
    opens: element.matches(
      'summary, [role=tab][aria-selected=false], [aria-haspopup]:not([aria-haspopup=false]), [aria-expanded=false]',
    ),
    submits,
    leaves: element.matches('[target=_blank], [download]'),
    is_disabled: isDisabled(element),
  };
}
