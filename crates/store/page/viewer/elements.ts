// Making the viewer's own elements. Whatever is not an element goes in as text, never as markup.
import { sentence } from './wording';

export type Child = Node | string | false | null | undefined | Child[];

/** `attributes` may be just the class. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: string | Record<string, string>,
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  const all = typeof attributes === 'string' ? { class: attributes } : attributes;
  for (const [name, value] of Object.entries(all)) if (value) element.setAttribute(name, value);
  fill(element, children);
  return element;
}

export function fill(parent: ParentNode, ...children: Child[]): void {
  const all = document.createDocumentFragment();
  const add = (child: Child): void => (Array.isArray(child) ? child.forEach(add) : void (child && all.append(child)));
  add(children);
  parent.replaceChildren(all);
}

export function button(
  attributes: string | Record<string, string>,
  act: () => unknown,
  ...children: Child[]
): HTMLButtonElement {
  return Object.assign(h('button', attributes, children), { type: 'button', onclick: act });
}

/** Labelled values. One with no label goes on from the one before. */
export function facts(pairs: [string, Child][]): HTMLElement {
  const isNew = (label: string, at: number): boolean => label !== pairs[at - 1]?.[0];
  return h(
    'dl',
    'facts',
    pairs.map(([label, value], at) => [isNew(label, at) && h('dt', '', label), h('dd', '', value)]),
  );
}

/** A message of Trodden's as a sentence, in which what stands between backticks is code. */
export function prose(message: string): Child {
  return sentence(message)
    .split(/`([^`]+)`/)
    .map((part, at) => (at % 2 ? h('code', '', part) : part));
}

export function note(...children: Child[]): HTMLElement {
  return h('p', 'note', children);
}

/** For what scrolls and has no control in it, which the keyboard could not reach otherwise. */
export function scrollable(className: string, label: string): Record<string, string> {
  return { class: className, tabindex: '0', role: 'group', 'aria-label': label };
}

/** Like `scrollIntoView`, which would move the whole page too. */
export function reveal(list: HTMLElement, top: number, height: number): void {
  list.scrollTop = Math.min(Math.max(list.scrollTop, top + height - list.clientHeight), top);
}

/** Where a key leads in a list of `count`, if it is one that moves there. */
export function positionAfter(event: KeyboardEvent, at: number, count: number): number | undefined {
  const moves: Record<string, number> = {
    ArrowUp: at - 1,
    ArrowLeft: at - 1,
    ArrowDown: at + 1,
    ArrowRight: at + 1,
    PageUp: at - 10,
    PageDown: at + 10,
    Home: 0,
    End: count - 1,
  };
  const next = moves[event.key];
  if (next === undefined || !count || event.altKey || event.ctrlKey || event.metaKey) return undefined;
  event.preventDefault();
  return Math.min(Math.max(next, 0), count - 1);
}
