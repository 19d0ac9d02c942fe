// Covering secrets and masked elements while a picture is taken. No node is added or changed, so the app's own
// observers and its content security policy see nothing.
import { descendants, isField, isFirefox, parentOf, unwrapped } from './dom';
import { squeeze } from './text';

const COVER_COLOUR = '#444';
const COVERED_TEXT = 'trodden-covered';

let undoCovers: (() => void)[] = [];

/** The elements that are covered whole, and those with some of their own text covered. */
export const coveredParts = { elements: new Set<Element>(), texts: new Set<Element>() };

export function onUncover(undo: () => void): void {
  undoCovers.push(undo);
}

/** Fields that a secret was typed into. One code may be spread over several, so their values cannot be searched for. */
export const secretFields = new WeakSet<EventTarget>();

function noteSecretField(event: Event): void {
  secretFields.add(event.composedPath()[0] ?? window);
}

export function hasSecretTyped(field: Element): boolean {
  return secretFields.has(field);
}

export function noteTyping(isSecret: boolean): void {
  if (isSecret) addEventListener('input', noteSecretField, true);
  else removeEventListener('input', noteSecretField, true);
}

export function coverElement(element: Element): void {
  const look = { filter: 'contrast(0) brightness(0.53)', backgroundColor: COVER_COLOUR, color: 'transparent' };
  coverWith(element, element instanceof SVGTextElement ? { fill: 'transparent', stroke: 'transparent' } : look);
  coveredParts.elements.add(element);
}

export function coverWith(element: Element, frame: Keyframe): void {
  const animation = element.animate([frame, frame], { duration: 0, fill: 'both' });
  undoCovers.push(() => animation.cancel());
}

/** Gives what it has covered. */
export function coverSecrets(secrets: string[]): (Element | Range)[] {
  const elements = descendants(document);
  const pattern = secretPattern(secrets);
  const whole = elements.filter((element) => showsBeyondHighlights(element, pattern));
  for (const field of elements.filter(isField)) {
    const shown = field instanceof HTMLSelectElement ? field.textContent : `${field.value} ${field.placeholder}`;
    const wasTypedInto = field.value && secretFields.has(field) && !coveredParts.elements.has(field);
    if (wasTypedInto || shown.search(pattern) >= 0) whole.push(field);
  }
  const roots = [document, ...elements.map((element) => element.shadowRoot).filter((root) => root !== null)];
  const ranges = roots.flatMap((root) => rangesMatching(root, pattern));
  // Firefox draws no highlight in a shadow tree.
  for (const { commonAncestorContainer: node } of isFirefox() ? ranges : []) {
    const holder = node instanceof ShadowRoot ? node.host : node instanceof Element ? node : parentOf(node);
    if (holder && node.getRootNode() !== document) whole.push(holder);
  }
  whole.forEach(coverElement);
  if (!ranges.length) return whole;
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(
    `::highlight(${COVERED_TEXT}) { color: ${COVER_COLOUR}; background: ${COVER_COLOUR}; text-shadow: none }`,
  );
  CSS.highlights.set(COVERED_TEXT, new Highlight(...unwrapped(CSS.highlights.get(COVERED_TEXT) ?? []), ...ranges));
  for (const root of roots) root.adoptedStyleSheets = [...root.adoptedStyleSheets, sheet];
  undoCovers.push(() => {
    CSS.highlights.delete(COVERED_TEXT);
    for (const root of roots) root.adoptedStyleSheets = root.adoptedStyleSheets.filter((each) => each !== sheet);
  });
  return [...whole, ...ranges];
}

export function secretPattern(secrets: string[]): RegExp {
  const needles = secrets.flatMap((secret) => [[...squeeze(secret)].map(spellings).join(''), ...disguises(secret)]);
  return new RegExp(needles.filter(Boolean).join('|') || '(?!)', 'giu');
}

/** Patterns for the secret as an input mask regroups it, and in base64. Rust's `Masker` goes by the same lengths. */
function disguises(secret: string): string[] {
  const [own, bytes] = [secret.match(/[a-z\d]/gi) ?? [], String.fromCharCode(...bytesOf(secret))];
  const inBase64 = (offset: number): string =>
    btoa('\0'.repeat(offset) + bytes)
      .slice(Math.ceil((offset * 8) / 6), Math.floor(((offset + bytes.length) * 8) / 6))
      .replace(/[+/]/g, '[-+_/]');
  const regrouped = own.length >= (/\d/.test(secret) ? 6 : 12) ? [own.join('[^a-z\\d]{0,3}')] : [];
  return [...regrouped, ...(bytes.length >= 6 ? [0, 1, 2].map(inBase64) : [])];
}

/** A pattern for a character as it is, and as an address, JSON or HTML escapes it. */
function spellings(char: string): string {
  if (/[a-z\d]/i.test(char)) return char;
  if (char === ' ') return String.raw`(?:\s|\+|%20|%0a|\\n)+`;
  const percent = bytesOf(char)
    .map((byte) => `%${byte.toString(16)}`)
    .join('');
  return String.raw`(?:&#?\w+;|${percent}|(?:\\u[\da-f]{4}){${char.length}}|\\?\u{${char.codePointAt(0)?.toString(16)}})`;
}

/** Highlights do not hide the text of a drawing, or an attribute that a style sheet shows. */
export function showsBeyondHighlights(element: Element, pattern: RegExp): boolean {
  const holds = (text: string | null): boolean => !!text && text.search(pattern) >= 0;
  if (element instanceof SVGTextElement) return holds(element.textContent);
  // Firefox leaves `attr()` as it is written.
  const shows = (content: string): boolean => holds(content) || content.includes('attr(');
  return (
    element.getAttributeNames().some((name) => holds(element.getAttribute(name))) &&
    ['::before', '::after'].some((pseudo) => shows(getComputedStyle(element, pseudo).content))
  );
}

/** A match may run over several text nodes. */
export function rangesMatching(root: Node, pattern: RegExp): Range[] {
  const pieces: { node: Node; start: number }[] = [];
  let text = '';
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    pieces.push({ node, start: text.length });
    text += node.nodeValue ?? '';
  }
  return [...text.matchAll(pattern)].map((match) => {
    const end = match.index + match[0].length;
    const first = pieces.findLast(({ start }) => start <= match.index);
    const last = pieces.findLast(({ start }) => start < end);
    const range = document.createRange();
    if (first) range.setStart(first.node, match.index - first.start);
    if (last) range.setEnd(last.node, end - last.start);
    for (const { node } of first && last ? pieces.slice(pieces.indexOf(first), pieces.indexOf(last) + 1) : []) {
      const parent = parentOf(node);
      if (parent) coveredParts.texts.add(parent);
    }
    return range;
  });
}

export function uncover(): void {
  for (const undo of undoCovers.reverse()) undo();
  undoCovers = [];
  coveredParts.elements.clear();
  coveredParts.texts.clear();
}

function bytesOf(text: string): number[] {
  return [...unwrapped(new TextEncoder().encode(text))];
}
