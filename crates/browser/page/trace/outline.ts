// What a page shows, in the few words that are quick enough to get at every step of every run.
import { nameOf } from '../names';
import { roleOf } from '../roles';
import { shorten } from '../text';

export interface Outline {
  url: string;
  text: string;
  elements: [role: string, name: string][];
}

const OUTLINED = 'h1, h2, h3, button, input, select, textarea, [role=button], [role=tab], [role=combobox]';
const MOST_OUTLINED = 80;
const LONGEST_OUTLINE = 20_000;
/** After an outline that took longer, the page is left alone for twenty times as long. */
const SLOW_OUTLINE = 15;

let lastOutline: Outline | undefined;
let restsUntil = 0;

export function outlineUnlessSlow(): Outline | undefined {
  const began = performance.now();
  if (began < restsUntil) return undefined;
  const taken = pageOutline(false);
  const millis = performance.now() - began;
  if (millis > SLOW_OUTLINE) restsUntil = began + 20 * millis;
  return taken;
}

/** Unless `isThorough`, a page with the same text is taken to have the same elements. */
export function pageOutline(isThorough: boolean): Outline {
  const whole = (document.body as HTMLElement | null)?.innerText ?? '';
  const text = whole.length > LONGEST_OUTLINE ? `${whole.slice(0, LONGEST_OUTLINE)}…` : whole;
  const elements = !isThorough && text === lastOutline?.text ? lastOutline.elements : outlinedElements();
  return (lastOutline = { url: location.href, text, elements });
}

function outlinedElements(): Outline['elements'] {
  const shown = Iterator.from(document.querySelectorAll(OUTLINED)).filter(
    (each) => !each.closest('td') && each.checkVisibility({ visibilityProperty: true }),
  );
  return [...shown.take(MOST_OUTLINED)].map((each) => [roleOf(each), shorten(nameOf(each), 80)]);
}
