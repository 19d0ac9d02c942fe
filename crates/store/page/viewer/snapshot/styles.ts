// Rewrites a page's CSS for a snapshot: its addresses, its imports, and the states that an element there cannot be in.

/** Lists those states of an element, such as `hover`, by the names of their pseudo-classes. */
export const STATE_ATTRIBUTE = 'trodden-state';

export interface CssImport {
  address: string;
  /** Its layer, feature query and media query. */
  conditions: string;
  /** The statements before it that put layers in order. */
  layers: string;
}

const CSS_STRING = /"[^"\\\n]*(?:\\[^][^"\\\n]*)*"|'[^'\\\n]*(?:\\[^][^'\\\n]*)*'/.source;
const CSS_URL = `url\\(\\s*(?:${CSS_STRING}|${/[^)"'\\]*(?:\\[^][^)"'\\]*)*/.source})\\s*\\)`;
/** What has no group is matched only so that nothing inside of it is. */
const CSS_PART = new RegExp(
  [
    /\/\*[^]*?(?:\*\/|$)|\\[^]/.source,
    `@namespace[^;]*;|@import\\s*(?<imported>${CSS_URL}|${CSS_STRING})(?<conditions>[^;]*);?`,
    /(?<layers>@layer[^;{]*;)/.source,
    `(?<url>${CSS_URL})|(?<set>image-set\\((?:\\s*(?:${CSS_STRING})[^,()]*,?)+\\))|${CSS_STRING}`,
    /\((?:any-)?hover\s*:\s*hover\)|::[\w-]+(?:\([^)]*\))?(?::[\w-]+)*/.source,
    /:(?<state>defined|hover|focus|focus-within|focus-visible|target|user-invalid|user-valid)(?![\w-])/.source,
  ].join('|'),
  'gi',
);

/** `find` gives what is to stand for an address. */
export function rewriteCss(
  css: string,
  find: (written: string) => string | undefined,
): { text: string; imports: CssImport[] } {
  const imports: CssImport[] = [];
  let layersSoFar = '';
  const replaced = (token: string): string => {
    const written = addressIn(token);
    return !written || written.startsWith('#') ? token : `url("${find(written) ?? 'data:,'}")`;
  };
  const text = css.replace(CSS_PART, (whole, ...rest) => {
    const { imported, conditions = '', layers, url, set, state }: Record<string, string | undefined> = rest.at(-1);
    if (layers) layersSoFar += layers;
    if (imported) imports.push({ address: addressIn(imported), conditions, layers: layersSoFar });
    if (set) return set.replace(new RegExp(CSS_STRING, 'g'), replaced);
    if (!state) return imported ? '' : url ? replaced(url) : whole;
    const marked = `[${STATE_ATTRIBUTE}~=${state.toLowerCase()}]`;
    // Built-in elements are defined there as anywhere.
    return state === 'defined' ? `:is(:defined,${marked})` : marked;
  });
  return { text, imports };
}

/** A sheet as it applies under the conditions of an import, or under a `media` attribute. */
export function withinConditions(css: string, conditions: string): string {
  const [, layer, name = '', supports, media = ''] =
    /^\s*(layer(?:\(([^)]*)\))?)?\s*(?:supports(\((?:[^()]|\([^()]*\))*\)))?\s*([^]*)$/i.exec(conditions) ?? [];
  const rules = [
    layer && `@layer ${name}`,
    supports && `@supports ${supports}`,
    !/^(all|screen|)\s*$/i.test(media) && `@media ${media}`,
  ];
  return rules.reduce<string>((inner, rule) => (rule ? `${rule}{${inner}}` : inner), css);
}

function addressIn(token: string): string {
  const inner = /^url\(/i.test(token) ? token.slice(4, -1).trim() : token;
  return (/^["']/.test(inner) ? inner.slice(1, -1) : inner).replace(
    /\\(?:([\da-f]{1,6})\s?|\n|([^]))/gi,
    (_, hex, plain = '') => (hex ? String.fromCodePoint(Math.min(parseInt(hex, 16), 0x10ffff)) : plain),
  );
}
