// Tables, and the cells under a header. The export's `cellsUnder` says the same in XPath, so only markup counts here.
import { childrenOf, descendants, type Scope } from './dom';
import type { Wording } from './model';
import { type Matcher, ruleMatcher, squeeze, textOf } from './text';

const TABLE_MARKUP = 'table, [role=table], [role=grid], [role=treegrid]';
const ROW_MARKUP = 'tr, [role=row]';
const CELL_MARKUP = 'td, th, [role=cell], [role=gridcell], [role=columnheader], [role=rowheader]';

/** The tables with column headers, `scope` itself included. */
export function tablesIn(scope: Scope): Element[] {
  const itself = scope instanceof Element && scope.matches(TABLE_MARKUP) ? [scope] : [];
  return descendants(scope, TABLE_MARKUP, itself).filter((table) => headersOf(table).length > 0);
}

/** The cells of the first header row, but for a title that spans the table. */
export function headersOf(table: Element): Element[] {
  const first = table.querySelector(ROW_MARKUP);
  if (!first?.parentElement || tableAroundRow(first) !== table) return [];
  const rows = childrenOf(first.parentElement).filter((row) => row.matches(ROW_MARKUP) && isRowOfHeaders(row));
  const isTitle = (cells: Element[]): boolean => cells.length === 1 && cells.some((cell) => columnsSpanned(cell) > 1);
  return rows.map(cellsInRow).find((cells) => !isTitle(cells)) ?? [];
}

export function dataRowsOf(table: Element): Element[] {
  return [...dataGridOf(table).keys()];
}

/** Each row of data, with the cell that begins in each of its columns. One that spans rows is in all of them. */
function dataGridOf(table: Element): Map<Element, Element[]> {
  const headers = headersOf(table);
  // A header may end in blank cells, for its own buttons, that the rows do not have.
  const width = Math.max(
    headers.findLastIndex((each) => /[^ \t\r\n]/.test(each.textContent)) + 1,
    Math.min(headers.length, 2),
  );
  const isData = ([row, cells]: [Element, Element[]]): boolean =>
    !isRowOfHeaders(row) && !row.matches('tfoot > *, [aria-hidden=true]') && Object.keys(cells).length >= width;
  return new Map(width ? [...gridOf(table)].filter(isData) : []);
}

/** The arrays have holes where a cell spans columns. */
function gridOf(table: Element): Map<Element, Element[]> {
  const grid = new Map<Element, Element[]>();
  let above: { cell: Element; place: number; rowsLeft: number }[] = [];
  for (const row of table.querySelectorAll(ROW_MARKUP)) {
    if (tableAroundRow(row) !== table) continue;
    above = above.filter((it) => --it.rowsLeft > 0 && it.cell.parentElement?.parentElement === row.parentElement);
    const cells: Element[] = [];
    for (const { cell, place } of above) cells[place] = cell;
    let place = 0;
    for (const cell of cellsInRow(row)) {
      for (let taken = cells[place]; taken; taken = cells[place]) place += columnsSpanned(taken);
      cells[place] = cell;
      if (rowsSpanned(cell) > 1) above.push({ cell, place, rowsLeft: rowsSpanned(cell) });
      place += columnsSpanned(cell);
    }
    grid.set(row, cells);
  }
  return grid;
}

/** The cells below `scope`, which may be a table, a row or anything around them. */
export function cellsUnderHeader(wording: Wording, exact: boolean | undefined, scope: Scope): Element[] {
  const tests = headerTests(wording, exact);
  const cells = descendants(scope, CELL_MARKUP);
  const tables = new Set(cells.map((cell) => cell.parentElement && tableAroundRow(cell.parentElement)));
  const [inScope, column] = [new Set(cells), new Set<Element>()];
  for (const table of tables) {
    if (!table) continue;
    const headers = headersOf(table);
    const header = tests.flatMap((matches) => headers.filter((each) => matches(textOf(each))))[0];
    if (!header) continue;
    const place =
      gridOf(table)
        .get(header.parentElement as Element)
        ?.indexOf(header) ?? -1;
    for (const [row, cellsOfRow] of dataGridOf(table)) {
      const cell = cellsOfRow[place];
      // A row's cell may be written in a row above it.
      if (cell && (inScope.has(cell) || cellsInRow(row).every((own) => inScope.has(own)))) column.add(cell);
    }
  }
  return [...new Set([...cells.filter((cell) => column.has(cell)), ...column])];
}

/** The best test first. Spaces do not count at all, since a header is often broken by `<br>` or by its icons. */
function headerTests(wording: Wording, exact: boolean | undefined): Matcher[] {
  const tidy = (text: string): string => squeeze(text).replaceAll(' ', '');
  if (typeof wording !== 'string') return [ruleMatcher(wording, tidy)];
  const rules = exact ? [{ equals: wording }] : [{ equals: wording }, { contains: wording }];
  return rules.map((rule) => ruleMatcher({ ...rule, ignore_case: true }, tidy));
}

function isRowOfHeaders(row: Element): boolean {
  if (row.matches('thead > *, :has(> [role=columnheader], > th[scope=col])')) return true;
  // Further down, a row of nothing but `th` is a record in a table of one column.
  if (row.matches('tr ~ *, :has(> tr) ~ * > *')) return false;
  const cells = cellsInRow(row);
  const isFilled = (cell: Element): boolean => cell.childElementCount > 0 || /[^ \t\r\n]/.test(cell.textContent);
  return (
    cells.some((cell) => cell.matches('th:not([scope=row])')) &&
    !cells.some((cell) => cell.localName === 'td' && isFilled(cell))
  );
}

function tableAroundRow(row: Element): Element | null {
  return row.parentElement?.closest(TABLE_MARKUP) ?? null;
}

function cellsInRow(row: Element): Element[] {
  return childrenOf(row).filter((child) => child.matches(CELL_MARKUP));
}

function columnsSpanned(cell: Element): number {
  return Math.max(1, Number(cell.getAttribute('colspan')) || 1);
}

/** 0 means all the rest of its section. */
function rowsSpanned(cell: Element): number {
  const written = cell.getAttribute('rowspan') ?? cell.getAttribute('aria-rowspan');
  return written === '0' ? Infinity : Math.max(1, Number(written) || 1);
}

/** True if the page has a table with data, and no table has such a header. */
export function isColumnMissing(wording: Wording, exact: boolean | undefined): boolean {
  const tables = [...new Set(descendants(document, ROW_MARKUP).flatMap((row) => tableAroundRow(row) ?? []))];
  const headers = tables.flatMap(headersOf).map(textOf);
  const isThere = headerTests(wording, exact).some((matches) => headers.some((header) => matches(header)));
  return !isThere && tables.some((table) => dataRowsOf(table).length);
}
