// Where secrets are in each frame that the document draws. This only looks: the covers are painted on the video later.
import { rangesMatching, secretPattern, showsBeyondHighlights, uncover } from '../cover';
import { descendants, hasArea, isField, MAY_HOST } from '../dom';

declare const trodden: { secretFields: WeakSet<EventTarget> };

/** Left, top, right and bottom. */
type Edges = [number, number, number, number];

/** What has been drawn since the last one. */
interface Sighting {
  /** Nothing is known of the time before this call. */
  is_first: boolean;
  /** In the window's own pixels, each around all the places that one secret has had. */
  covers: Edges[];
  /** The same for the document's frames, each with its index in `window`. */
  frames: [number, Edges][];
  /** The index in `top` of the frame that this document is in. */
  place: number;
  /** Text that no earlier sighting had. */
  text: string;
}

const EVERY_CHANGE: MutationObserverInit = { subtree: true, childList: true, attributes: true, characterData: true };
const FRAMES = 'iframe, frame, object, embed';
/** The camera has turned to another tab, or has stopped. */
const FORGOTTEN_MILLIS = 5000;

class Lookout {
  asked = performance.now();
  private secrets = '';
  private pattern = secretPattern([]);
  private isStale = true;
  /** Between the last look before a paint, and that paint. */
  private isAboutToPaint = false;
  private roots: (Document | ShadowRoot)[] = [];
  private fields: Element[] = [];
  private values = '';
  private showing: (Element | Range)[] = [];
  /** With a secret in an attribute, which a style may show at any time. */
  private bearers: Element[] = [];
  private frames: Element[] = [];
  private knownFrames: Element[] = [];
  private places = new Map<Node, Edges[]>();
  private framePlaces = new Map<Element, Edges>();
  private readonly seenTexts = new Set<string>();
  private text = '';
  private readonly changes = new MutationObserver(() => {
    this.isStale = true;
    if (this.isAboutToPaint) this.look();
  });
  /** Its callback comes after those for animation frames, and after layout. */
  private readonly beforePaint = new ResizeObserver(() => {
    this.look();
    this.isAboutToPaint = true;
    setTimeout(() => (this.isAboutToPaint = false));
  });

  watch(): void {
    this.beforePaint.disconnect();
    if (this !== lookout || performance.now() - this.asked > FORGOTTEN_MILLIS) {
      if (this === lookout) lookout = undefined;
      return this.changes.disconnect();
    }
    // An element without a size is not reported.
    const root = document.documentElement as Element | null;
    if (root?.getBoundingClientRect().width) this.beforePaint.observe(root);
    else this.look();
    requestAnimationFrame(() => this.watch());
  }

  report(secrets: string[], isFirst: boolean): Sighting {
    this.asked = performance.now();
    // In a sandbox that allows no scripts, the observers are not called.
    this.isStale ||= matchMedia('(scripting: none)').matches;
    if (JSON.stringify(secrets) !== this.secrets) {
      [this.secrets, this.pattern, this.isStale] = [JSON.stringify(secrets), secretPattern(secrets), true];
    }
    this.look();
    const sighting: Sighting = {
      is_first: isFirst,
      covers: [...this.places.values()].flat(),
      frames: [],
      place: placeInTop(),
      text: this.text.toWellFormed(),
    };
    for (const [frame, edges] of this.framePlaces) {
      // Nobody has looked into one that has only just come, or has gone again.
      if (!isFirst && !(this.knownFrames.includes(frame) && frame.isConnected)) sighting.covers.push(edges);
      else sighting.frames.push([indexAmongFrames((frame as HTMLIFrameElement).contentWindow, window), edges]);
    }
    [this.places, this.framePlaces, this.knownFrames, this.text] = [new Map(), new Map(), this.frames, ''];
    this.look();
    return sighting;
  }

  private look(): void {
    // No observer is told of a new shadow root, or of a field's value.
    const roots = rootsFrom(document);
    const hasChanged = this.changes.takeRecords().length > 0 || roots.length !== this.roots.length;
    if (this.isStale || hasChanged || this.fields.map(shownIn).join('\n') !== this.values) this.search(roots);

    const counts = new Map<Node, number>();
    const note = (node: Node, edges: Edges): void => {
      const [all, index] = [this.places.get(node) ?? [], counts.get(node) ?? 0];
      all[index] = around(edges, all[index]);
      this.places.set(node, all);
      counts.set(node, index + 1);
    };
    for (const part of this.showing) {
      const node = part instanceof Range ? part.startContainer : part;
      for (const box of [...part.getClientRects()].filter(hasArea)) note(node, inWindow(box));
    }
    // What a style sheet shows may lie anywhere, and has no box that could be asked for.
    if (this.bearers.some((element) => showsBeyondHighlights(element, this.pattern)))
      note(document, inWindow(new DOMRect(0, 0, innerWidth, innerHeight)));
    for (const frame of this.frames) {
      const box = frame.getBoundingClientRect();
      if (hasArea(box)) this.framePlaces.set(frame, around(inWindow(box), this.framePlaces.get(frame)));
    }
  }

  private search(roots: (Document | ShadowRoot)[]): void {
    const elements = descendants(document);
    const holds = (text: string): boolean => text.search(this.pattern) >= 0;
    const wasTypedInto = (element: Element): boolean =>
      trodden.secretFields.has(element) && !!(isField(element) ? element.value : element.textContent);
    this.fields = elements.filter(isField);
    this.values = this.fields.map(shownIn).join('\n');
    this.frames = elements.filter((element) => element.matches(FRAMES));
    this.bearers = elements.filter(
      (element) =>
        !(element instanceof SVGTextElement) &&
        element.getAttributeNames().some((name) => holds(element.getAttribute(name) ?? '')),
    );
    this.showing = [
      ...elements.filter(wasTypedInto),
      ...this.fields.filter((field) => holds(shownIn(field))),
      ...roots.flatMap((root) => rangesMatching(root, this.pattern)),
    ];
    // It lets go of the elements that the search has noted.
    uncover();
    for (const text of [...roots.flatMap(textsIn), ...this.fields.map(shownIn)]) {
      if (!this.seenTexts.has(text)) this.text += text;
      this.seenTexts.add(text);
    }
    for (const root of roots) this.changes.observe(root, EVERY_CHANGE);
    [this.roots, this.isStale] = [roots, false];
  }
}

let lookout: Lookout | undefined;

function rootsFrom(root: Document | ShadowRoot): (Document | ShadowRoot)[] {
  const inner = [...root.querySelectorAll(MAY_HOST)].map((host) => host.shadowRoot).filter((each) => each !== null);
  return [root, ...inner.flatMap(rootsFrom)];
}

function shownIn(field: Element): string {
  const { value, placeholder } = field as HTMLInputElement;
  return field instanceof HTMLSelectElement ? field.textContent : `${value} ${placeholder}`;
}

function textsIn(root: Node): string[] {
  const [texts, walker] = [[] as string[], document.createTreeWalker(root, NodeFilter.SHOW_TEXT)];
  for (let node = walker.nextNode(); node; node = walker.nextNode())
    if (!node.parentElement?.matches('script, style')) texts.push(node.nodeValue ?? '');
  return texts;
}

/** A phone shrinks a page that is too wide for it. */
function inWindow({ left, top, right, bottom }: DOMRect): Edges {
  const { offsetLeft: x, offsetTop: y, scale } = visualViewport ?? { offsetLeft: 0, offsetTop: 0, scale: 1 };
  return [(left - x) * scale, (top - y) * scale, (right - x) * scale, (bottom - y) * scale];
}

function around(one: Edges, other = one): Edges {
  return one.map((edge, side) => (side < 2 ? Math.min : Math.max)(edge, other[side] ?? edge)) as Edges;
}

/** -1 for a frame in a shadow root, which its window does not list. */
function indexAmongFrames(inner: Window | null, outer: Window): number {
  for (let index = 0; index < outer.length; index++) if (outer[index] === inner) return index;
  return -1;
}

function placeInTop(): number {
  let outermost: Window = window;
  while (outermost.parent !== outermost.parent.parent) outermost = outermost.parent;
  return indexAmongFrames(outermost, outermost.parent);
}

/** `beginsAnew` is for a caller that has missed the last answer. */
function sight(secrets: string[], beginsAnew: boolean): Sighting {
  if (lookout && !beginsAnew) return lookout.report(secrets, false);
  const created = (lookout = new Lookout());
  requestAnimationFrame(() => created.watch());
  return created.report(secrets, true);
}

Object.assign(globalThis, { troddenSighting: { sight } });
