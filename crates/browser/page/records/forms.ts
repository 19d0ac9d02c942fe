// A form's text fields, and which of them only search.
import { closestAcross, descendants, isField, isRichText, isVisible, type Scope } from '../dom';
import { shownText } from '../text';

export const DIALOG = 'dialog, [role=dialog], [role=alertdialog], [aria-modal=true]';
export const TEXT_FIELD =
  'input:is(:not([type]), [type=text], [type=email], [type=url], [type=tel]), textarea, [contenteditable]:not([contenteditable=false])';

/** By its markup. What it is called says nothing here. */
export function isSearchField(field: Element): boolean {
  return field.matches('[type=search], [role=searchbox]') || !!closestAcross(field, 'search, [role=search]');
}

/** With `isComing`, the scope is still fading in, and those count that cannot be seen yet. */
export function textFields(scope: Scope, isComing = false): Element[] {
  const isForText = (field: Element): boolean =>
    !field.matches('[readonly], :disabled, [role=combobox]') && !isSearchField(field) && !closestAcross(field, 'nav');
  return descendants(scope, TEXT_FIELD).filter((field) => isForText(field) && (isComing || isVisible(field)));
}

/** A date or a number may come filled in a form that is otherwise blank. */
export function firstTextField(scope: Scope, isComing = false): Element | undefined {
  return textFields(scope, isComing).find((field) => !/^[^\p{L}]+$/u.test(textInField(field)));
}

export function textInField(field: Element | undefined): string {
  return !field ? '' : isField(field) ? field.value : isRichText(field) ? shownText(field) : '';
}
