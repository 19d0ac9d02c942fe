// Scrolling that a flow asks for.
import { descendants, isVisible } from './dom';
import { Blocked, type Box, type Point } from './model';
import { drawn } from './waiting';

export type ScrollTo = 'top' | 'bottom' | 'left' | 'right' | Point;

/** Without `to`, brings the element into view. */
export async function scrollElement(element: Element, to: ScrollTo | null): Promise<void> {
  const isPage = element === document.documentElement;
  if (!isPage && !isVisible(element)) throw new Blocked({ kind: 'hidden' });
  const scroller = isPage ? (document.scrollingElement ?? element) : element;
  const edges = {
    top: { top: 0 },
    bottom: { top: scroller.scrollHeight },
    left: { left: 0 },
    right: { left: scroller.scrollWidth },
  };
  if (to)
    scroller.scrollTo({ ...(typeof to === 'string' ? edges[to] : { left: to.x, top: to.y }), behavior: 'instant' });
  else element.scrollIntoView({ block: 'nearest', inline: 'nearest', behavior: 'instant' });
  await drawn();
}

export function boxInViewport(element: Element): Box {
  const { x, y, width, height } = element.getBoundingClientRect();
  return { x, y, width, height };
}

/** The viewport's place in the document, and the document's size. */
export function pageGeometry(): { viewport: Box; width: number; height: number } {
  const { scrollWidth, scrollHeight } = document.documentElement;
  return {
    viewport: { x: scrollX, y: scrollY, width: innerWidth, height: innerHeight },
    width: Math.max(scrollWidth, innerWidth),
    height: Math.max(scrollHeight, innerHeight),
  };
}

/** How many pixels are out of sight in the pane that scrolls in the page's place, if there is one. */
export function hiddenInPanes(screenful: number): number {
  const hiddenIn = (pane: Element): number => pane.scrollHeight - pane.clientHeight;
  const isPane = (each: Element): boolean =>
    each !== document.scrollingElement &&
    each.clientWidth * each.clientHeight >= (innerWidth * Math.min(innerHeight, screenful)) / 3 &&
    hiddenIn(each) > 1 &&
    /auto|scroll/.test(getComputedStyle(each).overflowY) &&
    isVisible(each);
  return Math.max(0, ...descendants(document, ':not(textarea, select)').filter(isPane).map(hiddenIn));
}
