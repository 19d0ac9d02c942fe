// What a page offers, for the explorer. It is loaded only into the pages that are explored.
import { bannerButtons } from '../banners';
import { calm } from '../calm';
import { ancestry, closestAcross, descendants, forgetComputed } from '../dom';
import { outlinePage } from '../heal/outline';
import { settings, type Target } from '../model';
import { targetsFor } from '../naming/targets';
import { roleOf } from '../roles';
import { shorten, shownText } from '../text';
import { aimAt } from './aiming';
import { isShown, openDialog } from '../dialogs';
import { isInNavigation } from './areas';
import { listControls, listed, type Control } from './controls';
import { captionOf, isFillable } from './fields';
import { listForms, searchBox, type Form } from './forms';
import { listLists, type List } from './lists';
import { markerHolders, ownRow, ownTile, textsOf, type OwnRow } from './marker';
import { noteStorage, revertStorage } from './settings';

/** Each field is described on the type of the same name in Rust. */
interface Inventory {
  url: string;
  status: number;
  was_redirected: boolean;
  document: number;
  title: string;
  headings: string[];
  landmarks: string[];
  dialog: string | null;
  banner: Target[];
  controls: Control[];
  forms: Form[];
  lists: List[];
  search: Target | null;
  own_row: { target: Target; text: string; is_listed: boolean } | null;
  marked: string[];
  is_titled: boolean;
  emphasised: string[];
  messages: string[];
  texts: string[];
}

interface Request {
  /** It is in each text of the record that the explorer has made. */
  marker: string;
  with_targets: boolean;
  search_words: string[];
}

const LANDMARKS = ['main', 'navigation', 'banner', 'contentinfo'];
const MESSAGES = '[role=alert], [role=status], [class*=error], [class*=alert], [class*=toast], [class*=flash]';

let last: { marker: string; row: OwnRow | undefined; dialog: Element | undefined } | undefined;

function inventory({ marker, with_targets, search_words }: Request, testIdAttribute: string): Inventory {
  forgetComputed();
  settings.testIdAttribute = testIdAttribute;
  const dialog = openDialog();
  const shown = descendants(dialog ?? document).filter(isShown);
  const wordsOf = (elements: Element[]): string[] =>
    [...new Set(elements.map((element) => shorten(shownText(element), 200)))].filter(Boolean).slice(0, 12);
  const [lists, rows] = listLists(dialog ?? document, shown);
  const holders = markerHolders(marker, shown);
  const found = ownRow(marker, holders) ?? ownTile(marker, shown);
  // A question that names the record is no row of it.
  const row = dialog && !found?.element.matches('tr, li') ? undefined : found;
  const forms = listForms(shown, dialog, row?.element, search_words);
  const captions = shown.filter(isFillable).flatMap((field) => captionOf(field) ?? []);
  const around = {
    scope: dialog ?? document,
    rows,
    ownRow: row?.element,
    holders,
    captions,
    forms: forms.map(([, holder]) => holder),
  };
  const [navigation] = performance.getEntriesByType('navigation') as PerformanceNavigationTiming[];
  last = { marker, row, dialog };
  return {
    url: location.href,
    status: navigation?.responseStatus ?? 0,
    was_redirected: !!navigation?.redirectCount,
    document: performance.timeOrigin,
    title: document.title.toWellFormed(),
    headings: wordsOf(shown.filter((element) => roleOf(element) === 'heading' && !isInNavigation(element))),
    landmarks: LANDMARKS.filter((role) => shown.some((element) => roleOf(element) === role)),
    dialog: dialog ? shorten(shownText(dialog), 300) : null,
    banner: bannerButtons().flatMap((button) => targetsFor(button).slice(0, 1)),
    controls: listControls(shown, { ...around, withTargets: with_targets }),
    forms: forms.map(([form]) => form),
    lists,
    search: searchBox(shown, search_words)?.target ?? null,
    own_row: row ? { target: row.target, text: shorten(shownText(row.element), 2000), is_listed: row.isListed } : null,
    marked: textsOf(holders),
    is_titled: document.title.toLowerCase().includes(marker) || holders.some((each) => closestAcross(each, 'h1')),
    emphasised: wordsOf(shown.filter((element) => element.matches('b, strong, code, kbd, em, mark'))),
    messages: wordsOf(
      shown.filter((element) => element.matches(MESSAGES) && !element.querySelector(`input, ${MESSAGES}`)),
    ),
    texts: [...new Set(outlinePage().texts)].slice(-600),
  };
}

/** For a control of the last inventory. Absent if it has gone since. For a hidden one, the menu that it is in. */
function targetOf(number: number, byRow: boolean): Target | null {
  const control = listed[number];
  const menu = control && !isShown(control) ? ancestry(control).find(isShown) : undefined;
  const element = menu ? ([...menu.children].find(isShown) ?? menu) : control;
  forgetComputed();
  return last && element?.isConnected ? aimAt(element, last.marker, last.row, last.dialog, byRow) : null;
}

Object.assign(globalThis, { troddenExplorer: { calm, inventory, noteStorage, revertStorage, targetOf } });
