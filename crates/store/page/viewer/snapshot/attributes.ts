// Gives an element of a snapshot its attributes, with nothing in them that would load or run anything.
import type { SavedElement } from '../model';
import type { Resources } from './resources';

const XLINK = 'http://www.w3.org/1999/xlink';
const NO_PICTURE = 'data:,none';
const DROPPED =
  /^(on.*|(.*:)?href|src|srcset|srcdoc|sizes|data|code|codebase|archive|manifest|ping|attributionsrc|autofocus|autoplay|loading|sandbox|allow|csp|credentialless)$/;

export function copyAttributes(element: Element, saved: SavedElement, resources: Resources, base: string): void {
  const kind = element.localName;
  const picture = (written = ''): string =>
    (saved.resource ? resources.address(saved.resource) : resources.find(written, base)) ?? NO_PICTURE;
  const written = new Map(saved.attributes?.map(([name, value]) => [name.toLowerCase(), String(value)]));
  for (const [name, value] of saved.attributes ?? []) {
    const key = name.toLowerCase();
    if (key === 'style') setStyle(element, resources.declarations(value, base));
    else if (key === 'poster' || key === 'background') element.setAttribute(key, picture(value));
    else if (!DROPPED.test(key)) setIfValid(element, name, value);
  }
  const [href, src] = [written.get('href') ?? written.get('xlink:href'), written.get('src')];
  // Targets may ask for an address, so it is kept wherever something else is loaded in its place, or nothing.
  if (kind === 'img' && (src || saved.resource)) element.setAttribute('srcset', `${picture(src)} ${densityOf(saved)}x`);
  const isReplaced = kind === 'img' ? densityOf(saved) === 1 : kind === 'iframe' && element.hasAttribute('srcdoc');
  if (src && isReplaced) element.setAttribute('src', src);
  if (kind === 'input' && src) element.setAttribute('src', picture(src));
  if (kind === 'canvas' && saved.resource) (element as HTMLElement).style.content = `url("${picture()}")`;
  if (href === undefined) return;
  if (kind === 'a' || kind === 'area' || href.startsWith('#')) element.setAttribute('href', href);
  else if (kind === 'image' || kind === 'feImage') element.setAttributeNS(XLINK, 'href', picture(href));
}

/** An `img` loads its `src` as the picture of density 1, unless its `srcset` has that. */
function densityOf({ density }: SavedElement): number {
  return typeof density === 'number' && density > 0 ? density : 1;
}

/** Through the object model, which a policy against inline styles allows. */
function setStyle(element: Element, text: string): void {
  const { style } = element as Partial<ElementCSSInlineStyle>;
  if (style) style.cssText = text;
}

function setIfValid(element: Element, name: string, value: string): void {
  try {
    element.setAttribute(name, value);
  } catch {
    // The parser takes names that `setAttribute` does not.
  }
}
