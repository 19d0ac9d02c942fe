// What is noted of an element, so that it can be known again after the page has changed.
import { isField, isRichText } from '../dom';
import { settings, type Box } from '../model';
import { nameOf } from '../names';
import { roleOf } from '../roles';
import { shorten, squeeze } from '../text';
import { fieldBehind, looksOperable } from './controls';
import { partsAround, partsInside, type Outline, type Part } from './outline';

/** Each field is described on the type of the same name in Rust. */
export interface Traits {
  tag: string;
  role: string;
  name: string;
  texts: string[];
  is_inert: boolean;
  opens_menu: boolean;
  hints: string[];
  attributes: Record<string, string>;
  inner: string;
  outer: string;
  icon: string;
  before: string;
  after: string;
  row: string[];
  column: string;
  sections: string[];
  within: string[];
  path: string;
  box: Box;
}

const TELLING = new Set(['id', 'class', 'name', 'type', 'href', 'src', 'formaction', 'aria-controls', 'aria-haspopup']);
const HINTS = ['title', 'placeholder', 'alt', 'aria-label', 'data-tooltip', 'data-original-title'];
const ROWS = 'li, article, [role=listitem], [role=article], [role=option], [role=treeitem]';
const MOST_TEXTS_IN_ROW = 24;
const AREA =
  /^(?:alertdialog|dialog|navigation|banner|contentinfo|complementary|main|form|search|menu|menubar|toolbar|tablist|table|grid|columnheader)$/;

/** Gives a function that describes the parts of one outline. It remembers what they share. */
export function describer({ texts, onButtons }: Outline): (part: Part) => Traits {
  const once = <T>(compute: (part: Part) => T): ((part: Part) => T) => {
    const known = new Map<Part, T>();
    return (part) => known.get(part) ?? (known.set(part, compute(part)).get(part) as T);
  };
  const textsOf = ({ first, end }: Part, most: number): string[] => texts.slice(first, Math.min(end, first + most));
  const pathTo: (part: Part) => string = once((part) => {
    const twins = part.parent?.children.filter((each) => each.element.localName === part.element.localName) ?? [];
    const position = twins.length > 1 ? `[${twins.indexOf(part) + 1}]` : '';
    return `${part.parent ? pathTo(part.parent) : ''}/${part.element.localName}${position}`;
  });
  const areasOf: (part: Part) => string[] = once((part) => {
    const [role, outer] = [roleOf(part.element), part.parent ? areasOf(part.parent) : []];
    return AREA.test(role) && !outer.includes(role) ? [role, ...outer] : outer;
  });
  const isRow = once((part) => part.element.matches(ROWS) || isRepeated(part));
  const rowTexts = once((row) =>
    textsOf(row, 12)
      .filter((_, at) => !onButtons.has(row.first + at))
      .slice(0, 8),
  );
  const rowValues = once(valuesIn);

  return (part) => {
    const { first, end } = part;
    const element = fieldBehind(part.element);
    const [around, inside] = [[...partsAround(part)], partsInside(part, 8)];
    const tableRow = around.find((each) => each.element.localName === 'tr' || each.element.role === 'row');
    const hasMore = (each: Part): boolean => each.end - each.first > end - first && rowTexts(each).length > 0;
    // An item of a menu is its own row. A row's buttons may be a list within it.
    const isInMenu = areasOf(part).some((role) => /^(?:navigation|menu|menubar|tablist)$/.test(role));
    const block = around.find((each) => isRow(each) && (hasMore(each) || (isInMenu && each.element.matches(ROWS))));
    const row =
      tableRow ?? (block && hasMore(block) && block.end - block.first <= MOST_TEXTS_IN_ROW ? block : undefined);
    const wrappers = around.slice(0, 2).filter((each) => each.children.length === 1 && !each.hasOwnText);
    const hints = [element, ...[...inside, ...wrappers].map((each) => each.element)].flatMap(hintsOn);
    // The button inside a web component is the same in all of them.
    const host = element.parentNode instanceof ShadowRoot ? element.parentNode.host : undefined;
    const { x, y, width, height } = part.element.getBoundingClientRect();
    const starts = new Set(around.filter((each) => each.first < first).map((each) => each.first));
    return {
      tag: element.localName,
      role: roleOf(element) || (isRichText(element) ? 'textbox' : ''),
      name: shorten(nameOf(element), 100),
      texts: textsOf(part, 4),
      is_inert: !looksOperable(part.element),
      opens_menu: opensMenu(element),
      hints: [...new Set(hints)].slice(0, 3),
      attributes: { ...(host && attributesOf(host)), ...attributesOf(element) },
      inner: markupOf(inside),
      outer: markupOf(around.slice(0, 3)),
      icon: iconOf(part.element),
      before: texts[first - 1] ?? '',
      after: texts[end] ?? '',
      row: row ? [...rowTexts(row), ...(tableRow || !isField(element) ? rowValues(row) : [])] : [],
      column: tableRow ? headerOf(part, tableRow, (cell) => textsOf(cell, 2).join(' ')) : '',
      sections: [...starts].slice(0, 8).map((start) => texts.slice(start, Math.min(first, start + 2)).join(' ')),
      within: areasOf(part),
      path: pathTo(part),
      box: {
        x: Math.round(x + scrollX),
        y: Math.round(y + scrollY),
        width: Math.round(width),
        height: Math.round(height),
      },
    };
  };
}

/** True for a card or a row made of plain elements: a neighbour is built the same way. */
function isRepeated(part: Part): boolean {
  const shape = ({ element, children }: Part): string =>
    [element, children[0]?.element].map((each) => `${each?.localName}.${each?.classList[0] ?? ''}`).join();
  const siblings = part.parent?.children ?? [];
  const index = siblings.indexOf(part);
  const isTwin = (other: Part | undefined): boolean =>
    !!other && other.end > other.first && shape(other) === shape(part);
  return isTwin(siblings[index - 1]) || isTwin(siblings[index + 1]);
}

/** A row that can be edited in place shows its record in fields. Values are noted nowhere else. */
function valuesIn(row: Part): string[] {
  const fields = [...row.element.querySelectorAll('input')].filter((field) => field.type === 'text');
  return fields
    .slice(0, 2)
    .map((field) => shorten(squeeze(field.defaultValue), 60))
    .filter(Boolean);
}

function headerOf(part: Part, row: Part, read: (cell: Part) => string): string {
  const cell = [part, ...partsAround(part)].find((each) => each.parent === row);
  const table = partsAround(row).find(({ element }) => element.matches('table, [role=table], [role=grid]'));
  const head = table && partsInside(table, 12).find(({ element }) => element.matches('tr, [role=row]'));
  if (!cell || !head || head === row) return '';
  const { x, width } = cell.element.getBoundingClientRect();
  const header = head.children.find(({ element }) => element.getBoundingClientRect().right > x + width / 2);
  return header ? read(header) : '';
}

function hintsOn(element: Element): string[] {
  const drawn = element.localName === 'svg' ? (element.querySelector('title')?.textContent ?? '') : '';
  const hints = [drawn, ...HINTS.map((name) => element.getAttribute(name) ?? '')];
  return hints.filter((hint) => hint.trim()).map((hint) => shorten(squeeze(hint), 80));
}

function attributesOf(element: Element): Record<string, string> {
  const found: Record<string, string> = {};
  // A field's value is the user's data; a button's or a checkbox's says which one it is.
  const hasFixedValue = element.matches('button, [type=submit], [type=button], [type=checkbox], [type=radio]');
  let data = 0;
  for (const { name, value } of element.attributes) {
    const isData = name.startsWith('data-') && value.length <= 40 && !/token|csrf|key|secret/.test(name);
    if (name === settings.testIdAttribute) found.test_id = shorten(value, 100);
    else if (TELLING.has(name) || (name === 'value' && hasFixedValue) || (isData && data++ < 4))
      found[name] = shorten(value, 120);
  }
  return found;
}

/** Markup that does not say so has the list right after the control, hidden or floating. */
function opensMenu(element: Element): boolean {
  const next = element.nextElementSibling;
  const isTuckedAway = !!next && (!next.checkVisibility() || getComputedStyle(next).position === 'absolute');
  const hasList = isTuckedAway && next.querySelectorAll('a, button').length > 1;
  return hasList || element.matches('[aria-haspopup=true], [aria-haspopup=menu]');
}

/** An icon often outlives its classes, and a button may have nothing else. */
function iconOf(element: Element): string {
  const shapes = [...(element.querySelector('svg')?.querySelectorAll('path, polygon, polyline') ?? [])].slice(0, 4);
  const drawn = shapes.map((shape) => shape.getAttribute('d') ?? shape.getAttribute('points')).join('');
  const add = (sum: number, letter: string): number => (Math.imul(sum, 31) + letter.charCodeAt(0)) >>> 0;
  return drawn && [...drawn.replace(/[\s,]/g, '').slice(0, 400)].reduce(add, 0).toString(36);
}

/** Ids, classes and the names of icons. */
function markupOf(parts: Part[]): string {
  const words = parts.flatMap(({ element }) => [
    ...['id', 'class', 'data-icon', settings.testIdAttribute].map((name) => element.getAttribute(name) ?? ''),
    (element.localName === 'svg' && element.querySelector('use')?.href.baseVal) || '',
    (element instanceof HTMLImageElement && !element.src.startsWith('data:') && element.src.split('/').at(-1)) || '',
  ]);
  return shorten([...new Set(squeeze(words.join(' ')).split(' '))].join(' '), 160);
}
