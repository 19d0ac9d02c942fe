// A document as data, in the form of `trodden_trace::Document`. Nothing in the page is changed.
import { hasSecretTyped } from '../cover';
import type { Target } from '../model';
import { findAll } from '../query';
import { densityOf, statesOf } from './looks';
import { sheetText } from './sheets';

type SavedNode = string | SavedElement;
type SavedResource = { media_type: string; text: string } | { media_type: string; base64: string };

interface SavedElement {
  tag: string;
  namespace?: string;
  attributes?: [string, string][];
  children?: SavedNode[];
  shadow?: { children: SavedNode[]; sheets: string[] };
  /** Rust fills it in. */
  frame?: object;
  resource?: string;
  value?: string;
  is_chosen?: boolean;
  scroll?: [number, number];
  top_layer?: 'modal' | 'popover';
  states?: string[];
  density?: number;
  is_target?: boolean;
}

interface Saving {
  targets: Set<Element>;
  resources: Record<string, SavedResource>;
  elementsLeft: number;
  isCut: boolean;
}

const HTML_NAMESPACE = 'http://www.w3.org/1999/xhtml';
const MOST_SAVED_ELEMENTS = 30_000;
const DEEPEST_SAVED = 150;
const LARGEST_CANVAS = 4_000_000;
const UNSAVED = ['script', 'noscript', 'template', 'base', 'meta'];

/** Those of the last snapshot, in its order. */
export const savedFrames: Element[] = [];

/** As JSON, since the protocol refuses a value that is nested deeply. */
export function saveDocument(target: Target | null): string | null {
  const targets = new Set(target ? findAll(target) : []);
  const top = document.documentElement as Element | null;
  if (!top) return null;
  const saving: Saving = { targets, resources: {}, elementsLeft: MOST_SAVED_ELEMENTS, isCut: false };
  savedFrames.length = 0;
  const saved = {
    url: location.href,
    base: document.baseURI,
    width: innerWidth,
    height: innerHeight,
    is_quirky: document.compatMode === 'BackCompat',
    is_dark: matchMedia('(prefers-color-scheme: dark)').matches,
    sheets: document.adoptedStyleSheets.map((sheet) => saveSheet(sheetText(sheet), saving)),
    root: { ...saveElement(top, 0, saving), scroll: [scrollX, scrollY] },
  };
  const whole = { document: saved, resources: saving.resources, is_cut: saving.isCut, has_target: targets.size > 0 };
  return JSON.stringify(whole, (_, value: unknown) => (typeof value === 'string' ? value.toWellFormed() : value));
}

function saveChildren(parent: Node, depth: number, saving: Saving): SavedNode[] {
  const saved: SavedNode[] = [];
  for (let child = parent.firstChild; child; child = child.nextSibling) {
    if (child instanceof Text) saved.push(child.data);
    else if (!(child instanceof Element) || isUnsaved(child)) continue;
    else if (depth < DEEPEST_SAVED && saving.elementsLeft-- > 0) saved.push(saveElement(child, depth + 1, saving));
    else saving.isCut = true;
  }
  return saved;
}

function isUnsaved(element: Element): boolean {
  return UNSAVED.includes(element.localName) && !element.matches('meta[name=color-scheme]');
}

function saveElement(element: Element, depth: number, saving: Saving): SavedElement {
  const saved: SavedElement = { tag: element.localName };
  // A form's field may hide these properties.
  const own = <K extends keyof Element>(name: K): Element[K] => Reflect.get(Element.prototype, name, element);
  if (own('namespaceURI') !== HTML_NAMESPACE) saved.namespace = own('namespaceURI') ?? '';
  const attributes = [...own('attributes')].filter(({ name }) => !name.startsWith('on') && name !== 'srcdoc');
  if (attributes.length) saved.attributes = attributes.map(({ name, value }) => [name, value]);
  if (own('scrollLeft') || own('scrollTop')) saved.scroll = [own('scrollLeft'), own('scrollTop')];
  if (saving.targets.has(element)) saved.is_target = true;
  saved.states = statesOf(element, saved.tag);
  if (element instanceof HTMLImageElement) saved.density = densityOf(element);
  if (saved.tag === 'dialog' && element.matches(':modal')) saved.top_layer = 'modal';
  else if (element.hasAttribute('popover') && element.matches(':popover-open')) saved.top_layer = 'popover';
  saveField(element, saved);
  saved.resource = saveResource(element, saving);
  if (element instanceof HTMLIFrameElement || saved.tag === 'frame') {
    savedFrames.push(element);
    saved.frame = {};
  } else if (saved.tag !== 'style' && saved.tag !== 'textarea') {
    if (element.shadowRoot) {
      const sheets = element.shadowRoot.adoptedStyleSheets.map((sheet) => saveSheet(sheetText(sheet), saving));
      saved.shadow = { children: saveChildren(element.shadowRoot, depth, saving), sheets };
    }
    saved.children = saveChildren(element, depth, saving);
  }
  return saved;
}

function saveField(element: Element, saved: SavedElement): void {
  if (element instanceof HTMLOptionElement) saved.is_chosen = element.selected;
  if (!(element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement)) return;
  if (element instanceof HTMLInputElement && ['checkbox', 'radio'].includes(element.type)) {
    saved.is_chosen = element.checked;
  } else if (element.type === 'password' || hasSecretTyped(element)) {
    saved.value = '•'.repeat(element.value.length);
    // Some frameworks copy the value there.
    saved.attributes = saved.attributes?.filter(([name]) => name !== 'value');
  } else if (element.type !== 'file') saved.value = element.value;
}

function saveResource(element: Element, saving: Saving): string | undefined {
  if (element instanceof HTMLImageElement) {
    return element.currentSrc.startsWith('data:') ? undefined : element.currentSrc.split('#')[0] || undefined;
  } else if (element instanceof HTMLLinkElement) {
    return element.sheet && !element.sheet.disabled ? element.href.split('#')[0] : undefined;
  } else if (element instanceof HTMLStyleElement || element instanceof SVGStyleElement) {
    const { sheet } = element;
    return sheet && !sheet.disabled ? saveSheet(sheetText(sheet, element.textContent), saving) : undefined;
  } else if (!(element instanceof HTMLCanvasElement) || element.width * element.height > LARGEST_CANVAS) {
    return undefined;
  }
  try {
    const base64 = element.toDataURL().split(',')[1] ?? '';
    return addResource(base64, { media_type: 'image/png', base64 }, saving);
  } catch {
    // It has drawn another site's picture.
    return undefined;
  }
}

function saveSheet(text: string, saving: Saving): string {
  return addResource(text, { media_type: 'text/css', text }, saving);
}

/** Under a key that its content gives, so that all snapshots share it. */
function addResource(content: string, resource: SavedResource, saving: Saving): string {
  let hash = 0x811c9dc5;
  for (let at = 0; at < content.length; at++) hash = Math.imul(hash ^ content.charCodeAt(at), 0x01000193);
  const key = `inline:${content.length}-${(hash >>> 0).toString(36)}`;
  saving.resources[key] = resource;
  return key;
}
