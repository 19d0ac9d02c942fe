// What has its place on the page, and cannot be seen for its opacity.
import { ancestry, isField } from './dom';

const FAINTEST = 0.05;
const CONTROLS = 'a[href], button, input, select, textarea, summary, [role=button], [role=link], [role=menuitem]';

/**
 * True for a message that has not faded in. A field that is drawn by other elements, and controls that show only under
 * the pointer, are there for a person all the same.
 */
export function isFadedOut(element: Element): boolean {
  if (isField(element)) return false;
  let opacity = 1;
  for (const layer of ancestry(element)) {
    const style = getComputedStyle(layer);
    opacity *= Number(style.opacity) * Number(/opacity\(([\d.]+)\)/.exec(style.filter)?.[1] ?? 1);
    if (opacity < FAINTEST) return !holdsOnlyControls(layer);
  }
  return false;
}

function holdsOnlyControls(layer: Element): boolean {
  if (layer.matches(CONTROLS)) return true;
  const texts = document.createTreeWalker(layer, NodeFilter.SHOW_TEXT);
  for (let text = texts.nextNode(); text; text = texts.nextNode()) {
    const control = text.parentElement?.closest(CONTROLS);
    if (/[\p{L}\p{N}]/u.test(text.nodeValue ?? '') && !(control && layer.contains(control))) return false;
  }
  return !!layer.querySelector(CONTROLS);
}
