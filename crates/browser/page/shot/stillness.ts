// Bringing a document to rest for a screenshot.
import { coverWith, onUncover } from '../cover';
import { descendants, focusedElement } from '../dom';
import { drawn } from '../waiting';

/** Where the page was scrolled to before the screenshot step, and how far down it has been gone through since. */
let posed: { left: number; top: number; sweptTo: number } | undefined;

/** Animations that end are taken to their end. Endless ones are held at their start, and the caret is hidden. */
export function holdStill(): void {
  const focused = focusedElement();
  if (focused) coverWith(focused, { caretColor: 'transparent' });
  const elements = descendants(document);
  const roots = [document, ...elements.map((element) => element.shadowRoot).filter((root) => root !== null)];
  for (const animation of roots.flatMap((root) => root.getAnimations())) {
    const { playState, playbackRate, currentTime, timeline, effect } = animation;
    // One that follows the scroll position is as still as that is.
    if (playState !== 'running' || !playbackRate || !(timeline instanceof DocumentTimeline)) continue;
    if (Number.isFinite(effect?.getComputedTiming().endTime)) {
      animation.finish();
    } else {
      // Pausing it would take it out of its style sheet's control for good.
      Object.assign(animation, { playbackRate: 0, currentTime: 0 });
      onUncover(() => Object.assign(animation, { playbackRate, currentTime }));
    }
  }
  for (const drawing of elements.filter((element) => element instanceof SVGSVGElement)) {
    if (drawing.animationsPaused() || !drawing.querySelector('[repeatCount=indefinite]')) continue;
    drawing.pauseAnimations();
    drawing.setCurrentTime(0);
    onUncover(() => drawing.unpauseAnimations());
  }
}

export function beginPose(): void {
  posed ??= { left: scrollX, top: scrollY, sweptTo: 0 };
}

/** Scrolls through a stretch of the document, so that what loads on coming into view does, and stops at its top. */
export async function sweep(from: number, to: number): Promise<void> {
  if (!posed) return;
  for (let top = Math.max(from, posed.sweptTo); top < to && to - from > innerHeight; top += innerHeight) {
    scrollTo({ top, behavior: 'instant' });
    await drawn();
  }
  posed.sweptTo = to;
  // Fixed and sticky elements are drawn wherever the viewport is.
  scrollTo({ top: from, behavior: 'instant' });
  await drawn();
}

export function endPose(): void {
  if (posed) scrollTo({ left: posed.left, top: posed.top, behavior: 'instant' });
  posed = undefined;
}
