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
  const width = headersOf(table).length;
  if (!width) return [];
  return [...table.querySelectorAll(ROW_MARKUP)].filter(
    (row) =>
      tableAroundRow(row) === table &&
      !isRowOfHeaders(row) &&
      !row.matches('tfoot > *, [aria-hidden=true]') &&
      cellsInRow(row).length >= width,
  );
}

/** The cells below `scope`, which may be a table, a row or anything around them. */
export function cellsUnderHeader(wording: Wording, exact: boolean | undefined, scope: Scope): Element[] {
  const tests = headerTests(wording, exact);
  const cells = descendants(scope, CELL_MARKUP);
  const tables = new Set(cells.map((cell) => cell.parentElement && tableAroundRow(cell.parentElement)));
  const column = new Set<Element | undefined>();
  for (const table of tables) {
    if (!table) continue;
    const headers = headersOf(table);
    const header = tests.flatMap((matches) => headers.filter((each) => matches(textOf(each))))[0];
    if (!header) continue;
    const place = columnsBefore(header);
    for (const row of dataRowsOf(table)) column.add(cellsInRow(row).find((cell) => columnsBefore(cell) === place));
  }
  return cells.filter((cell) => column.has(cell));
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

function columnsBefore(cell: Element): number {
  let count = 0;
  for (let at = cell.previousElementSibling; at; at = at.previousElementSibling) {
    if (at.matches(CELL_MARKUP)) count += columnsSpanned(at);
  }
  return count;
}
