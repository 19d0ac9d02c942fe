// What a page offers, for the explorer. It is loaded only into the pages that are explored.
import { calm } from '../calm';
import { descendants, forgetComputed, isVisible } from '../dom';
import { settings, type Target } from '../model';
import { roleOf } from '../roles';
import { shorten, shownText } from '../text';
import { outlinePage } from '../heal/outline';
import { isInNavigation, openDialog } from './areas';
import { listControls, type Control } from './controls';
import { listForms, searchBox, type Form } from './forms';
import { listLists, ownRow, type List } from './lists';

/** Each field is described on the type of the same name in Rust. */
interface Inventory {
  url: string;
  document: number;
  title: string;
  headings: string[];
  landmarks: string[];
  dialog: string | null;
  controls: Control[];
  forms: Form[];
  lists: List[];
  search: Target | null;
  own_row: Target | null;
  messages: string[];
  texts: string[];
}

const LANDMARKS = ['main', 'navigation', 'banner', 'contentinfo'];
const MESSAGES = '[role=alert], [role=status], [class*=error], [class*=alert], [class*=toast], [class*=flash]';

/** `marker` is in each text of the record that the explorer has made. */
function inventory(marker: string, testIdAttribute: string): Inventory {
  forgetComputed();
  settings.testIdAttribute = testIdAttribute;
  const dialog = openDialog();
  const shown = descendants(dialog ?? document).filter(isVisible);
  const wordsOf = (elements: Element[]): string[] =>
    [...new Set(elements.map((element) => shorten(shownText(element), 200)))].filter(Boolean).slice(0, 12);
  const [lists, rows] = listLists(dialog ?? document, shown);
  const own = dialog ? undefined : ownRow(marker, shown);
  return {
    url: location.href,
    document: performance.timeOrigin,
    title: document.title.toWellFormed(),
    headings: wordsOf(shown.filter((element) => roleOf(element) === 'heading' && !isInNavigation(element))),
    landmarks: LANDMARKS.filter((role) => shown.some((element) => roleOf(element) === role)),
    dialog: dialog ? shorten(shownText(dialog), 300) : null,
    controls: listControls(shown, rows, own?.element),
    forms: listForms(shown, dialog),
    lists,
    search: searchBox(shown)?.target ?? null,
    own_row: own?.target ?? null,
    messages: wordsOf(
      shown.filter((element) => element.matches(MESSAGES) && !element.querySelector(`input, ${MESSAGES}`)),
    ),
    texts: [...new Set(outlinePage().texts)].slice(-600),
  };
}

Object.assign(globalThis, { troddenExplorer: { calm, inventory } });
