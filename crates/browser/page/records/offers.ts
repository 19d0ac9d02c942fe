// The controls by which a record might be removed, and operating them as a script would.
import { closestAcross, descendants, encloses, isField, isVisible } from '../dom';
import { nameOf } from '../names';
import { squeeze, textOf } from '../text';
import { pause } from '../waiting';
import { DIALOG, textFields, textInField } from './forms';
import { located, rowAround } from './rows';

interface Offer {
  number: number;
  kind: 'button' | 'box' | 'option' | 'marker';
  name: string;
  hint: string;
  url: string | null;
  is_in_row: boolean;
  is_in_dialog: boolean;
  is_visible: boolean;
  is_new: boolean;
  opens: boolean;
  submits: boolean;
}

const OFFERED =
  'a, button, summary, option, [type=submit], [type=button], [type=checkbox], [role=button], [role=link], [role=menuitem], ' +
  '[role=checkbox], [onclick], [aria-haspopup], [data-url]';
const MOST_OFFERS = 600;

let offered: Element[] = [];
/** What each visible control was called at the last look. One may turn into a question when it is clicked. */
let earlierNames = new WeakMap<Element, string>();

function hintOf(element: Element): string {
  const parts = [element, ...descendants(element).slice(0, 6)];
  const said = parts.flatMap((part) =>
    ['class', 'title', 'aria-label', 'data-icon', 'data-testid', 'alt'].map((name) => part.getAttribute(name)),
  );
  const form = element.matches('button, [type=submit]') ? (element as HTMLButtonElement).form : null;
  const action = element.getAttribute('formaction') ?? form?.getAttribute('action');
  return [...said, element.id, element.matches('option') && element.getAttribute('value'), action]
    .filter(Boolean)
    .join(' ');
}

export function offers(rowNumber: number | null): Offer[] {
  const own = rowNumber === null ? undefined : located[rowNumber];
  const isInOwn = (element: Element): boolean => !!own && encloses(own.row, element);
  const isInOther = (element: Element): boolean =>
    !isInOwn(element) && !closestAcross(element, DIALOG) && !!rowAround(element)?.matches('tr, [role=row]');
  const isSiteMenu = (element: Element): boolean =>
    !isInOwn(element) && !element.matches('a[href]') && !!closestAcross(element, 'nav, [role=navigation]');
  const usable = descendants(document, OFFERED).filter((each) => !isInOther(each) && !isSiteMenu(each));
  offered = [...usable.filter(isInOwn), ...(own ? [own.holder] : []), ...usable.filter((each) => !isInOwn(each))].slice(
    0,
    MOST_OFFERS,
  );
  const markerAt = own ? usable.filter(isInOwn).length : -1;
  const found = offered.map((element, number): Offer => {
    const is_visible = isVisible(element.closest('select') ?? element);
    const href = element.getAttribute('href');
    const url = href && !href.startsWith('javascript:') && href !== '#' ? URL.parse(href, document.baseURI) : null;
    const isBox = element.matches('[type=checkbox], [role=checkbox]');
    const name = (nameOf(element) || squeeze(textOf(element))).slice(0, 100);
    return {
      number,
      kind: number === markerAt ? 'marker' : isBox ? 'box' : element.matches('option') ? 'option' : 'button',
      name,
      hint: hintOf(element),
      url: url?.href ?? null,
      is_in_row: isInOwn(element),
      is_in_dialog: !!closestAcross(element, DIALOG),
      is_visible,
      is_new: is_visible && earlierNames.get(element) !== name,
      opens: element.matches('summary, [aria-haspopup]:not([aria-haspopup=false]), [aria-expanded=false]'),
      submits:
        element.matches('button, input') &&
        (element as HTMLButtonElement).type === 'submit' &&
        !!(element as HTMLButtonElement).form,
    };
  });
  earlierNames = new WeakMap(found.filter((it) => it.is_visible).map((it) => [offered[it.number] as Element, it.name]));
  return found;
}

function announce(field: Element): void {
  for (const kind of ['input', 'change', 'keyup']) field.dispatchEvent(new Event(kind, { bubbles: true }));
}

function clickOn(element: Element): void {
  const init = { bubbles: true, cancelable: true, composed: true, pointerType: 'mouse', isPrimary: true };
  for (const kind of ['pointerdown', 'mousedown', 'pointerup', 'mouseup', 'click'])
    element.dispatchEvent(new PointerEvent(kind, init));
}

export async function take(number: number, answer: string | null): Promise<void> {
  const element = offered[number];
  if (element instanceof HTMLOptionElement) {
    element.selected = true;
    return announce(element.closest('select') ?? element);
  }
  const scope = element && closestAcross(element, `form, ${DIALOG}`);
  if (scope && answer !== null) {
    const asking = textFields(scope).filter((field) => !textInField(field));
    for (const field of asking.length === 1 ? asking.filter(isField) : []) {
      field.value = answer;
      announce(field);
    }
    descendants(scope, '[type=checkbox][required]:not(:checked)').forEach(clickOn);
    await pause(50);
  }
  if (element) clickOn(element);
}

export function clickNothing(): void {
  if (document.body) clickOn(document.body);
}
