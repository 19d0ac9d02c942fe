// A table's columns, and their order.
import { type FrameLocator, type Locator, type Page } from '@playwright/test';
import { sortableTexts, sortedWay } from './order';

type HeaderRule = { equals?: string; contains?: string; ignoreCase?: boolean };

/**
 * A table's data cells under a header: the first that equals the text, whatever its case and spaces, or else the first
 * that contains it. Header rows, footer rows and rows with too few cells give none.
 */
export function cellsUnder(
  scope: Page | FrameLocator | Locator,
  header: string | HeaderRule,
  { exact = false } = {},
): Locator {
  const cellRoles = ['cell', 'gridcell', 'columnheader', 'rowheader'];
  const marked = (tags: string[], roles: string[]) =>
    `*[${[...tags.map((tag) => `self::${tag}`), ...roles.map((role) => `@role='${role}'`)].join(' or ')}]`;
  const table = marked(['table'], ['table', 'grid', 'treegrid']);
  const [row, cell] = [marked(['tr'], ['row']), marked(['td', 'th'], cellRoles)];
  const isTop = 'not(preceding-sibling::tr or ../preceding-sibling::*[tr])';
  const hasOnlyHeaders = "th[not(@scope='row')] and not(td[* or normalize-space()])";
  const isHeaderRow = `parent::thead or *[@role='columnheader'] or th[@scope='col'] or (${isTop} and ${hasOnlyHeaders})`;
  const isTitle = `count(${cell}) = 1 and ${cell}[@colspan > 1]`;
  const headers = `../ancestor::${table}[1]/descendant::${row}[1]/../${row}[${isHeaderRow}][not(${isTitle})][1]/${cell}`;

  const rule =
    typeof header === 'string' ? { equals: header, contains: exact ? undefined : header, ignoreCase: true } : header;
  const [equal, containing] = (['equals', 'contains'] as const).map(
    (test) => `(${headers}[${headerTest(test, rule[test], rule.ignoreCase)}])[1]`,
  );
  const place = (of: string) =>
    `count(${of}/preceding-sibling::${cell}[not(@colspan > 1)]) + sum(${of}/preceding-sibling::${cell}/@colspan[. > 1])`;
  const isUnder = (found = '') => `${found} and ${place('.')} = ${place(found)}`;
  const tests = [
    `parent::${row}[not(${isHeaderRow} or parent::tfoot or @aria-hidden='true')]`,
    `(${isUnder(equal)}) or (not(${equal}) and ${isUnder(containing)})`,
    `count(../${cell}) >= count(${headers}[position() <= 2 or (. | following-sibling::${cell})[normalize-space()]])`,
  ];
  // CSS reaches into shadow roots, which XPath does not.
  const cells = scope.locator(['td', 'th', ...cellRoles.map((role) => `[role=${role}]`)].join(', '));
  return cells.locator(`xpath=self::*[${tests.join('][')}]`).describe(`column ${JSON.stringify(header)}`);
}

/** XPath has neither escapes nor a way to fold case, so both are spelt out. */
function headerTest(test: 'equals' | 'contains', text: string | undefined, ignoreCase = false): string {
  if (text === undefined) return 'false()';
  const wanted = (ignoreCase ? text.toLowerCase() : text).replace(/[\s\u200b\u00ad]/g, '');
  const hasCapital = (letter: string) => letter.toUpperCase() !== letter && letter.toUpperCase().length === 1;
  const small = ignoreCase ? [...new Set(wanted)].filter(hasCapital).join('') : '';
  const spaces = ' \u00a0\u00ad\u2002\u2003\u2009\u200a\u200b\u202f\u3000\ufeff';
  const actual = `translate(normalize-space(), '${small.toUpperCase()}${spaces}', '${small}')`;
  // The spaces keep a backslash from hiding a closing quote from Playwright.
  const literal = `translate(concat('${wanted.split("'").join(` ', "'", '`)} ', ''), ' ', '')`;
  return test === 'equals' ? `${actual} = ${literal}` : `contains(${actual}, ${literal})`;
}

/** Whether the texts of all the matches go that way. Too few are neither in order nor out of it. */
export async function isSorted(locator: Locator, way: 'ascending' | 'descending'): Promise<boolean | string> {
  const texts = sortableTexts(await locator.allTextContents());
  return new Set(texts).size > 1 ? sortedWay(texts) === way : `too few different texts: ${JSON.stringify(texts)}`;
}
