// Focusing, filling, selecting and toggling.
import {
  closestAcross,
  contentsOf,
  controlOf,
  descendants,
  elementAt,
  focusedElement,
  isField,
  isRichText,
  isVisible,
} from './dom';
import { guardKeys, takeFocus, unfocused } from './focus';
import { Blocked, Refusal, type Target } from './model';
import { findAll, findOne } from './query';
import { checkedState, isDisabled, isReadOnly } from './roles';
import { summarise } from './summary';
import { shorten, squeeze } from './text';

export type Choice = string | { label?: string; value?: string; index?: number };

/** Inputs that take no typed text: their value is set, as their picker would. */
const PICKED_TYPES = ['color', 'date', 'datetime-local', 'month', 'range', 'time', 'week'];
const TYPED_TYPES = ['email', 'number', 'password', 'search', 'tel', 'text', 'url'];
/** A number field drops any other character, and so would hold another number. */
const DECIMAL = /^([+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?)?$/i;

/** Mirrors the type of the same name in Rust. */
interface Filling {
  input: 'insert' | 'delete' | 'none';
  is_editor?: boolean;
  is_password?: boolean;
}

let filled: Element | undefined;

export function fieldKind(element: Element): 'select' | 'toggle' | 'text' {
  const control = controlOf(element);
  return control instanceof HTMLSelectElement ? 'select' : checkedState(control) === undefined ? 'text' : 'toggle';
}

/** Gets a field ready for its new value, and says which input Rust has to send, if any. */
export function beginFill(element: Element, value: string): Filling {
  const field = controlOf(element);
  filled = undefined;
  const editor = editorOf(field);
  if (editor) return beginEditing(editor, value);
  if (!(field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement || isRichText(field))) {
    if (field instanceof HTMLSelectElement) throw new Refusal(`${summarise(field)} takes no text; use \`select\``);
    // A list's column may be called the same as the field of the form that is about to replace it.
    throw new Blocked({ kind: 'differs', actual: `${summarise(field)} takes no text` });
  }
  const type = field instanceof HTMLInputElement ? field.type : 'text';
  if (![...PICKED_TYPES, ...TYPED_TYPES].includes(type)) throw new Refusal(`an input of type ${type} cannot be filled`);
  if (type === 'number' && !DECIMAL.test(value.trim())) throw new Refusal('a number field cannot take this text');
  requireUsable(field);
  if (isReadOnly(field)) throw new Blocked({ kind: 'read_only' });

  const receiver = takeFocus(field);
  if (!receiver.matches('input, textarea') && !isRichText(receiver)) throw unfocused();
  if (isReadOnly(receiver)) throw new Blocked({ kind: 'read_only' });
  if (receiver instanceof HTMLTextAreaElement && isEditorsInput(receiver)) return beginEditing(receiver, value);
  if (field instanceof HTMLInputElement && PICKED_TYPES.includes(type)) {
    setPickedValue(field, value.trim());
    return { input: 'none' };
  }
  if (receiver instanceof HTMLInputElement || receiver instanceof HTMLTextAreaElement) receiver.select();
  else {
    getSelection()?.removeAllRanges();
    getSelection()?.addRange(contentsOf(receiver));
  }
  guardKeys(value ? 'text' : 'keys', receiver);
  filled = receiver;
  return { input: value ? 'insert' : 'delete', is_password: type === 'password' };
}

/** A code editor that takes its input through an EditContext, and keeps its text and its selection to itself. */
function editorOf(element: Element): HTMLElement | undefined {
  if (isField(element) || isRichText(element)) return undefined;
  const isEditor = (each: Element): each is HTMLElement => 'editContext' in each && !!each.editContext;
  const editors = [element, ...descendants(element)].filter(isEditor);
  return editors.length === 1 ? editors[0] : undefined;
}

/** Other code editors draw their own text, and take keys through a text area of one line that nobody sees. */
function isEditorsInput(field: HTMLTextAreaElement): boolean {
  const box = field.getBoundingClientRect();
  const style = getComputedStyle(field);
  if (box.height > Math.max(2 * parseFloat(style.fontSize), 20)) return false;
  const above = elementAt(box.left + Math.min(box.width / 2, 8), box.top + box.height / 2);
  return style.opacity === '0' || (above !== null && controlOf(above) !== field);
}

function beginEditing(editor: HTMLElement, value: string): Filling {
  if (!editor.checkVisibility({ visibilityProperty: true })) throw new Blocked({ kind: 'hidden' });
  if (isReadOnly(editor)) throw new Blocked({ kind: 'read_only' });
  guardKeys('keys', takeFocus(editor));
  return { input: value ? 'insert' : 'delete', is_editor: true };
}

/** Offers the focused editor a paste, and says whether it took it. An editor indents typed text, and closes its brackets. */
export function pasteInEditor(value: string): boolean {
  const init = { clipboardData: new DataTransfer(), bubbles: true, cancelable: true, composed: true };
  // Firefox passes over `clipboardData`, and has two members of its own in its place.
  const event = new ClipboardEvent('paste', Object.assign(init, { dataType: 'text/plain', data: value }));
  init.clipboardData.setData('text/plain', value);
  let hasBubbled = false;
  const note = (): void => void (hasBubbled = true);
  addEventListener('paste', note);
  focusedElement()?.dispatchEvent(event);
  removeEventListener('paste', note);
  return event.defaultPrevented || !hasBubbled;
}

/**
 * How many of the value's letters and digits the last field has kept, and how many there were, if it has lost some. A
 * mask only moves other characters about. A field that has passed the focus on, or emptied itself, has put them elsewhere.
 */
export function keptOfFill(value: string): [number, number] | null {
  if (!filled || !isField(filled) || focusedElement() !== filled) return null;
  const count = (text: string): number => text.match(/[\p{L}\p{N}]/gu)?.length ?? 0;
  const [kept, given] = [count(filled.value), count(value)];
  return kept > 0 && kept < given ? [kept, given] : null;
}

function requireUsable(control: Element): void {
  if (!isVisible(control)) throw new Blocked({ kind: 'hidden' });
  // A modal dialog is live even in an inert part of the page, and makes all else inert.
  const around = closestAcross(control, '[inert], dialog:modal');
  if (isDisabled(control) || around?.hasAttribute('inert')) throw new Blocked({ kind: 'disabled' });
  const modal = around ? undefined : descendants(document, 'dialog:modal').at(-1);
  if (modal) throw new Blocked({ kind: 'covered', by: summarise(modal) });
}

function setPickedValue(input: HTMLInputElement, value: string): void {
  const before = input.value;
  input.value = value;
  if (input.value.toLowerCase() !== value.toLowerCase()) {
    input.value = before;
    throw new Refusal(`an input of type ${input.type} does not accept "${value}"`);
  }
  announceChange(input);
}

function announceChange(field: Element): void {
  field.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  field.dispatchEvent(new Event('change', { bubbles: true }));
}

export function selectOptions(element: Element, choices: Choice[]): void {
  const select = controlOf(element);
  if (!(select instanceof HTMLSelectElement)) {
    throw new Refusal(`${summarise(select)} is not a select element; click it, and then its option`);
  }
  if (choices.length > 1 && !select.multiple) throw new Refusal('this select takes only one option');
  requireUsable(select);
  const options = [...select.options].filter((option) => !option.matches(':disabled'));
  const chosen = choices.map((choice) => options.find((option) => isChoice(option, choice)));
  if (chosen.includes(undefined)) {
    throw new Blocked({ kind: 'no_option', options: options.slice(0, 12).map((option) => shorten(option.label, 60)) });
  }
  select.selectedIndex = -1;
  for (const option of chosen) if (option) option.selected = true;
  announceChange(select);
}

function isChoice(option: HTMLOptionElement, choice: Choice): boolean {
  const { label, value, index } =
    typeof choice === 'string' ? { label: choice, value: choice, index: undefined } : choice;
  return (
    option.value === value ||
    option.index === index ||
    (label !== undefined && squeeze(option.label) === squeeze(label))
  );
}

export function toggleState(element: Element): boolean {
  const state = checkedState(controlOf(element));
  if (state === undefined) throw new Refusal(`${summarise(element)} is not a checkbox or a radio button`);
  return state;
}

/** True if the box has to be clicked. */
export function needsToggle(element: Element, wanted: boolean): boolean {
  if (toggleState(element) === wanted) return false;
  if (!wanted && controlOf(element).matches('input[type=radio]')) {
    throw new Refusal('a radio button cannot be unchecked; check another of its group');
  }
  return true;
}

/** The click may have redrawn the box, or taken its row off the page. */
export function confirmToggle(clicked: Element, target: Target, wanted: boolean): void {
  const isReplaced = !clicked.isConnected && findAll(target).length > 0;
  if (!clicked.isConnected && !isReplaced) return;
  if (toggleState(isReplaced ? findOne(target) : clicked) !== wanted) {
    throw new Blocked({ kind: 'differs', actual: `it was clicked, and stayed ${wanted ? 'unchecked' : 'checked'}` });
  }
}

export function fileInput(element: Element, count: number): HTMLInputElement {
  const input = controlOf(element);
  if (!(input instanceof HTMLInputElement) || input.type !== 'file') {
    throw new Refusal(`${summarise(element)} is not a file input; if it opens a file chooser, add \`chooser: true\``);
  }
  if (count > 1 && !input.multiple) throw new Refusal('this input takes only one file');
  if (isDisabled(input)) throw new Blocked({ kind: 'disabled' });
  if (count === 0) {
    input.value = '';
    announceChange(input);
  }
  return input;
}

export function valueOf(element: Element): string {
  const field = controlOf(element);
  if (!isField(field))
    throw new Refusal(`${summarise(element)} has no value; it is not an input, a textarea or a select`);
  return field.value;
}
