// The page's visible elements and texts in reading order, from one walk. Asking each element for its text is too slow.
import { shorten, squeeze } from '../text';

/** An element that is drawn. Its texts are those from `first` up to `end`. */
export interface Part {
  element: Element;
  parent: Part | undefined;
  children: Part[];
  first: number;
  end: number;
  hasOwnText: boolean;
}

export interface Outline {
  parts: Part[];
  texts: string[];
  /** Which of the texts are on buttons, and so say what can be done and not what it is done to. */
  onButtons: Set<number>;
}

const UNREAD = new Set(['script', 'style', 'noscript', 'template', 'head']);
const OPAQUE = new Set(['svg', 'select', 'textarea', 'iframe', 'canvas', 'video']);
const HAS_WORDS = /[\p{L}\p{N}]/u;

export function outlinePage(): Outline {
  const outline: Outline = { parts: [], texts: [], onButtons: new Set() };
  addPart(document.documentElement, undefined, outline);
  return outline;
}

function addPart(element: Element, parent: Part | undefined, outline: Outline): void {
  if (UNREAD.has(element.localName)) return;
  if (!element.checkVisibility() && getComputedStyle(element).display !== 'contents') return;
  const { parts, texts } = outline;
  const part: Part = { element, parent, children: [], first: texts.length, end: 0, hasOwnText: false };
  parts.push(part);
  parent?.children.push(part);
  const add = (node: Node): void => {
    if (node instanceof Element) addPart(node, part, outline);
    else if (node instanceof Text && HAS_WORDS.test(node.data)) {
      texts.push(shorten(squeeze(node.data), 60));
      part.hasOwnText = true;
    }
  };
  const slotted = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
  if (slotted.length) slotted.forEach(add);
  else if (!OPAQUE.has(element.localName)) {
    for (let child = (element.shadowRoot ?? element).firstChild; child; child = child.nextSibling) add(child);
  }
  part.end = texts.length;
  if (element.localName === 'button' && part.end - part.first === 1) outline.onButtons.add(part.first);
}

export function* partsAround(part: Part): Generator<Part> {
  for (let at = part.parent; at; at = at.parent) yield at;
}

/** The first few parts inside one, from the outside in. */
export function partsInside(part: Part, most: number): Part[] {
  const found = part.children.slice(0, most);
  for (const each of found) found.push(...each.children.slice(0, most - found.length));
  return found;
}
