// An element's text, and the ways of comparing texts.
import { computed } from './dom';
import type { TextRule, Wording } from './model';

export type Matcher = (actual: string) => boolean;

export function squeeze(text: string): string {
  return text
    .replace(/[\u200b\u00ad]/g, '')
    .replace(/\s+/g, ' ')
    .trim();
}

/** Rust hides a secret that this mark cuts short, so cut text nowhere else. */
export function shorten(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length).toWellFormed()}…` : text.toWellFormed();
}

/** All the text inside an element, shown or not, but for scripts and styles. */
export const textOf: (element: Element) => string = computed((element) => {
  if (element.matches('script, style, noscript, head, head *')) return '';
  if (element instanceof HTMLInputElement)
    return ['submit', 'button', 'reset'].includes(element.type) ? element.value : '';
  return textOfChildren(element) + (element.shadowRoot ? textOfChildren(element.shadowRoot) : '');
});

function textOfChildren(parent: Node): string {
  let text = '';
  for (let child = parent.firstChild; child; child = child.nextSibling) {
    if (child instanceof Text) text += child.data;
    else if (child instanceof Element) text += textOf(child);
  }
  return text;
}

/** The text as a person would read it, with a space between blocks. */
export function shownText(element: Element): string {
  return squeeze((element instanceof HTMLElement && element.innerText) || textOf(element));
}

/** Patterns see the text as it is. Other tests see both sides through `tidy`. */
export function ruleMatcher(rule: TextRule, tidy: (text: string) => string): Matcher {
  if (rule.pattern !== undefined) {
    const pattern = new RegExp(rule.pattern, (rule.ignore_case ? 'i' : '') + (rule.flags ?? ''));
    return (actual) => pattern.test(actual);
  }
  const fold = (text: string): string => (rule.ignore_case ? tidy(text).toLowerCase() : tidy(text));
  const wanted = fold(rule.equals ?? rule.contains ?? '');
  return rule.equals === undefined ? (actual) => fold(actual).includes(wanted) : (actual) => fold(actual) === wanted;
}

/** A plain wording is all of the text if `exact`, and otherwise a part of it in any case. */
export function matcher(wording: Wording, exact: boolean | undefined, tidy = squeeze): Matcher {
  if (typeof wording !== 'string') return ruleMatcher(wording, tidy);
  return ruleMatcher(exact ? { equals: wording } : { contains: wording, ignore_case: true }, tidy);
}

export function verbatim(text: string): string {
  return text;
}
