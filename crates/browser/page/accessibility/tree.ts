// A page as an ARIA snapshot sees it: the elements that have a role, and the texts between them.
import { isField } from '../dom';
import { nameOf, unescapeCss } from '../names';
import { checkedState, expandedState, isAriaHidden, isDisabled, isSelected, levelOf, ownedBy, roleOf } from '../roles';
import { squeeze } from '../text';

interface AriaNode {
  role: string;
  name: string;
  attributes?: Record<string, string>;
  children?: AriaNode[];
}

type Part = AriaNode | string;

export function ariaTree(root: Element): AriaNode {
  return { role: '', name: '', children: joined(partsOf(root, new Set())) };
}

function partsOf(node: Node, seen: Set<Node>): Part[] {
  if (seen.has(node)) return [];
  seen.add(node);
  if (node instanceof Text) return [node.data];
  if (!(node instanceof Element) || isAriaHidden(node)) return [];
  const role = node.matches('iframe') ? 'iframe' : roleOf(node);
  const gap = getComputedStyle(node).display !== 'inline' || node.matches('br') ? ' ' : '';
  const parts = contentOf(node, seen);
  if (['', 'generic', 'none', 'presentation'].includes(role)) return [gap, ...parts, gap];
  const [name, children] = [squeeze(nameOf(node)), joined(parts)];
  const saysName = children.length === 1 && children[0]?.role === 'text' && children[0].name === name;
  return [{ role, name, attributes: attributesOf(node), children: saysName ? [] : children }];
}

function contentOf(element: Element, seen: Set<Node>): Part[] {
  if (isField(element) && !element.matches('select')) {
    return element.matches('[type=checkbox], [type=radio], [type=file], [type=password]') ? [] : [element.value];
  }
  const slotted = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
  const children = slotted.length ? slotted : [...(element.shadowRoot ?? element).childNodes];
  const generated = (pseudo: string): string =>
    unescapeCss(/^"(.*)"$/.exec(getComputedStyle(element, pseudo).content)?.[1] ?? '');
  const parts = [...children, ...ownedBy(element)].flatMap((child) => partsOf(child, seen));
  return [generated('::before'), ...parts, generated('::after')];
}

function joined(parts: Part[]): AriaNode[] {
  const nodes: AriaNode[] = [];
  let text = '';
  for (const part of [...parts, undefined]) {
    if (typeof part === 'string') {
      text += part;
      continue;
    }
    if (squeeze(text)) nodes.push({ role: 'text', name: squeeze(text) });
    if (part) nodes.push(part);
    text = '';
  }
  return nodes;
}

function attributesOf(element: Element): Record<string, string> {
  const isMixed = element.matches('input[type=checkbox]:indeterminate, [aria-checked=mixed]');
  const all = {
    active: element.matches(':focus'),
    checked: isMixed ? 'mixed' : checkedState(element),
    disabled: isDisabled(element),
    expanded: expandedState(element),
    level: levelOf(element),
    pressed: element.ariaPressed !== 'false' && element.ariaPressed,
    selected: isSelected(element),
    '/url': element.getAttribute('href'),
    '/placeholder': element.getAttribute('placeholder'),
  };
  return Object.fromEntries(Object.entries(all).flatMap(([name, value]) => (value ? [[name, String(value)]] : [])));
}
