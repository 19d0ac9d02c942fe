// Walking and measuring the document, through open shadow roots.

export type Scope = Document | Element;

export function parentOf(node: Node): Element | null {
  return node.parentNode instanceof ShadowRoot ? node.parentNode.host : node.parentElement;
}

/** The element and what encloses it as it is drawn, so that slotted content lies inside its slot. */
export function* ancestry(element: Element): Generator<Element> {
  for (let at: Element | null = element; at; at = at.assignedSlot ?? parentOf(at)) yield at;
}

/** A form's `children` is its field of that name, if it has one. */
export function childrenOf(parent: Node): Element[] {
  return [...parent.childNodes].filter((child) => child instanceof Element);
}

export function closestAcross(element: Element, selector: string): Element | undefined {
  return ancestry(element).find((each) => each.matches(selector));
}

export function encloses(outer: Element, inner: Element): boolean {
  return ancestry(inner).some((each) => each === outer);
}

export function rootOf(element: Element): Document | ShadowRoot {
  const root = element.getRootNode();
  return root instanceof ShadowRoot ? root : document;
}

/** Leaves out common elements that cannot have a shadow root. Merely to touch one costs more than the whole search. */
export const MAY_HOST =
  ':not(a, td, th, tr, li, option, input, label, path, svg, g, use, img, br, i, b, button, ul, script, link, meta, select, ' +
  'textarea, form, fieldset, table, thead, tbody, caption, details, summary, strong, head, title, style, symbol)';

/** The matches of a native selector below `scope`: those of each tree in order, then those of its shadow trees. */
export function descendants(scope: Scope | ShadowRoot, selector = '*', found: Element[] = []): Element[] {
  for (const element of scope.querySelectorAll(selector)) found.push(element);
  if (scope instanceof Element && scope.shadowRoot) descendants(scope.shadowRoot, selector, found);
  for (const host of scope.querySelectorAll(MAY_HOST))
    if (host.shadowRoot) descendants(host.shadowRoot, selector, found);
  return found;
}

/** The elements that an attribute such as aria-labelledby names. */
export function referenced(element: Element, attribute: string): Element[] {
  const ids = element.getAttribute(attribute)?.split(/\s+/) ?? [];
  return ids.map((id) => rootOf(element).getElementById(id)).filter((each) => each !== null);
}

export function labelsOf(element: Element): HTMLLabelElement[] {
  // The browser walks the whole tree for each element that is asked, and only these two can have a label.
  if (!element.id && !element.closest('label')) return [];
  const labels = 'labels' in element ? element.labels : null;
  return labels instanceof NodeList ? [...(labels as NodeListOf<HTMLLabelElement>)] : [];
}

export function focusedElement(): Element | null {
  let active = document.activeElement;
  while (active?.shadowRoot?.activeElement) active = active.shadowRoot.activeElement;
  return active;
}

export function isField(element: Element): element is HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement {
  return element.matches('input, textarea, select');
}

export function isRichText(element: Element): element is HTMLElement {
  return element instanceof HTMLElement && element.isContentEditable;
}

/** The control that acts for an element: the button around it, or the field of the label around it. */
export function controlOf(element: Element): Element {
  if (isField(element) || isRichText(element)) return element;
  const control = element.closest('button, [role=button], [role=checkbox], [role=radio], [role=switch]');
  if (control) return control;
  return element.matches('a, [role=link]') ? element : (element.closest('label')?.control ?? element);
}

export function contentsOf(node: Node): Range {
  const range = document.createRange();
  range.selectNodeContents(node);
  return range;
}

export function hasArea(box: DOMRect): boolean {
  return box.width > 0 && box.height > 0;
}

/** Visible as Playwright has it: drawn, with an area. Opacity and covering do not count. */
export function isVisible(element: Element): boolean {
  if (getComputedStyle(element).display === 'contents') {
    const children = element instanceof HTMLSlotElement ? element.assignedNodes({ flatten: true }) : element.childNodes;
    return [...children].some((child) =>
      child instanceof Element ? isVisible(child) : hasArea(contentsOf(child).getBoundingClientRect()),
    );
  }
  return element.checkVisibility({ visibilityProperty: true }) && hasArea(element.getBoundingClientRect());
}

/** What the pointer would meet at a point of the viewport. */
export function elementAt(x: number, y: number): Element | null {
  let hit = document.elementFromPoint(x, y);
  while (hit?.shadowRoot) {
    const inner = hit.shadowRoot.elementFromPoint(x, y);
    if (!inner || inner === hit) break;
    hit = inner;
  }
  return hit;
}

/** Remembers what `compute` gives for each element, until `forgetComputed` says that the page may have changed. */
export function computed<T>(compute: (element: Element) => T): (element: Element) => T {
  const known = new Map<Element, T>();
  computedCaches.push(known);
  return (element) => {
    if (!known.has(element)) known.set(element, compute(element));
    return known.get(element) as T;
  };
}

const computedCaches: Map<Element, unknown>[] = [];

export function forgetComputed(): void {
  for (const cache of computedCaches) cache.clear();
}

/** True for the browser's own events, and for those that stand in for them in Firefox. */
export function isReal(event: Event): boolean {
  return event.isTrusted || 'isTroddens' in event;
}

/** Firefox shows our world the page's objects through a wrapper, which gives no bytes of an array, and no iterator of a query or a set. */
export function unwrapped<T>(value: T): T {
  return (value as { wrappedJSObject?: T } | null)?.wrappedJSObject ?? value;
}

export function isFirefox(): boolean {
  return unwrapped(document) !== document;
}
