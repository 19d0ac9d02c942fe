// Accessible names, after the W3C's Accessible Name and Description Computation.
import { childrenOf, computed, descendants, labelsOf, referenced } from './dom';
import { isAriaHidden, ownedBy, roleOf } from './roles';
import { squeeze, textOf } from './text';

const NAMED_BY_CONTENT = new Set(
  `button cell checkbox columnheader gridcell heading link menuitem menuitemcheckbox menuitemradio option radio row
  rowheader switch tab tooltip treeitem`.split(/\s+/),
);
const NEVER_NAMED = new Set(
  `caption code definition deletion emphasis generic insertion mark paragraph presentation strong subscript superscript
  term time`.split(/\s+/),
);
/** With the two sets above, the roles whose content is a part of the name of what encloses them. */
const PLAIN_CONTAINERS = new Set(['', 'contentinfo', 'list', 'listitem', 'region', 'rowgroup', 'table']);

interface Walk {
  /** The element being named. */
  subject: Element;
  visited: Set<Element>;
  /** Hidden nodes count when the label that holds them is itself hidden. */
  withHidden: boolean;
  /** The kind of label that the walk is inside of. */
  inside?: 'labelledby' | 'label';
}

export const nameOf: (element: Element) => string = computed((element) => {
  if (NEVER_NAMED.has(roleOf(element))) return '';
  return squeeze(alternative(element, { subject: element, visited: new Set(), withHidden: isAriaHidden(element) }));
});

/** A selector for all that `labelTexts` may have any for. */
export const LABELLED = '[aria-labelledby], [aria-label], button, input, meter, output, progress, select, textarea';

/** The texts that `label` in a target is compared with. */
export function labelTexts(element: Element): string[] {
  const named = referenced(element, 'aria-labelledby');
  if (named.length) return named.map(textOf);
  return element.ariaLabel?.trim() ? [element.ariaLabel] : labelsOf(element).map(textOf);
}

function alternative(element: Element, walk: Walk): string {
  if (walk.visited.has(element) || element.matches('script, style, noscript, template')) return '';
  if (!walk.withHidden && isAriaHidden(element)) return '';
  if (walk.inside !== 'labelledby') {
    const named = fromLabels(referenced(element, 'aria-labelledby'), walk, 'labelledby');
    if (named) return named;
  }
  walk.visited.add(element);
  const role = roleOf(element);
  const value = element === walk.subject ? undefined : embeddedValue(element, role, walk);
  if (value !== undefined) return value;
  if (element.ariaLabel?.trim()) return element.ariaLabel;
  const native = role === 'presentation' ? undefined : nativeName(element, walk);
  if (native !== undefined) return native;

  const isPart = element !== walk.subject && (PLAIN_CONTAINERS.has(role) || NEVER_NAMED.has(role));
  if (NAMED_BY_CONTENT.has(role) || walk.inside || isPart || element.localName === 'summary') {
    const content = fromContent(element, walk);
    if (element === walk.subject ? content.trim() : content) return content;
  }
  return role === 'presentation' ? '' : (element.getAttribute('title') ?? '');
}

function fromLabels(labels: Element[], walk: Walk, inside: Walk['inside']): string {
  return labels
    .map((label) => alternative(label, { ...walk, inside, withHidden: walk.withHidden || isAriaHidden(label) }))
    .filter(Boolean)
    .join(' ');
}

/** A control inside another element's name stands for its value. */
function embeddedValue(element: Element, role: string, walk: Walk): string | undefined {
  switch (role) {
    case 'textbox':
    case 'searchbox':
      return 'value' in element ? String(element.value) : element.textContent;
    case 'combobox':
    case 'listbox': {
      if (element instanceof HTMLInputElement) return element.value;
      const chosen =
        element instanceof HTMLSelectElement
          ? [...element.selectedOptions]
          : descendants(element, '[role=option][aria-selected=true]');
      return chosen.map((option) => alternative(option, walk)).join(' ');
    }
    case 'meter':
    case 'progressbar':
    case 'scrollbar':
    case 'slider':
    case 'spinbutton':
      return element.ariaValueText ?? element.ariaValueNow ?? element.getAttribute('value') ?? '';
    case 'menu':
      return '';
    default:
      return undefined;
  }
}

function nativeName(element: Element, walk: Walk): string | undefined {
  const title = element.getAttribute('title') ?? '';
  const labels = labelsOf(element);
  if (element instanceof HTMLInputElement && ['button', 'submit', 'reset'].includes(element.type)) {
    if (element.value.trim()) return element.value;
    return element.type === 'button' ? title : element.type === 'submit' ? 'Submit' : 'Reset';
  }
  if (labels.length && walk.inside !== 'labelledby') return fromLabels(labels, walk, 'label');
  if (element.matches('input[type=file]')) return 'Choose File';
  if (element.matches('input[type=image]')) return element.getAttribute('alt') || title || 'Submit';
  if (element.matches('input, textarea, select')) return title || (element.getAttribute('placeholder') ?? '');
  if (element.matches('option[label], optgroup[label]')) return element.getAttribute('label') || undefined;
  if (element.matches('img, area')) return element.getAttribute('alt')?.trim() || title;

  const captionTag = element instanceof SVGElement ? 'title' : CAPTION_TAGS.get(element.localName);
  const caption = captionTag && childrenOf(element).find((child) => child.localName === captionTag);
  if (caption) return fromLabels([caption], walk, 'label');
  return element.localName === 'table' ? (element.getAttribute('summary') ?? undefined) : undefined;
}

const CAPTION_TAGS = new Map([
  ['fieldset', 'legend'],
  ['figure', 'figcaption'],
  ['table', 'caption'],
]);

function fromContent(element: Element, walk: Walk): string {
  const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
  const children = assigned.length ? assigned : [...(element.shadowRoot ?? element).childNodes, ...ownedBy(element)];
  let text = generated(element, '::before');
  for (const child of children) {
    if (child instanceof Text) text += child.data;
    else if (child instanceof Element) {
      const isInline = getComputedStyle(child).display === 'inline' && child.localName !== 'br';
      text += isInline ? alternative(child, walk) : ` ${alternative(child, walk)} `;
    }
  }
  return text + generated(element, '::after');
}

/** The text of CSS generated content, or its alternative after a slash. */
function generated(element: Element, pseudo: string): string {
  const style = getComputedStyle(element, pseudo);
  const content = style.content;
  if (content === 'none' || content === 'normal' || style.display === 'none' || style.visibility === 'hidden')
    return '';
  const tokens = [...content.matchAll(/"((?:[^"\\]|\\.)*)"|[\w-]+\((?:"(?:[^"\\]|\\.)*"|[^)])*\)|\S+/g)];
  const spoken = tokens.slice(tokens.findIndex((token) => token[0] === '/') + 1);
  if (spoken.some((token) => token[1] === undefined)) return '';
  const text = unescapeCss(spoken.map((token) => token[1]).join(''));
  return style.display === 'inline' ? text : ` ${text} `;
}

export function unescapeCss(text: string): string {
  return text.replace(/\\(?:([\da-f]{1,6}) ?|(.))/gi, (_, hex?: string, char?: string) =>
    hex ? String.fromCodePoint(parseInt(hex, 16)) : (char ?? ''),
  );
}
