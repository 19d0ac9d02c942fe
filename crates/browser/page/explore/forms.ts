// Forms, with or without a form element, and the search box.
import { ancestry, closestAcross, descendants, isVisible } from '../dom';
import { nameOf } from '../names';
import { roleOf } from '../roles';
import { isInNavigation } from './areas';
import { describeField, isFillable, type Field } from './fields';

export interface Form {
  fields: Field[];
  method: string | null;
  action: string;
  is_in_navigation: boolean;
  is_in_own_row: boolean;
}

const MOST_FIELDS = 80;

/** `words` suggest it where the markup does not say. */
function isSearchBox(element: Element, words: string[]): boolean {
  if (!element.matches('input:is([type=search], [type=text], :not([type]))') || element.role === 'combobox')
    return false;
  const said =
    `${nameOf(element)} ${element.getAttribute('placeholder')} ${element.getAttribute('name')}`.toLowerCase();
  const form = element.closest('form[method=get i]');
  return (
    roleOf(element) === 'searchbox' ||
    words.some((word) => said.includes(word)) ||
    !!closestAcross(element, 'search, [role=search]') ||
    element.getAttribute('name') === 'q' ||
    form?.querySelectorAll('input:is([type=text], :not([type]))').length === 1
  );
}

/** That of the page's content, before one for the whole site. */
export function searchBox(shown: Element[], words: string[]): Field | undefined {
  const boxes = shown.filter(
    (element) =>
      isSearchBox(element, words) &&
      isFillable(element) &&
      !element.closest('form[method=post i]:has(textarea, [type=password])'),
  );
  const box =
    boxes.find((each) => closestAcross(each, 'main, [role=main]')) ??
    boxes.find((each) => !isInNavigation(each)) ??
    boxes.at(-1);
  return box && describeField(box);
}

/** Each form, and the element that holds it. */
export function listForms(
  shown: Element[],
  dialog: Element | undefined,
  ownRow: Element | undefined,
  searchWords: string[],
): [Form, Element][] {
  // A box that picks a row is no part of a form.
  const isPicker = (element: Element): boolean =>
    element.matches('[type=checkbox]') && !!element.closest('thead, tfoot, tr:has(td ~ td) > :first-child');
  // A file input is mostly hidden behind a button or an area to drop on.
  const isOffered = (input: Element): boolean => !isVisible(input) && ancestry(input).take(3).some(isVisible);
  const files = descendants(dialog ?? document, 'input[type=file]').filter(isOffered);
  const fields = [...shown, ...files].filter(
    (element) => isFillable(element) && !isSearchBox(element, searchWords) && !isPicker(element),
  );
  const hasButton = (block: Element): boolean => descendants(block, 'button, [type=submit]').some(isVisible);
  const containerOf = (field: Element): Element =>
    closestAcross(field, 'form') ??
    dialog ??
    (ownRow?.contains(field) ? ownRow : undefined) ??
    closestAcross(field, 'main, [role=main]') ??
    ancestry(field).find(hasButton) ??
    document.body;
  return [...Map.groupBy(fields.slice(0, MOST_FIELDS), containerOf)].map(([container, own]) => [
    {
      fields: own.map(describeField),
      method: container.getAttribute('method')?.toLowerCase() ?? null,
      action: container.getAttribute('action') ?? '',
      is_in_navigation: !dialog && isInNavigation(container),
      is_in_own_row: own.every((field) => ownRow?.contains(field)),
    },
    container,
  ]);
}
