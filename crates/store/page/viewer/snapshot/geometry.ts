// Where things are in a snapshot, through its frames and shadow roots.

export function frameAround(element: Element, top: Document): Element | undefined {
  return element.ownerDocument === top ? undefined : (element.ownerDocument.defaultView?.frameElement ?? undefined);
}

export function documentIn(element: Element): Document | undefined {
  return /^i?frame$/.test(element.localName)
    ? ((element as HTMLIFrameElement).contentDocument ?? undefined)
    : undefined;
}

/** The element that it is drawn in, within its own document. */
export function enclosing(element: Element): Element | undefined {
  return element.parentElement ?? (element.parentNode as ShadowRoot | null)?.host;
}

/** In the viewport of `top`. */
export function boxOf(element: Element, top: Document): DOMRect {
  let box = element.getBoundingClientRect();
  for (let frame = frameAround(element, top); frame; frame = frameAround(frame, top)) {
    const { x, y, scale } = viewportOf(frame);
    box = new DOMRect(x + box.x * scale, y + box.y * scale, box.width * scale, box.height * scale);
  }
  return box;
}

export function elementUnder(root: Document | ShadowRoot, x: number, y: number): Element | undefined {
  const hit = root.elementFromPoint(x, y) ?? undefined;
  if (!hit || hit.getRootNode() !== root) return hit;
  const inner = documentIn(hit);
  if (!inner) return (hit.shadowRoot && elementUnder(hit.shadowRoot, x, y)) ?? hit;
  const origin = viewportOf(hit);
  return elementUnder(inner, (x - origin.x) / origin.scale, (y - origin.y) / origin.scale) ?? hit;
}

/** Scrolls the nearest thing around `start` that can go that way, as the wheel would. False if nothing can. */
export function scrollAround(start: Element | undefined, left: number, top: number): boolean {
  const view = start?.ownerDocument.defaultView;
  if (!start || !view) return false;
  const moves = (element: Element | null): boolean => {
    const [x, y] = [element?.scrollLeft, element?.scrollTop];
    element?.scrollBy({ left, top, behavior: 'instant' });
    return x !== element?.scrollLeft || y !== element?.scrollTop;
  };
  for (let at: Element | undefined = start; at; at = at.assignedSlot ?? enclosing(at)) {
    if (/auto|scroll/.test(view.getComputedStyle(at).overflow) && moves(at)) return true;
  }
  if (moves(start.ownerDocument.scrollingElement)) return true;
  const frame = view.frameElement ?? undefined;
  return frame?.ownerDocument !== document && scrollAround(frame, left, top);
}

/** Brings it into the snapshot's view. `scrollIntoView` alone would move the page around the viewer too. */
export function bringIntoView(element: Element, top: Document): void {
  const { x, y, width, height } = boxOf(element, top);
  const { innerWidth, innerHeight } = top.defaultView ?? window;
  const beyond = (from: number, length: number, room: number): number =>
    from + length < 0 || from > room ? from - room / 3 : 0;
  const [left, down] = [beyond(x, width, innerWidth), beyond(y, height, innerHeight)];
  if (left || down) scrollAround(enclosing(element), left, down);
}

function viewportOf(frame: Element): { x: number; y: number; scale: number } {
  const box = frame.getBoundingClientRect();
  const { paddingLeft, paddingTop } = getComputedStyle(frame);
  const scale = box.width / (frame as HTMLElement).offsetWidth || 1;
  const [left, top] = [frame.clientLeft + parseFloat(paddingLeft), frame.clientTop + parseFloat(paddingTop)];
  return { x: box.x + left * scale, y: box.y + top * scale, scale };
}
