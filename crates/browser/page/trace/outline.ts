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
/** Reading a larger page at every step would slow a run down. */
const LARGEST_OUTLINED = 5000;

let lastOutline: Outline | undefined;

/** Unless `isThorough`, a page with the same text is taken to have the same elements. */
export function pageOutline(isThorough: boolean): Outline {
  if (document.getElementsByTagName('*').length > LARGEST_OUTLINED)
    return { url: location.href, text: '', elements: [] };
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
