// Tables and lists of records.
import { dataRowsOf, headersOf, tablesIn } from '../columns';
import { childrenOf, descendants, isVisible, type Scope } from '../dom';
import type { Target } from '../model';
import { sortedWay } from '../order';
import { resolve } from '../query';
import { roleOf } from '../roles';
import { shorten, squeeze, textOf } from '../text';
import { firstFitting, isInNavigation } from './areas';

interface Column {
  name: string;
  cells: Target;
  texts: string[];
  order: string | null;
  sorter: Target | null;
}

export interface List {
  keys: Column;
  columns: Column[];
}

/** Where a row is: its list, its place, and for each of its cells the column. */
export type Rows = Map<Element, { list: number; index: number; columns: Map<Element, Target> }>;

const MOST_ROWS_READ = 100;

export function listLists(scope: Scope, shown: Element[]): [List[], Rows] {
  const rows: Rows = new Map();
  const lists: List[] = [];
  const tables = tablesIn(scope).filter((table) => isVisible(table) && !isInNavigation(table));
  for (const table of tables.filter((each) => headersOf(each).length > 1).slice(0, 8)) {
    const found = dataRowsOf(table).filter(isVisible);
    const columns = headersOf(table).map((header, at) =>
      columnOf(
        table,
        header,
        found.map((row) => childrenOf(row)[at]),
      ),
    );
    const named = columns.filter((column) => column !== undefined);
    const keys = [...named].sort((a, b) => tellsApart(b) - tellsApart(a))[0];
    // A table of fields is a form.
    if (!keys || (found.length > 0 && keys.texts.every((text) => !text))) continue;
    for (const [index, row] of found.entries()) {
      const cells = childrenOf(row).flatMap((cell, at) => (columns[at] ? [[cell, columns[at].cells] as const] : []));
      rows.set(row, { list: lists.length, index, columns: new Map(cells) });
    }
    lists.push({ keys, columns: named });
  }
  const items = lists.length ? undefined : repeatedItems(shown);
  if (items) {
    const texts = items.elements.slice(0, MOST_ROWS_READ).map(cellText);
    items.elements.forEach((row, index) => rows.set(row, { list: 0, index, columns: new Map([[row, items.target]]) }));
    lists.push({ keys: { name: '', cells: items.target, texts, order: null, sorter: null }, columns: [] });
  }
  return [lists, rows];
}

function cellText(cell: Element | undefined): string {
  return cell ? shorten(squeeze(textOf(cell)), 120) : '';
}

/** Words that differ in each row name a record best, and the first such column is usually its title. */
function tellsApart({ texts }: Column): number {
  const distinct = new Set(texts.filter((text) => text && !text.endsWith('…'))).size / (texts.length || 1);
  return (distinct > 0.9 ? 1 : distinct) + (texts.every((text) => /\p{L}/u.test(text)) ? 0.5 : 0);
}

function columnOf(table: Element, header: Element, cells: (Element | undefined)[]): Column | undefined {
  const control = descendants(header, 'a[href], button, [role=button]').findLast(
    (each) => isVisible(each) && /\p{L}/u.test(textOf(each)),
  );
  const name = squeeze(textOf(control ?? header)).replace(/^[^\p{L}\p{N}]+|[^\p{L}\p{N})]+$/gu, '');
  if (!name || name.length > 60 || !isVisible(header)) return undefined;
  const place = { role: roleOf(table), nth: resolve({ role: roleOf(table) }, document).indexOf(table) };
  const isRight = (target: Target): boolean => {
    const found = resolve(target, document).filter(isVisible);
    return found.length === cells.length && found[0] === cells[0];
  };
  const target = [{ column: name }, { column: name, in: place }].find(isRight);
  if (!target) return undefined;
  const texts = cells.slice(0, MOST_ROWS_READ).map(cellText);
  return {
    name,
    cells: target,
    texts,
    order: sortedWay(texts) ?? null,
    sorter: sorterOf(header, control, name) ?? null,
  };
}

/** Its name may say which way it will sort, so it goes by its text. */
function sorterOf(header: Element, control: Element | undefined, text: string): Target | undefined {
  const isSorter = header.hasAttribute('aria-sort') || getComputedStyle(header).cursor === 'pointer';
  const element = control ?? (isSorter ? header : undefined);
  if (!element) return undefined;
  const [role, head] = [roleOf(element), { css: header.localName }];
  const scoped = element === header ? {} : { in: roleOf(header) === 'columnheader' ? { role: 'columnheader' } : head };
  return firstFitting(element, [
    { role, text, ...scoped },
    { role, text, exact: true, ...scoped },
  ]);
}

/** The largest run of like items outside the navigation, if a target without class names finds just those. */
function repeatedItems(shown: Element[]): { elements: Element[]; target: Target } | undefined {
  const runs = Map.groupBy(
    shown.filter((each) => ['listitem', 'article'].includes(roleOf(each)) && !isInNavigation(each)),
    (each) => each.parentElement,
  );
  const size = (items: Element[]): number => items.reduce((sum, item) => sum + textOf(item).length, 0);
  const [elements] = [...runs.values()].filter((run) => run.length > 1).sort((a, b) => size(b) - size(a));
  const first = elements?.[0];
  if (!elements || !first?.parentElement) return undefined;
  const [role, list] = [roleOf(first), first.parentElement];
  const path = [list.parentElement, list, first].map((each) => CSS.escape(each?.localName ?? '*')).join(' > ');
  const target = [{ role }, { role, in: { role: 'main' } }, { css: path }].find((each) => {
    const found = resolve(each, document);
    return found.length === elements.length && found[0] === first;
  });
  return target && { elements, target };
}
