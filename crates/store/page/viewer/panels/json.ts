// JSON laid out and coloured. It is not parsed, which would round large numbers and refuse a body that was cut.
import { h, type Child } from '../elements';

const JSON_TOKEN = /\s*("(?:[^"\\]|\\.?)*"?|-?\d[\d.eE+-]*|true|false|null|\{\s*\}|\[\s*\]|[{}[\],:])/gy;
/** Past that, an element for each token would be slow. */
const MOST_COLOURED = 20_000;
const DEEPEST_INDENT = 40;

/** Nothing, if it is no JSON. */
export function prettyJson(text: string): Child {
  if (!/^\s*[{[]/.test(text)) return undefined;
  const found = [...text.matchAll(JSON_TOKEN)];
  const rest = text.slice(found.reduce((length, [whole]) => length + whole.length, 0)).trim();
  // A cut may leave the beginning of a word.
  if (rest.length > 4) return undefined;
  let depth = 0;
  const newLine = (change: number): string =>
    `\n${'  '.repeat(Math.min(Math.max((depth += change), 0), DEEPEST_INDENT))}`;
  const parts = found.map(([, token = ''], at): Child => {
    if (token === '{' || token === '[') return token + newLine(1);
    if (token === '}' || token === ']') return newLine(-1) + token;
    if (token === ',' || token === ':') return token + (token === ',' ? newLine(0) : ' ');
    if (/^[{[]/.test(token) || found.length > MOST_COLOURED) return token;
    return h('span', found[at + 1]?.[1] === ':' ? 'key' : token.startsWith('"') ? 'string' : 'literal', token);
  });
  return found.length > MOST_COLOURED ? parts.join('') + rest : [parts, rest];
}
