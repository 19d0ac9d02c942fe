// The ways in which one element can be named by itself, with no regard to others.
import { descendants, isField, isRichText, isVisible } from '../dom';
import { settings, type Target } from '../model';
import { labelTexts, nameOf } from '../names';
import { roleOf } from '../roles';
import { shownText, squeeze, textOf } from '../text';
import { preferences, type Strategy } from './preferences';

const LONGEST_WORDING = 60;
const TELLS_NOTHING = ['', 'generic', 'presentation', 'paragraph', 'document', 'rowgroup', 'strong', 'emphasis'];

/** What a person would call it, in the project's order of preference. */
export function* spokenNames(element: Element): Generator<Target> {
  const role = tellingRole(element);
  const attribute = (name: string): string[] => [element.getAttribute(name) ?? ''];
  const texts: Record<Strategy, () => string[]> = {
    role: () => (role ? [nameOf(element)] : []),
    label: () => labelTexts(element),
    test_id: () => attribute(settings.testIdAttribute).filter((id) => !/\d/.test(id)),
    placeholder: () => attribute('placeholder'),
    alt: () => attribute('alt'),
    title: () => attribute('title'),
    text: () => (isField(element) || isRichText(element) ? [] : wordingsOf(element)),
  };
  for (const strategy of preferences.strategies) {
    for (const whole of texts[strategy]().map(squeeze)) {
      const by = (wording: string): Target => (strategy === 'role' ? { role, name: wording } : { [strategy]: wording });
      const gist = strategy === 'test_id' ? whole : gistOf(whole);
      if (gist) yield by(gist);
      if (gist && strategy !== 'test_id' && whole.length <= 2 * LONGEST_WORDING) yield { ...by(whole), exact: true };
    }
  }
}

/** In the document's own case, not the style sheet's, and without the labels of any buttons inside. */
function wordingsOf(element: Element): string[] {
  const [written, shown, first] = [squeeze(textOf(element)), shownText(element), textPieces(element).slice(0, 1)];
  const whole = written.toLowerCase() === shown.toLowerCase() ? written : shown;
  return element.querySelector('button, [role=button]') ? [...first, whole] : [whole, ...first];
}

/** A wording without icon-font glyphs, a trailing counter, or more words than it needs. */
export function gistOf(text: string): string {
  const [longest = ''] = text.split(/\p{Private_Use}/u).sort((a, b) => b.length - a.length);
  const plain = longest.trim().replace(/(?<=\S)\s*\(\d+\)$/, '');
  return plain.length <= LONGEST_WORDING
    ? plain
    : plain.slice(0, LONGEST_WORDING).replace(/\s+\S*$|[\ud800-\udbff]$/, '');
}

/** The separate texts that an element shows, in order. */
export function textPieces(element: Element, apartFrom?: Element): string[] {
  const holders = [element, ...descendants(element)]
    .slice(0, 200)
    .filter((each) => !apartFrom?.contains(each) && isVisible(each));
  return holders
    .filter((each) => !each.matches('option, textarea, style'))
    .flatMap((each) => [...each.childNodes].filter((node) => node instanceof Text))
    .map((node) => squeeze(node.data))
    .filter((text) => /[\p{L}\p{N}]/u.test(text));
}

export function tellingRole(element: Element): string | undefined {
  return TELLS_NOTHING.includes(roleOf(element)) ? undefined : roleOf(element);
}

/** What its markup says of its purpose, which outlasts a change of style. */
export function* functionalNames(element: Element): Generator<Target> {
  for (const name of ['name', 'href', 'src', 'type', 'contenteditable']) {
    const value = element.getAttribute(name);
    const isLasting =
      name === 'name' ? isWritten(value ?? '', 1) : !/\d|^#?$|^(text|button)$|^(blob|data):/.test(value ?? '');
    if (value && isLasting && value.length < 80)
      yield { css: `${element.localName}[${name}=${JSON.stringify(value)}]` };
  }
  const role = tellingRole(element);
  yield role ? { role } : { css: CSS.escape(element.localName) };
}

/** Ids, classes and an icon inside: for what has nothing better, and only if somebody seems to have written them. */
export function* markupNames(element: Element): Generator<Target> {
  const selectors = (each: Element): string[] => [
    ...[each.getAttribute(settings.testIdAttribute) ?? '']
      .filter((id) => isWritten(id, 1))
      .map((id) => `[${settings.testIdAttribute}="${id}"]`),
    ...[each.id].filter((id) => isWritten(id, 2)).map((id) => `#${id}`),
    ...[...each.classList].filter((name) => isWritten(name, 2)).map((name) => `.${name}`),
  ];
  for (const icon of descendants(element, 'svg, i, img, span').slice(0, 3)) {
    yield* selectors(icon).map((selector) => ({ css: `${CSS.escape(element.localName)}:has(${selector})` }));
  }
  yield* selectors(element).map((css) => ({ css }));
}

/** True for names made of words, such as `icon-bin`; false for `css-1x9k`, `:r1:` and random letters. */
function isWritten(name: string, fewestWords: number): boolean {
  const words = name.split(/[-_]+|(?<=[a-z])(?=[A-Z])/);
  const isWord = (word: string): boolean =>
    /^[A-Z]?[a-z]+$/.test(word) && (word.length <= 3 || !/[^aeiouy]{4}|q[^u]/i.test(word));
  return words.length >= fewestWords && words.every(isWord) && !/^(css|sc|jsx|jss|svelte|ng|emotion)[-_]/.test(name);
}
