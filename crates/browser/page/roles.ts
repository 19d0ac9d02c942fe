// ARIA roles and states, after HTML-AAM.
import { ancestry, closestAcross, computed, contentsOf, hasArea, parentOf, referenced } from './dom';

const ARIA_ROLES = new Set(
  `alert alertdialog application article banner blockquote button caption cell checkbox code columnheader combobox
  complementary contentinfo definition deletion dialog directory document emphasis feed figure form generic grid gridcell
  group heading img insertion link list listbox listitem log main mark marquee math menu menubar menuitem
  menuitemcheckbox menuitemradio meter navigation none note option paragraph presentation progressbar radio radiogroup
  region row rowgroup rowheader scrollbar search searchbox separator slider spinbutton status strong subscript
  superscript switch tab table tablist tabpanel term textbox time timer toolbar tooltip tree treegrid treeitem`.split(
    /\s+/,
  ),
);

const ROLE_OF_TAG = new Map(
  `article:article aside:complementary blockquote:blockquote button:button caption:caption code:code datalist:listbox
  dd:definition del:deletion details:group dfn:term dialog:dialog dt:term em:emphasis fieldset:group figure:figure
  h1:heading h2:heading h3:heading h4:heading h5:heading h6:heading hr:separator html:document ins:insertion li:listitem
  main:main mark:mark math:math menu:list meter:meter nav:navigation ol:list optgroup:group option:option output:status
  p:paragraph progress:progressbar search:search strong:strong sub:subscript sup:superscript svg:img table:table
  tbody:rowgroup textarea:textbox tfoot:rowgroup thead:rowgroup time:time tr:row ul:list`
    .split(/\s+/)
    .map((pair) => pair.split(':') as [string, string]),
);

const ROLE_OF_INPUT: Record<string, string> = {
  button: 'button',
  checkbox: 'checkbox',
  file: 'button',
  hidden: '',
  image: 'button',
  number: 'spinbutton',
  radio: 'radio',
  range: 'slider',
  reset: 'button',
  search: 'searchbox',
  submit: 'button',
};

const SECTIONING = `article, aside, main, nav, section,
  [role=article], [role=complementary], [role=main], [role=navigation], [role=region]`;
const TOGGLE_ROLES = ['checkbox', 'menuitemcheckbox', 'menuitemradio', 'option', 'radio', 'switch', 'treeitem'];
const STATIC_ROLES = ['', 'generic', 'heading', 'img', 'listitem', 'paragraph', 'presentation'];

/** The element's role, or '' if it has none. */
export const roleOf: (element: Element) => string = computed((element) => {
  const stated = statedRole(element);
  if (stated && (stated !== 'presentation' || !insistsOnRole(element))) return stated;
  const implied = impliedRole(element);
  return implied && inheritsPresentation(element) ? 'presentation' : implied;
});

const OTHER_TAGS: Record<string, string> = {
  banner: 'header',
  cell: 'td',
  columnheader: 'th',
  combobox: 'input, select',
  contentinfo: 'footer',
  form: 'form',
  gridcell: 'td',
  img: 'img',
  link: 'a, area',
  listbox: 'select',
  presentation: '*',
  region: 'section',
  rowheader: 'th',
  textbox: 'input',
};

/** A selector for all that `impliedRole` may give the role to. The browser sifts a page much faster than `roleOf` does. */
export function bearersOf(role: string): string {
  const tags = [...ROLE_OF_TAG].filter(([, implied]) => implied === role).map(([tag]) => tag);
  const input = Object.values(ROLE_OF_INPUT).includes(role) ? 'input' : '';
  return ['[role]', ...tags, OTHER_TAGS[role], input].filter(Boolean).join();
}

/** One name for each role that has two. */
export function canonicalRole(role: string): string {
  return role === 'none' ? 'presentation' : role === 'image' ? 'img' : role;
}

function statedRole(element: Element): string | undefined {
  const tokens = element.getAttribute('role')?.toLowerCase().split(/\s+/);
  return tokens?.map(canonicalRole).find((token) => ARIA_ROLES.has(token));
}

/** What can be focused or is labelled stays what it is, even if it is marked as mere presentation. */
function insistsOnRole(element: Element): boolean {
  return element.matches(`[aria-label], [aria-labelledby], [aria-describedby], [aria-live], [aria-controls], [tabindex],
    a[href], :is(button, input, select, textarea):enabled`);
}

function inheritsPresentation(element: Element): boolean {
  if (!/^(li|tbody|thead|tfoot|tr|td|th|dd|dt)$/.test(element.localName)) return false;
  const parent = parentOf(element);
  return !!parent?.matches('ul, ol, dl, table, tbody, thead, tfoot, tr') && roleOf(parent) === 'presentation';
}

function impliedRole(element: Element): string {
  if (element instanceof HTMLInputElement) {
    const hasSuggestions = /^(email|search|tel|text|url)$/.test(element.type) && element.list;
    return hasSuggestions ? 'combobox' : (ROLE_OF_INPUT[element.type] ?? 'textbox');
  }
  if (element instanceof HTMLSelectElement) return element.multiple || element.size > 1 ? 'listbox' : 'combobox';
  switch (element.localName) {
    case 'a':
    case 'area':
      return element.hasAttribute('href') ? 'link' : '';
    case 'header':
      return closestAcross(element, SECTIONING) ? '' : 'banner';
    case 'footer':
      return closestAcross(element, SECTIONING) ? '' : 'contentinfo';
    case 'form':
      return element.matches('[aria-label], [aria-labelledby]') ? 'form' : '';
    case 'section':
      return element.matches('[aria-label], [aria-labelledby]') ? 'region' : '';
    case 'img':
      return element.getAttribute('alt') === '' && !element.getAttribute('title') && !insistsOnRole(element)
        ? 'presentation'
        : 'img';
    case 'td':
      return element.closest('table')?.matches('[role=grid], [role=treegrid]') ? 'gridcell' : 'cell';
    case 'th':
      return headerRole(element);
    default:
      return ROLE_OF_TAG.get(element.localName) ?? '';
  }
}

/** Without a scope, a header heads its row if it stands beside data. */
function headerRole(header: Element): string {
  const scope = header.getAttribute('scope');
  if (scope?.startsWith('col')) return 'columnheader';
  if (scope?.startsWith('row')) return 'rowheader';
  const beside = [header.previousElementSibling, header.nextElementSibling];
  const holdsData = (cell: Element | null): boolean =>
    cell?.localName === 'td' && (cell.textContent.trim() !== '' || cell.children.length > 0);
  return beside.some(holdsData) ? 'rowheader' : 'columnheader';
}

/** True if assistive technology does not see the element. */
export const isAriaHidden: (element: Element) => boolean = computed((element) => {
  if (element.matches('script, style, noscript, template') || isInHiddenTree(element)) return true;
  if (element instanceof HTMLSlotElement || (element.localName === 'option' && element.closest('select'))) return false;
  if (getComputedStyle(element).display !== 'contents') return !element.checkVisibility({ visibilityProperty: true });
  return ![...element.childNodes].some((child) =>
    child instanceof Element ? !isAriaHidden(child) : hasArea(contentsOf(child).getBoundingClientRect()),
  );
});

const isInHiddenTree: (element: Element) => boolean = computed((element) => {
  if (element.getAttribute('aria-hidden')?.toLowerCase() === 'true') return true;
  if (element.parentElement?.shadowRoot && !element.assignedSlot) return true;
  const parent = parentOf(element);
  return getComputedStyle(element).display === 'none' || (!!parent && isInHiddenTree(parent));
});

/** Undefined for what cannot be checked. */
export function checkedState(element: Element): boolean | undefined {
  if (element instanceof HTMLInputElement && ['checkbox', 'radio'].includes(element.type)) return element.checked;
  return TOGGLE_ROLES.includes(roleOf(element)) ? element.ariaChecked === 'true' : undefined;
}

export function isDisabled(element: Element): boolean {
  if (element.matches(':disabled')) return true;
  if (STATIC_ROLES.includes(roleOf(element))) return false;
  return ancestry(element).find((each) => each.ariaDisabled !== null)?.ariaDisabled === 'true';
}

export function isReadOnly(element: Element): boolean {
  return element.matches('input, textarea') ? element.hasAttribute('readonly') : element.ariaReadOnly === 'true';
}

export function isSelected(element: Element): boolean {
  return element instanceof HTMLOptionElement ? element.selected : element.ariaSelected === 'true';
}

export function expandedState(element: Element): boolean | undefined {
  if (element instanceof HTMLDetailsElement) return element.open;
  return element.ariaExpanded === null ? undefined : element.ariaExpanded === 'true';
}

export function levelOf(element: Element): number {
  return Number(/^h([1-6])$/.exec(element.localName)?.[1] ?? element.ariaLevel);
}

export function ownedBy(element: Element): Element[] {
  return referenced(element, 'aria-owns');
}
