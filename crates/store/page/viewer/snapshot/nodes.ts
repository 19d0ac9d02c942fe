// Makes one document's nodes from a snapshot of them.
import type { SavedDocument, SavedElement, SavedNode } from '../model';
import { copyAttributes } from './attributes';
import type { Resources } from './resources';
import { spriteSymbols } from './sprites';
import { STATE_ATTRIBUTE } from './styles';

const XHTML = 'http://www.w3.org/1999/xhtml';
/** These act on the document, or could give an attribute a value that nobody has looked at. */
const ACTING = /^(script|noscript|meta|base|fencedframe|portal|set|animate.*|discard)$/i;
/** The page was shown without scroll bars. A canvas draws nothing where no script may run, so it is given its picture. */
const FIRST_SHEET = `:not(textarea) { scrollbar-width: none !important }
  @layer { canvas { display: inline-block } }`;

export function holdsTarget(node: SavedNode): boolean {
  if (typeof node === 'string') return false;
  const inside = [node.children, node.shadow?.children, node.frame && [node.frame.root]];
  return !!node.is_target || inside.some((nodes) => nodes?.some(holdsTarget));
}

/** Must make the frame safe before it returns, and see to what it shows. */
type FrameOpener = (frame: HTMLIFrameElement, shown: SavedDocument | undefined) => void;

export class TreeBuilder {
  readonly targets: Element[] = [];
  readonly #document: Document;
  readonly #saved: SavedDocument;
  readonly #resources: Resources;
  readonly #openFrame: FrameOpener;
  /** The elements that have a state which only one in a document can be given. */
  readonly #unsettled: [Element, SavedElement][] = [];
  readonly #roots: (Document | ShadowRoot)[] = [];
  readonly #pictures: HTMLImageElement[] = [];
  /** A design system has the same sheet in each of its shadow roots. */
  readonly #parsed = new Map<string, CSSStyleSheet>();

  constructor(empty: Document, saved: SavedDocument, resources: Resources, openFrame: FrameOpener) {
    this.#document = empty;
    this.#saved = saved;
    this.#resources = resources;
    this.#openFrame = openFrame;
  }

  build(): void {
    const sheets: string[] = [];
    const root = this.#element(this.#saved.root, sheets);
    this.#adopt(this.#document, sheets, this.#saved.sheets);
    if (root) this.#document.documentElement.replaceWith(root);
  }

  /** Opens the dialogs and popovers. */
  raise(): void {
    for (const [element, { top_layer }] of this.#unsettled) {
      try {
        if (top_layer === 'popover') (element as HTMLElement).showPopover();
        if (top_layer !== 'modal') continue;
        element.removeAttribute('open');
        (element as HTMLDialogElement).showModal();
      } catch {
        // It is no dialog or popover, and so stays where it is.
      }
    }
  }

  /** Ends the animations that have begun anew, and scrolls. */
  settle(): void {
    for (const animation of this.#roots.flatMap((root) => root.getAnimations())) {
      const end = animation.effect?.getComputedTiming().endTime;
      if (typeof end === 'number' && Number.isFinite(end)) animation.finish();
      if (end !== Infinity) continue;
      // Many a spinner is nothing at its start.
      animation.pause();
      animation.currentTime = Number(animation.effect?.getComputedTiming().duration) / 2;
    }
    for (const [element, { scroll }] of this.#unsettled) {
      const scroller = element === this.#document.documentElement ? this.#document.defaultView : element;
      if (scroll) scroller?.scrollTo({ left: scroll[0], top: scroll[1], behavior: 'instant' });
    }
  }

  loaded(): Promise<unknown> {
    return Promise.allSettled([this.#document.fonts.ready, ...this.#pictures.map((picture) => picture.decode())]);
  }

  /** The sheets that are met on the way are added to `sheets`, as texts. */
  #append(parent: Node, nodes: SavedNode[] = [], sheets: string[]): void {
    for (const node of nodes) {
      const made = typeof node === 'string' ? this.#document.createTextNode(node) : this.#element(node, sheets);
      // A form's field may hide any method of the form.
      if (made) Node.prototype.appendChild.call(parent, made);
    }
  }

  #element(saved: SavedElement, sheets: string[]): Element | undefined {
    const element = this.#create(saved);
    const name = element.localName;
    if (name === 'meta') sheets.push(colourSchemeOf(saved));
    if (ACTING.test(name)) return undefined;
    if (name === 'style' || name === 'link') {
      const media = saved.attributes?.find(([key]) => key === 'media')?.[1];
      sheets.push(...this.#resources.sheet(saved.resource, this.#saved.base, media));
      // An empty one keeps its place among its siblings.
      return this.#document.createElement('link');
    }
    const isHtml = element.namespaceURI === XHTML;
    if (isHtml && /^i?frame$/.test(name)) this.#openFrame(element as HTMLIFrameElement, saved.frame);
    copyAttributes(element, saved, this.#resources, this.#saved.base);
    if (saved.states) element.setAttribute(STATE_ATTRIBUTE, saved.states.join(' '));
    if (saved.shadow) this.#attachShadow(element, saved.shadow);
    if (name === 'use') this.#append(element, spriteSymbols(element, saved, this.#resources, this.#saved.base), sheets);
    this.#append(element, saved.children, sheets);
    if (isHtml) restoreField(element, name, saved);
    if (isHtml && name === 'img') this.#pictures.push(element as HTMLImageElement);
    if (saved.is_target) this.targets.push(element);
    if (saved.scroll || saved.top_layer) this.#unsettled.push([element, saved]);
    return element;
  }

  #create({ tag, namespace = XHTML }: SavedElement): Element {
    try {
      return namespace === XHTML ? this.#document.createElement(tag) : this.#document.createElementNS(namespace, tag);
    } catch {
      // The parser takes names that `createElement` does not.
      return this.#document.createElement('span');
    }
  }

  #attachShadow(host: Element, saved: NonNullable<SavedElement['shadow']>): void {
    const [root, sheets] = [host.attachShadow({ mode: 'open' }), [] as string[]];
    this.#append(root, saved.children, sheets);
    this.#adopt(root, sheets, saved.sheets);
  }

  /** Sheets are constructed, so the page around the frame need not allow inline styles. */
  #adopt(root: Document | ShadowRoot, texts: string[], adopted: string[] = []): void {
    const { CSSStyleSheet: Sheet } = this.#document.defaultView as typeof window;
    const all = [FIRST_SHEET, ...texts, ...adopted.flatMap((key) => this.#resources.sheet(key, this.#saved.base))];
    root.adoptedStyleSheets = all.map((text) => {
      const sheet = this.#parsed.get(text) ?? new Sheet();
      if (!this.#parsed.has(text)) sheet.replaceSync(text);
      this.#parsed.set(text, sheet);
      return sheet;
    });
    this.#roots.push(root);
  }
}

/** The only `meta` that a snapshot has, as a sheet. */
function colourSchemeOf({ attributes }: SavedElement): string {
  const schemes = new Map(attributes).get('content')?.match(/\b(light|dark|only)\b/g);
  return schemes ? `@layer { :root { color-scheme: ${schemes.join(' ')} } }` : '';
}

function restoreField(element: Element, name: string, { value, is_chosen, states }: SavedElement): void {
  const field = element as HTMLInputElement;
  // The value of any other input is its attribute, and that of a file's cannot be set.
  const isTyped = name === 'input' && !/^(file|checkbox|radio|hidden|submit|reset|button|image)$/.test(field.type);
  if (value !== undefined && (isTyped || name === 'textarea')) field.value = value;
  if (is_chosen !== undefined && name === 'input') field.checked = is_chosen;
  if (is_chosen !== undefined && name === 'option') (element as HTMLOptionElement).selected = is_chosen;
  if (name === 'input' && states?.includes('indeterminate')) field.indeterminate = true;
}
