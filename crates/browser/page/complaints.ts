// The errors that a page shows of its own accord.
import { descendants, isVisible } from './dom';
import { nameOf } from './names';
import { shorten, shownText } from './text';

export const COMPLAINT = '[role=alert], [class*=error], [class*=invalid], [class*=danger]';
const NO_MESSAGE = 'a, button, input, select, textarea, label, option, [role=button]';
const MOST_COMPLAINTS = 3;

export function complaints(): string[] {
  const isRefused = (field: HTMLInputElement): boolean => !field.form?.noValidate && isVisible(field);
  const ofBrowser = (descendants(document, ':is(input, select, textarea):user-invalid') as HTMLInputElement[])
    .filter(isRefused)
    .map((field) => [nameOf(field), field.validationMessage].filter(Boolean).join(': '));
  const describing = descendants(document, '[aria-invalid=true]')
    .flatMap((field) => field.getAttribute('aria-errormessage') ?? [])
    .flatMap((id) => document.getElementById(id) ?? []);
  // A block that is marked so as a whole has its field and its label in it, and a button may be marked for its colour.
  const marked = descendants(document, COMPLAINT).filter(
    (each) => !each.closest(NO_MESSAGE) && !each.querySelector(`input, select, textarea, ${COMPLAINT}`),
  );
  const ofPage = [...describing, ...marked].filter(isVisible).map(shownText);
  const texts = [...ofBrowser, ...ofPage].filter((text) => /\p{L}/u.test(text)).map((text) => shorten(text, 200));
  return [...new Set(texts)].slice(0, MOST_COMPLAINTS);
}
