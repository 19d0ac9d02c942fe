// One element of the snapshot: its targets, what it is, and the way to those around it.
import { button, facts, fill, h, note, scrollable, type Child } from '../elements';
import { documentIn, enclosing, frameAround } from '../snapshot/geometry';
import { STATE_ATTRIBUTE } from '../snapshot/styles';
import type { Panel } from '../tabs';
import type { Inspector } from '../targets/inspector';

const MOST_LISTED = 30;
/** The viewer's own doing. */
const ADDED_ATTRIBUTES = [STATE_ATTRIBUTE, 'srcset', 'srcdoc', 'sandbox'];

export function elementPanel(inspector: Inspector): Panel {
  const element = h('div', scrollable('panel columns', 'Element'));
  const show = (): void => {
    if (element.hidden) return;
    const hadFocus = element.matches(':focus-within');
    const { chosen, snapshot } = inspector;
    const advice = snapshot ? 'Point at an element in the page, or type a target.' : 'This view is no snapshot.';
    fill(element, chosen ? elementDetails(inspector, chosen) : note(advice));
    if (hadFocus) element.focus();
  };
  inspector.onChange(show);
  return { name: 'Element', element, onShown: show };
}

function elementDetails(inspector: Inspector, chosen: Element): Child {
  const { search, snapshot, matches } = inspector;
  if (!search || !snapshot) return undefined;
  const engine = search.engineOf(chosen.ownerDocument);
  const choice = (isCurrent: boolean, act: () => void, words: string): Child =>
    button({ class: 'choice', 'aria-current': String(isCurrent) }, act, words);
  const links = (all: Element[]): Child =>
    all.map((each) => [button('chip', () => inspector.pick(each), each.localName + (each.id && `#${each.id}`)), ' ']);
  const around = [];
  for (let at: Element | undefined = chosen; (at = enclosing(at) ?? frameAround(at, snapshot.document));)
    around.unshift(at);
  const inside = [chosen.shadowRoot, documentIn(chosen), chosen]
    .flatMap((parent) => [...(parent?.querySelectorAll(':scope > *, :host > *, :root') ?? [])])
    .filter((each) => !each.matches('head, link'));
  const { width, height } = chosen.getBoundingClientRect();
  const known: [string, Child][] = [
    ['role', engine.roleOf(chosen)],
    ['name', engine.nameOf(chosen)],
    ['value', chosen.matches('input, textarea, select') && (chosen as HTMLInputElement).value],
    ['size', `${Math.round(width)} × ${Math.round(height)}`],
    ['within', around.length > 0 && links(around)],
    ['holds', inside.length > 0 && links(inside.slice(0, MOST_LISTED))],
  ];
  const summarise = (match: Element): string => search.engineOf(match.ownerDocument).summarise(match);
  return [
    h(
      'div',
      '',
      h('p', 'label', 'Targets that find it alone'),
      inspector.targetsOf(chosen).map((text) => choice(text === inspector.text, () => inspector.type(text), text)),
      matches.length > 1 && [
        h('p', 'label', matches.length > MOST_LISTED ? `The first ${MOST_LISTED} matches` : 'Matches'),
        matches.slice(0, MOST_LISTED).map((it) => choice(it === chosen, () => inspector.choose(it), summarise(it))),
      ],
    ),
    h('div', '', openingTag(chosen), facts(known.filter(([, value]) => value))),
  ];
}

function openingTag(element: Element): Child {
  const attributes = element.getAttributeNames().filter((name) => !ADDED_ATTRIBUTES.includes(name));
  const attribute = (name: string): Child => {
    const value = element.getAttribute(name) ?? '';
    return [
      ' ',
      h('span', 'key', name),
      value && ['=', h('span', 'string', `"${value.replace(/(?<=^.{200}).+/s, '…')}"`)],
    ];
  };
  return h('pre', 'markup', `<${element.localName}`, attributes.map(attribute), '>');
}
