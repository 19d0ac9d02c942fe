// Which way a list of texts is sorted. Pages and exported tests each have this file, and a test keeps the two the same.

export type SortedWay = 'ascending' | 'descending';

/** Undefined unless the texts go one way by some order that an app may use, and the other way by none. */
export function sortedWay(texts: string[]): SortedWay | undefined {
  const values = sortableTexts(texts);
  const lowered = values.map((text) => text.toLowerCase());
  const ways = new Set([
    wayOfNumbers(values.map((text) => amountIn(text, '.'))) ?? wayOfNumbers(values.map((text) => amountIn(text, ','))),
    wayOfNumbers(values.map(momentIn)),
    wayBy(values, compareCodePoints),
    wayBy(lowered, compareCodePoints),
    wayBy(values, new Intl.Collator().compare),
    wayBy(values, new Intl.Collator(undefined, { numeric: true }).compare),
  ]);
  if (ways.has('ascending') === ways.has('descending')) return undefined;
  return ways.has('ascending') ? 'ascending' : 'descending';
}

/** Without the empty ones, and the dashes that stand for those. */
export function sortableTexts(texts: string[]): string[] {
  const tidied = texts.map((text) => text.replace(/[\u200b\u00ad]/g, '').replace(/\s+/g, ' '));
  return tidied.map((text) => text.trim()).filter((text) => !/^[\p{Pd}\u2212 ]*$/u.test(text));
}

function wayBy<T>(values: T[], compare: (a: T, b: T) => number): SortedWay | 'neither' {
  const steps = values.slice(1).map((value, at) => compare(values[at] as T, value));
  const [rises, falls] = [steps.some((step) => step < 0), steps.some((step) => step > 0)];
  return rises === falls ? 'neither' : rises ? 'ascending' : 'descending';
}

/** Undefined if one of them is no number. */
function wayOfNumbers(numbers: number[]): SortedWay | 'neither' | undefined {
  return numbers.some(Number.isNaN) ? undefined : wayBy(numbers, (a, b) => a - b);
}

function compareCodePoints(a: string, b: string): number {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  return (a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1);
}

function amountIn(text: string, point: '.' | ','): number {
  const bare = text
    .replace(/[A-Z]{0,2}\p{Sc}|[% '’]/gu, '')
    .replace(/^\u2212/, '-')
    .replace(/^\((.*)\)$/, '-$1');
  const swapped = point === '.' ? bare : bare.replace(/[.,]/g, (mark) => (mark === '.' ? ',' : '.'));
  const isAmount = /^[-+]?(\d+|\d{1,3}(,\d{2,3})*,\d{3}|(?=\.))(\.\d+)?$/.test(swapped);
  return isAmount ? Number(swapped.replace(/,/g, '')) : NaN;
}

function momentIn(text: string): number {
  // Chromium reads a date into anything that ends in a number, such as "Item 3".
  const month = /\b(jan|feb|ma[ry]|apr|ju[nl]|aug|sept?|oct|nov|dec)(r?uary|ch|il|e|y|ust|ember|ober)?\b/i;
  const words = new RegExp(
    `${month.source}|\\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*|\\b(gmt|utc)|[ap]m\\b|\\d[tz]`,
    'gi',
  );
  const plain = text
    .replace(/\bnoon\b/i, '12 pm')
    .replace(/\bmidnight\b/i, '12 am')
    .replace(/(\d+)((?::\d\d){0,2}) ?([ap])\.?m\b\.?/i, (_, hour: string, rest: string, half: string) => {
      return `${hour}${rest || ':00'} ${half}m`;
    })
    .replace(/(?<=\d)(st|nd|rd|th)\b|(?<=[a-z])\.| at\b/gi, '');
  const isDate = (month.test(plain) || /\d[-/.]\d+[-/.]\d/.test(plain)) && !/\p{L}/u.test(plain.replace(words, ''));
  return isDate ? Date.parse(plain) : NaN;
}
