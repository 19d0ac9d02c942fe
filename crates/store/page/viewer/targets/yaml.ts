// As much of YAML as a target takes. A report has no server to ask; what is applied to a flow is read again by Trodden's own reader.

/** As in a flow, a scalar has no type until a key asks for one. */
export type Written = string | Written[] | { [key: string]: Written };

const QUOTED = /^(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*')/;

/** A value on one line. */
export function readInline(line: string): Written {
  let rest = line.trim();
  const take = (pattern: RegExp): string | undefined => {
    const [found] = pattern.exec(rest) ?? [];
    rest = rest.slice(found?.length ?? 0).trimStart();
    return found;
  };
  const expect = (pattern: RegExp, words: string): string => {
    const found = take(pattern);
    if (found === undefined) throw new Error(`${words} is missing ${rest ? `before \`${rest}\`` : 'at the end'}`);
    return found;
  };
  const scalar = (plain: RegExp): string =>
    /^["']/.test(rest) ? unquote(expect(QUOTED, 'a closing quote')) : expect(plain, 'a value').trim();
  const listed = <Item>(end: RegExp, words: string, item: () => Item): Item[] => {
    const items = [];
    while (!take(end)) {
      if (!rest) expect(end, words);
      items.push(item());
      if (!end.test(rest)) expect(/^,/, rest ? 'a comma' : words);
    }
    return items;
  };
  const inBrackets = /^(?:[^,:{}[\]]|:(?![\s,}\]]|$))+/;
  const entry = (): [string, Written] => [scalar(inBrackets), (expect(/^:/, 'a colon'), value(inBrackets))];
  const value = (plain: RegExp): Written => {
    if (take(/^\{/)) return Object.fromEntries(listed(/^\}/, '`}`', entry));
    return take(/^\[/) ? listed(/^\]/, '`]`', () => value(inBrackets)) : scalar(plain);
  };
  const read = value(/^.+?(?=\s#|$)/);
  if (rest && !rest.startsWith('#')) throw new Error(`\`${rest}\` is left over`);
  return read;
}

/** A map with a key on each line. What cannot be read, such as a block of text, is left out. */
export function readBlock(lines: string[]): Record<string, Written> {
  const depthOf = (line: string): number => line.search(/\S/);
  const kept = lines.filter((line) => !/^\s*(#|$)/.test(line));
  const starts = kept.flatMap((line, at) =>
    depthOf(line) === depthOf(kept[0] ?? '') && /^\s*\w+:/.test(line) ? [at] : [],
  );
  const entries = starts.flatMap((start, index): [string, Written][] => {
    const [, key = '', value = ''] = /(\w+):\s*(#.*|.*)/.exec(kept[start] ?? '') ?? [];
    const inner = kept.slice(start + 1, starts[index + 1]);
    const isBlock = /^(#|$)/.test(value) && !/^\s*[{"']/.test(inner[0] ?? '');
    try {
      return [[key, isBlock ? readBlock(inner) : readInline([value, ...inner].map((it) => it.trim()).join(' '))]];
    } catch {
      return [];
    }
  });
  return Object.fromEntries(entries);
}

export function writeInline(value: unknown): string {
  if (typeof value === 'string') return isPlainText(value) ? value : quote(value);
  if (typeof value !== 'object' || !value) return String(value);
  const entries = Object.entries(value).filter(([, inner]) => inner !== undefined);
  return `{ ${entries.map(([key, inner]) => `${key}: ${writeInline(inner)}`).join(', ')} }`;
}

function isPlainText(text: string): boolean {
  return /^\p{L}[\p{L}\p{N} ._/()'-]*(?<! )$/u.test(text) && !/^(true|false|yes|no|on|off|null)$/i.test(text);
}

function quote(text: string): string {
  return /["\\]/.test(text) && !/\p{Cc}/u.test(text) ? `'${text.replaceAll("'", "''")}'` : JSON.stringify(text);
}

function unquote(quoted: string): string {
  if (quoted.startsWith("'")) return quoted.slice(1, -1).replaceAll("''", "'");
  try {
    return JSON.parse(quoted);
  } catch {
    throw new Error(`${quoted} has an unknown escape; in single quotes a backslash is itself`);
  }
}
