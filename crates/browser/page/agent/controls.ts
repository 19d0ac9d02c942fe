// One control in a few words: its role, its name, what it holds, and its state.
import { closestAcross, isField, isRichText } from '../dom';
import { nameOf } from '../names';
import { textBeside } from '../naming/beside';
import { checkedState, expandedState, isDisabled, isSelected, roleOf } from '../roles';
import { shorten, shownText, squeeze } from '../text';

/** Stands where Rust puts the element's ref. */
export const REF = '\u0001';

const CONTROL_KINDS = new Set(
  `button checkbox combobox link menuitem menuitemcheckbox menuitemradio option radio searchbox slider spinbutton switch tab
  textbox`.split(/\s+/),
);
const OPTIONS_LISTED = 8;

export function plainly(text: string, length: number): string {
  return shorten(squeeze(text.replace(/\p{Cc}|\p{Co}/gu, ' ')), length);
}

export function quoted(text: string, length = 80): string {
  return JSON.stringify(plainly(text, length));
}

export function isOperated(element: Element): boolean {
  const isShell = roleOf(element) === 'combobox' && !isField(element) && !!element.querySelector('input');
  return (CONTROL_KINDS.has(roleOf(element)) && !isShell) || element.matches('select, summary') || isRichText(element);
}

/** True for an element that only a script makes a control. */
export function seemsClickable(element: Element): boolean {
  const points = (each: Element | null): boolean => !!each && getComputedStyle(each).cursor === 'pointer';
  return element.hasAttribute('onclick') || (points(element) && !points(element.parentElement));
}

/** Some pages give the role of a menu to the control that opens it. */
export function isMenuOpener(element: Element): boolean {
  const opens = element.matches('[aria-haspopup], [aria-expanded], [aria-controls], [tabindex="0"]');
  return ['menu', 'listbox'].includes(roleOf(element)) && opens && seemsClickable(element);
}

export function describeOperated(element: Element, isWhole: boolean): string {
  const role = roleOf(element) || (isRichText(element) ? 'editor' : 'clickable');
  const name = nameOf(element) || (role === 'clickable' || isMenuOpener(element) ? shownText(element) : '');
  const needsClue = !plainly(name, 80) && (isField(element) || isRichText(element) || !shownText(element));
  const beside = needsClue && !closestAcross(element, 'tr, [role=row]') && textBeside(element);
  const type =
    element instanceof HTMLInputElement && /^(?!text|search|submit|button|checkbox|radio)/.test(element.type);
  const states = {
    checked: checkedState(element),
    selected: isSelected(element) || element.ariaPressed === 'true',
    expanded: expandedState(element),
    disabled: isDisabled(element),
    required: element.matches(':required, [aria-required=true]'),
    invalid: element.matches('[aria-invalid=true], :user-invalid'),
  };
  return [
    role,
    plainly(name, 80) ? quoted(name) : needsClue && clueTo(element),
    beside && `beside ${quoted(beside, 40)}`,
    REF,
    type && element.getAttribute('type'),
    ...Object.entries(states).map(([state, holds]) => holds && state),
    contentOf(element, isWhole),
    element instanceof HTMLSelectElement && optionsOf(element, isWhole),
  ]
    .filter(Boolean)
    .join(' ');
}

/** For a control with no name. */
function clueTo(element: Element): string {
  const icon = element.querySelector('[data-testid], [data-icon], i[class], svg[class]');
  const attributes = ['name', 'href', 'id'].map((name) => element.getAttribute(name));
  const ofIcon = ['data-testid', 'data-icon', 'class'].map((name) => icon?.getAttribute(name));
  const clue = [...attributes, ...ofIcon].find((text) => text && /\p{L}{3}/u.test(text));
  return clue ? `(${plainly(clue, 40)})` : '';
}

function contentOf(element: Element, isWhole: boolean): string {
  let content = '';
  if (element instanceof HTMLSelectElement) content = [...element.selectedOptions].map((it) => it.label).join(', ');
  else if (element.matches('[type=checkbox], [type=radio], [type=submit], [type=button], [type=reset]')) return '';
  else if (isField(element)) content = element.value;
  else if (isRichText(element) || roleOf(element) === 'combobox') content = shownText(element);
  if (!squeeze(content)) return '';
  return element.matches('[type=password]') ? '= (hidden)' : `= ${quoted(content, isWhole ? 1000 : 100)}`;
}

function optionsOf(select: HTMLSelectElement, isWhole: boolean): string {
  const listed = [...select.options].slice(0, isWhole ? 300 : OPTIONS_LISTED).map((option) => quoted(option.label, 40));
  const more = select.options.length - listed.length;
  return `[${listed.join(' ')}${more ? ` +${more} more` : ''}]`;
}
