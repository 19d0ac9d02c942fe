// Forms, with or without a form element, and the search box.
import { ancestry, closestAcross, descendants, isVisible } from '../dom';
import { nameOf } from '../names';
import { roleOf } from '../roles';
import { isInNavigation } from './areas';
import { describeField, isFillable, type Field } from './fields';

export interface Form {
  fields: Field[];
  method: string | null;
  is_in_navigation: boolean;
}

const MOST_FIELDS = 60;

function isSearchBox(element: Element): boolean {
  if (!element.matches('input:is([type=search], [type=text], :not([type]))') || element.role === 'combobox')
    return false;
  const words = `${nameOf(element)} ${element.getAttribute('placeholder')} ${element.getAttribute('name')}`;
  return (
    roleOf(element) === 'searchbox' ||
    /search|\b(q|query)$/i.test(words) ||
    !!closestAcross(element, 'search, [role=search]')
  );
}

/** That of the page's content, before one for the whole site. */
export function searchBox(shown: Element[]): Field | undefined {
  const boxes = shown.filter(
    (element) =>
      isSearchBox(element) &&
      isFillable(element) &&
      !element.closest('form[method=post i]:has(textarea, [type=password])'),
  );
  const box = boxes.find((each) => !isInNavigation(each)) ?? boxes.find((each) => !/filter/i.test(nameOf(each)));
  return box && describeField(box);
}

export function listForms(shown: Element[], dialog: Element | undefined): Form[] {
  // A box that picks a row is no part of a form.
  const isPicker = (element: Element): boolean =>
    element.matches('[type=checkbox]') && !!element.closest('thead, tr > :first-child');
  // A form that the browser sends has no use for a field without a name, which then only narrows a choice.
  const isUnsent = (element: Element): boolean =>
    element.matches('form[method] input:not([name], [role=combobox], [type=password])');
  const fields = shown.filter(
    (element) => isFillable(element) && !isUnsent(element) && !isSearchBox(element) && !isPicker(element),
  );
  const hasButton = (block: Element): boolean => descendants(block, 'button, [type=submit]').some(isVisible);
  const containerOf = (field: Element): Element =>
    closestAcross(field, 'form') ??
    dialog ??
    closestAcross(field, 'main, [role=main]') ??
    ancestry(field).find(hasButton) ??
    document.body;
  return [...Map.groupBy(fields.slice(0, MOST_FIELDS), containerOf)].map(([container, own]) => ({
    fields: own.map(describeField),
    method: container.getAttribute('method')?.toLowerCase() ?? null,
    is_in_navigation: isInNavigation(container),
  }));
}
