// Keys and text. In a field, the value that results is what counts; a key is recorded only if it did something else.
import { focusedElement, isRichText } from '../dom';
import { nameOf } from '../names';
import { shownText, squeeze } from '../text';
import type { StepDetails } from './channel';
import { forgetPress, TEXT_FIELD } from './gestures';
import { hasScrolledSince, noteScrollGesture } from './scrolls';
import { approach, nameAfresh, recordOn } from './steps';
import { subjectOf } from '../naming/targets';

const MODIFIER_KEYS = /^(Alt|AltGraph|CapsLock|Control|Dead|Meta|NumLock|OS|Process|Shift|Unidentified)$/;
const SCROLLING_KEYS = /^(Arrow\w+|Page\w+|Home|End|Space)$/;
/** These belong to the browser, unless the page claims them. */
const BROWSER_KEYS = /^(F\d+|Alt\+Arrow(Left|Right)|ControlOrMeta\+(Shift\+)?([acfijlnprtw0=+-]|Tab))$/i;
const EDITING_KEYS = /^(Alt\+|ControlOrMeta\+)?(Shift\+)?(Arrow(Left|Right)|Home|End|Backspace|Delete|Insert|[vxyz])$/i;

/** A key that has gone down, and whose effect is not known yet. */
let pending: { event: KeyboardEvent; element: Element; at: number } | undefined;
/** A "show password" button changes the field's type. */
const passwordFields = new WeakSet<Element>();

export function notePasswordField(element: Element): void {
  if (element.matches('input[type=password], input[autocomplete$=-password]')) passwordFields.add(element);
}

export function isPasswordField(element: Element): boolean {
  notePasswordField(element);
  return passwordFields.has(element);
}

function secrecyOf(element: Element): StepDetails {
  return isPasswordField(element) ? { secret: nameOf(element) } : {};
}

export function onKeyDown(event: KeyboardEvent): void {
  if (!event.key || MODIFIER_KEYS.test(event.key) || event.isComposing) return;
  resolveKey();
  forgetPress();
  const focused = focusedElement() ?? document.documentElement;
  const element = isRichText(focused) ? subjectOf(focused) : focused;
  if (element.matches('body:read-only')) noteScrollGesture();
  else approach(element);
  const key = (pending = { event, element, at: performance.now() });
  // These may take the page away, or open a dialog, before there is another chance.
  const isDecided = isRichText(element)
    ? !characterOf(event) && !isPaste(event)
    : /^(Enter|Escape)$/.test(event.key) && !element.matches('textarea');
  if (isDecided) resolveKey();
  else setTimeout(() => pending === key && resolveKey(), 200);
}

function characterOf(event: KeyboardEvent): string {
  const isShortcut = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState('AltGraph');
  return [...event.key].length === 1 && !isShortcut ? event.key : '';
}

function isPaste(event: KeyboardEvent): boolean {
  return (event.ctrlKey || event.metaKey) && event.code === 'KeyV';
}

function combinationOf(event: KeyboardEvent): string {
  const isShortcut = event.ctrlKey || event.metaKey || event.altKey;
  // A run knows the US layout, so a key of another is named by its place.
  const key = event.key === ' ' ? 'Space' : /^[!-~]+$/.test(event.key) ? event.key : event.code;
  const showsShift = event.shiftKey && (isShortcut || key.length > 1);
  return [(event.ctrlKey || event.metaKey) && 'ControlOrMeta', event.altKey && 'Alt', showsShift && 'Shift', key]
    .filter(Boolean)
    .join('+');
}

/** The key has changed a value, which is recorded in its place. */
export function consumeKey(): void {
  pending = undefined;
}

/** Records the pending key, if it did anything that a run would not do anyway. */
export function resolveKey(): void {
  if (!pending) return;
  const { event, element, at } = pending;
  pending = undefined;
  const [key, character] = [combinationOf(event), characterOf(event)];
  const takesText = element.matches(TEXT_FIELD) || isRichText(element);
  if (!event.defaultPrevented && isIdle(key, character, element, at)) return;
  if (character && takesText) recordOn(element, 'type', { value: character }, secrecyOf(element));
  else
    recordOn(
      element,
      'press',
      { key },
      { hint: isRichText(element) ? 'rich_text' : /Tab$/.test(key) && !event.defaultPrevented ? 'focus' : undefined },
    );
  if (!character) nameAfresh();
}

function isIdle(key: string, character: string, element: Element, at: number): boolean {
  if (isRichText(element)) return key === 'ControlOrMeta+v' || /^F\d+$/.test(key);
  if (BROWSER_KEYS.test(key)) return true;
  if (element.matches('select')) return !key.endsWith('Tab');
  if (element.matches('textarea') && /Arrow|Page/.test(key)) return true;
  if (element.matches(TEXT_FIELD)) return !!character || EDITING_KEYS.test(key);
  return element.matches('body') && SCROLLING_KEYS.test(key) && hasScrolledSince(at);
}

export function onTextInput(field: HTMLInputElement | HTMLTextAreaElement): void {
  consumeKey();
  const isBox = field.maxLength === 1 && field.value.length === 1;
  recordOn(
    field,
    isBox ? 'type' : 'fill',
    { value: field.value },
    { hint: isBox ? 'box' : undefined, ...secrecyOf(field) },
  );
}

/** Rich text has no value to fill in, so it is recorded as it was typed. Editors cancel this event and do its work. */
export function onRichInput(event: InputEvent | CompositionEvent, hit: Element): void {
  const isText = event instanceof CompositionEvent || /^insert(Text|FromPaste)$/.test(event.inputType);
  const text = event.data ?? (event instanceof InputEvent ? event.dataTransfer?.getData('text/plain') : '');
  if (!isText || !text) return;
  consumeKey();
  const editor = subjectOf(hit);
  const replacesAll =
    squeeze(getSelection()?.toString() ?? '') === shownText(editor) && (shownText(editor) !== '' || text.trim() !== '');
  recordOn(editor, replacesAll ? 'fill' : 'type', { value: text }, { hint: 'rich_text' });
}
