// One field of a form: what it takes, what it holds and what the app says against it.
import { COMPLAINT } from '../complaints';
import { computed, ancestry, closestAcross, descendants, isRichText, isVisible, labelsOf, referenced } from '../dom';
import type { Target } from '../model';
import { labelTexts, nameOf } from '../names';
import { targetsFor } from '../naming/targets';
import { checkedState, isDisabled, isReadOnly, roleOf } from '../roles';
import { shorten, shownText, squeeze, textOf } from '../text';
import { firstFitting, placeOf } from './areas';

export interface Field {
  target: Target;
  label: string;
  name: string;
  kind: string;
  hint: string;
  placeholder: string;
  place: [x: number, y: number];
  value: string;
  options: { label: string; value: string }[];
  rules: Record<string, string>;
  is_required: boolean;
  is_in_row: boolean;
  error: string | null;
  is_marked_invalid: boolean;
  is_refused_by_browser: boolean;
}

const FIELD =
  'input:not([type=hidden]), select, textarea, [role=combobox], [contenteditable=true], [contenteditable=plaintext-only], iframe';
const NO_DATA = ['submit', 'button', 'reset', 'image', 'range', 'color'];

function editorIn(frame: HTMLIFrameElement): Element | undefined {
  const body = frame.contentDocument?.body;
  return (body?.isContentEditable ? body : body?.querySelector('[contenteditable=true]')) ?? undefined;
}

export function isFillable(element: Element): boolean {
  if (!element.matches(FIELD) || isDisabled(element)) return false;
  if (element instanceof HTMLIFrameElement) return !!editorIn(element);
  if (isRichText(element) && element.parentElement?.isContentEditable) return false;
  if (element instanceof HTMLInputElement && NO_DATA.includes(element.type)) return false;
  // A text field that no key leads to is a decoy, for password managers or for robots.
  if (element.matches('input[tabindex="-1"]:not([type=file], [type=checkbox], [type=radio], [role], [readonly])'))
    return false;
  if (element instanceof HTMLSelectElement) return element.options.length > 1 || element.ariaHidden !== 'true';
  // A widget that is drawn over a select with options is filled through that select.
  const drawnOver = ancestry(element)
    .take(4)
    .some(
      ({ previousElementSibling: before }) =>
        before instanceof HTMLSelectElement && before.ariaHidden === 'true' && isFillable(before),
    );
  const isShell = element.localName !== 'input' && roleOf(element) === 'combobox' && !!element.querySelector('input');
  return (
    element.ariaHidden !== 'true' &&
    !drawnOver &&
    !isShell &&
    (roleOf(element) === 'combobox' || !isReadOnly(element) || opensChoices(element))
  );
}

/** A field that cannot be typed into, and can be clicked. */
function opensChoices(element: Element): boolean {
  return element.matches('input[readonly]') && getComputedStyle(element).cursor === 'pointer';
}

function kindOfField(element: Element): string {
  if (opensChoices(element)) return 'picker';
  if (element instanceof HTMLSelectElement) return element.multiple ? 'multiple' : 'select';
  if (element instanceof HTMLIFrameElement || isRichText(element)) return 'editor';
  if (element.role === 'combobox') return element instanceof HTMLInputElement ? 'autocomplete' : 'picker';
  return element instanceof HTMLInputElement ? element.type : 'textarea';
}

/** The widest stretch around a field that holds no other. */
function ownBlock(element: Element): Element {
  const isAlone = (block: Element): boolean =>
    !block.matches('form, body') &&
    descendants(block, FIELD).every((other) => other === element || !isVisible(other) || !isFillable(other));
  let block = element;
  for (const outer of ancestry(element).drop(1).take(8)) {
    if (!isAlone(outer)) break;
    block = outer;
  }
  return block;
}

/** The first words of the field's block, if they come before it. */
function captionIn(block: Element, field: Element): Element | undefined {
  const texts = document.createTreeWalker(block, NodeFilter.SHOW_TEXT);
  for (let text = texts.nextNode(); text; text = texts.nextNode()) {
    if (!(text.compareDocumentPosition(field) & Node.DOCUMENT_POSITION_FOLLOWING)) break;
    const holder = text.parentElement;
    if (holder && /\p{L}/u.test(text.nodeValue ?? '') && isVisible(holder) && !holder.contains(field)) return holder;
  }
  return undefined;
}

/** What names a field that has no label in the markup. */
export const captionOf = computed((field): Element | undefined => {
  const caption = labelsOf(field).length ? undefined : captionIn(ownBlock(field), field);
  // A block with a heading is a whole section.
  return caption && !caption.closest('h1, h2, h3') && shownText(caption).length < 40 ? caption : undefined;
});

export function describeField(element: Element): Field {
  const block = ownBlock(element);
  // A label around a select has the text of its options too.
  const written = squeeze(
    (labelTexts(element)[0] ?? '').replace(element.matches('select, textarea') ? textOf(element) : '', ''),
  );
  const beside = block.querySelector('label, legend, th') ?? captionOf(element) ?? block.previousElementSibling;
  const near = beside && !beside.querySelector(FIELD) ? shownText(beside) : '';
  const placeholder = element.getAttribute('placeholder') ?? '';
  const label = written || (near.length < 40 && near) || placeholder || (element.getAttribute('name') ?? '');
  const isMarkedInvalid = element.ariaInvalid === 'true';
  const described = isMarkedInvalid
    ? [...referenced(element, 'aria-errormessage'), ...referenced(element, 'aria-describedby')]
    : [];
  const complaints = descendants(block, COMPLAINT).filter(
    (each) => !each.querySelector(`${FIELD}, label`) && !each.closest('label'),
  );
  const complaint = [...complaints, ...described]
    .filter(isVisible)
    .map(shownText)
    .find((text) => text.length > 2);
  const control = 'validity' in element ? (element as HTMLInputElement) : undefined;
  const isRefused = !!control && !control.validity.valid && !control.form?.noValidate;
  const rules = ['pattern', 'min', 'max', 'step', 'minlength', 'maxlength', 'accept'].filter((rule) =>
    element.getAttribute(rule),
  );
  // An id mostly repeats the name, with that of the whole form before it.
  const hints = [element.hasAttribute('name') ? 'type' : 'id', 'class', 'autocomplete', 'inputmode'].map(
    (name) => element.getAttribute(name) ?? '',
  );
  const options = element instanceof HTMLSelectElement ? [...element.options].slice(0, 40) : [];
  return {
    target: fieldTarget(element, written),
    label: shorten(label.replace(/[\s:*]+$|^[\s*]+/g, ''), 60),
    name: element.getAttribute('name') ?? '',
    kind: kindOfField(element),
    placeholder: shorten(placeholder, 80),
    place: placeOf(element),
    hint: shorten([placeholder, ...hints].join(' '), 200),
    value: shorten(heldBy(element), 400),
    options: options.map((option) => ({
      label: squeeze(option.label),
      value: option.disabled || isPrompt(option) ? '' : option.value,
    })),
    rules: Object.fromEntries(rules.map((rule) => [rule, element.getAttribute(rule) ?? ''])),
    is_required:
      element.matches('[required], [aria-required=true]') ||
      label.includes('*') ||
      [block, ...labelsOf(element)].some((each) => each.classList.contains('required')),
    is_in_row:
      !!closestAcross(element, 'tr:has(td ~ td ~ td)') || /[-_[.]\d+[-_\].]/.test(element.getAttribute('name') ?? ''),
    error: complaint ? shorten(complaint, 200) : isRefused ? control.validationMessage : null,
    is_marked_invalid: isMarkedInvalid,
    is_refused_by_browser: isRefused && !complaint,
  };
}

/** A first option that stands for no choice, though it has a value. */
function isPrompt(option: HTMLOptionElement | undefined): boolean {
  return option?.index === 0 && (option.value === '-1' || /^\s*[-—]+(.*[-—])?\s*$/.test(option.label));
}

function heldBy(element: Element): string {
  if (element instanceof HTMLSelectElement && isPrompt(element.selectedOptions[0])) return '';
  if (element instanceof HTMLIFrameElement) return squeeze(editorIn(element)?.textContent ?? '');
  if (checkedState(element) !== undefined) return String(checkedState(element));
  if (element.matches('[type=password]')) return '';
  return 'value' in element ? String(element.value) : squeeze(textOf(element));
}

/** The field in the block that its caption is in. Its place among the page's fields would not last. */
function byCaption(field: Element): Target[] {
  const caption = captionOf(field);
  if (!caption) return [];
  const text = { text: shownText(caption), exact: true, only_visible: true };
  return [
    { css: field.localName, only_visible: true, in: { xpath: `ancestor::*[.//${field.localName}][1]`, in: text } },
  ];
}

function fieldTarget(element: Element, written: string): Target {
  if (element instanceof HTMLIFrameElement) {
    const nth = descendants(document, 'iframe').indexOf(element);
    return {
      ...(editorIn(element)?.localName === 'body' ? { css: 'body' } : { css: '[contenteditable=true]', nth: 0 }),
      frame: descendants(document, 'iframe').length > 1 ? { css: 'iframe', nth } : { css: 'iframe' },
    } as unknown as Target;
  }
  const label = written.replace(/[\s*]+$/, '');
  const whole = `^\\s*${label.replace(/[\s:]+$/, '').replace(/[.*+?^${}()|[\]\\]/g, '\\$&')}[\\s:*]*$`;
  const [role, name, placeholder] = [
    roleOf(element),
    element.getAttribute('name'),
    element.getAttribute('placeholder'),
  ];
  const value = element.matches('[type=radio]') ? `[value=${JSON.stringify(element.getAttribute('value'))}]` : '';
  // An open list of options takes its field's label too.
  const byLabel =
    element.role === 'combobox'
      ? []
      : [
          { label: label.replace(/\s*:$/, '') },
          { label },
          { label: written, exact: true },
          { label: { pattern: whole } },
        ];
  const targets = [
    ...(label ? [...byLabel, ...(role ? [{ role, name: label }] : [])] : []),
    ...(placeholder ? [{ placeholder }] : []),
    ...(name ? [{ css: `[name=${JSON.stringify(name)}]${value}` }] : []),
    ...(role && nameOf(element) ? [{ role, name: nameOf(element), exact: true }] : []),
  ];
  const shown = targets.map((target) => ({ ...target, only_visible: true }));
  const files = descendants(document, 'input[type=file]');
  if (files.includes(element) && !isVisible(element)) return { css: 'input[type=file]', nth: files.indexOf(element) };
  return (
    firstFitting(element, [...targets, ...shown, ...byCaption(element)]) ??
    (targetsFor(element, { byContent: false })[0] as Target)
  );
}
