// The rows that show a marker, and the addresses and ids that they give.
import { ancestry, childrenOf, closestAcross, descendants, isVisible, unwrapped } from '../dom';
import { ROW } from '../summary';
import { shownText, squeeze, textOf } from '../text';
import { firstTextField, textInField } from './forms';

export interface Row {
  text: string;
  is_listed: boolean;
  links: { url: string; text: string }[];
  forms: string[];
  boxes: [name: string, value: string][];
}

interface MarkerMatch {
  titles: string[];
  first_field: string;
  rows: Row[];
}

const MOST_ROWS = 50;
/** What a page only says for now, or offers to go back to. */
const ASIDE = '[role=alert], [role=status], nav, [role=navigation], option';
export const ROW_CONTROL = 'a, button, input, select, summary, [role=button], [role=link], [role=menuitem], [onclick]';

/** The last that `locate` found, each with the element that has the marker. */
export const located: { row: Element; holder: Element }[] = [];

function bare(text: string): string {
  return text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
}

export function showsAny(markers: string[]): (element: Element) => boolean {
  const wanted = markers.map(bare).filter(Boolean);
  return (element) => wanted.some((marker) => bare(textOf(element)).includes(marker));
}

/** One of several alike. A field's row in a form is not, as far as that can be told. */
function isRepeated(element: Element): boolean {
  const isAlike = (other: Element): boolean =>
    other !== element &&
    other.localName === element.localName &&
    other.classList[0] === element.classList[0] &&
    other.firstElementChild?.localName === element.firstElementChild?.localName &&
    other.firstElementChild?.classList[0] === element.firstElementChild?.classList[0];
  return !!element.parentNode && childrenOf(element.parentNode).some(isAlike);
}

/** The row, item or card around an element. Without markup for that, it is the first of several alike with a control. */
export function rowAround(element: Element): Element | undefined {
  const outer = [...ancestry(element)].filter((each) => !each.matches('html, body, main, [role=main]'));
  const isCard = (each: Element): boolean =>
    each.matches('div, p, form, section, a') &&
    each.childElementCount > 0 &&
    isRepeated(each) &&
    !!each.querySelector(ROW_CONTROL);
  return closestAcross(element, 'tr, [role=row]') ?? outer.find((each) => each.matches(ROW)) ?? outer.find(isCard);
}

export function describeRow(row: Element): Row {
  const parts = [row, ...descendants(row)];
  const address = (written: string | null): string[] => {
    const url = written === null ? null : URL.parse(written, document.baseURI);
    return url?.protocol.startsWith('http') ? [url.href] : [];
  };
  const links = [closestAcross(row, 'a'), ...parts].filter((each) => each?.matches('a[href]')) as Element[];
  const boxes = parts.filter((each) => each.matches('[type=checkbox], [type=radio]'));
  return {
    text: shownText(row).slice(0, 2000),
    is_listed: rowAround(row) === row,
    links: links.flatMap((link) =>
      address(link.getAttribute('href')).map((url) => ({ url, text: squeeze(textOf(link)) })),
    ),
    forms: parts.filter((each) => each.matches('form')).flatMap((form) => address(form.getAttribute('action'))),
    boxes: boxes.map((box) => [box.getAttribute('name') ?? '', box.getAttribute('value') ?? '']),
  };
}

export function titles(): string[] {
  const headings = descendants(document, 'h1, h2, [role=heading]').filter(
    (each) => isVisible(each) && !rowAround(each),
  );
  return [...headings.slice(0, 3).map(shownText), textInField(firstTextField(document))];
}

export function locate(markers: string[]): MarkerMatch {
  const shows = showsAny(markers);
  const holders: Element[] = [];
  const search = (element: Element): void => {
    const inner = [...childrenOf(element), ...(element.shadowRoot ? childrenOf(element.shadowRoot) : [])].filter(shows);
    if (inner.length === 0) holders.push(element);
    inner.forEach(search);
  };
  if (document.body && shows(document.body)) search(document.body);
  located.length = 0;
  const wanted = markers.map(bare);
  const query = unwrapped(new URLSearchParams(location.search));
  const asked = [...descendants(document, 'input').map(textInField), ...query.values()];
  const isSought = asked.some((text) => wanted.includes(bare(text)));
  // A search says what it was for, also when it has found nothing.
  const isEcho = (holder: Element): boolean => isSought && !rowAround(holder) && !closestAcross(holder, 'a[href]');
  for (const holder of holders.filter((each) => isVisible(each) && !closestAcross(each, ASIDE) && !isEcho(each))) {
    // A list of one has nothing alike, and then the nearest element with a control stands for its row.
    const isHolding = (each: Element): boolean => each !== holder && !!each.querySelector(ROW_CONTROL);
    const alone = [...ancestry(holder)].slice(0, 3).find((each) => isHolding(each) && textOf(each).length < 300);
    const row = rowAround(holder) ?? (alone?.matches('body, main') ? undefined : alone) ?? holder;
    if (!located.some((each) => each.row === row) && located.length < MOST_ROWS) located.push({ row, holder });
  }
  const first_field = textInField(firstTextField(document));
  return { titles: titles(), first_field, rows: located.map(({ row }) => describeRow(row)) };
}
