// What a page shows that an expectation could be about.
import { descendants, isField, isVisible, unwrapped } from '../dom';
import type { Target } from '../model';
import { labelTexts, nameOf } from '../names';
import { findAll, resolve } from '../query';
import { roleOf } from '../roles';
import { shownText, squeeze } from '../text';
import { mainPart } from './content';
import { isSearchField } from './forms';
import { rowAround } from './rows';

interface SeenField {
  name: string;
  /** For a checkbox or a radio button, "true" or "false". */
  value: string;
  is_toggle: boolean;
  is_visible: boolean;
  target: Target;
}

interface PageSnapshot {
  url: string;
  status: number;
  fields: SeenField[];
  search: Target | null;
  messages: string[];
  headings: string[];
  rows: number;
  last_page: string | null;
  lines: string[];
  complaints: string[];
  forms: [action: string, buttons: string][];
  asks_password: boolean;
  has_landmarks: boolean;
}

const MESSAGE = '[role=alert], [role=status], [aria-live], output';
const MESSAGE_CLASS = /toast|snackbar|flash|notice|notification|message|\b(alert|success)\b/i;
const MOST_LINES = 3000;

/** `searchWords` suggest which box to search with, where the markup does not say. */
export function pageSnapshot(searchWords: string[]): PageSnapshot {
  const rows = findAll({ role: 'row' }).length;
  const all = descendants(document);
  const fields = all
    .filter(isField)
    .filter((field) => !field.matches('[type=hidden], [type=password], [type=file], [type=submit], [type=button]'));
  const isSearch = (field: Element): boolean =>
    isVisible(field) &&
    field.matches('input') &&
    !field.closest('nav') &&
    (isSearchField(field) || searchWords.some((word) => nameOf(field).toLowerCase().includes(word)));
  const main = mainPart();
  const search = fields.find((field) => isSearch(field) && main?.contains(field)) ?? fields.find(isSearch);
  const messages = all.filter(
    (each) => (each.matches(MESSAGE) || MESSAGE_CLASS.test(each.getAttribute('class') ?? '')) && isVisible(each),
  );
  const texts = (elements: Element[]): string[] =>
    [...new Set(elements.map(shownText))]
      .filter((text) => text && text.length <= 200)
      .map((text) => text.toWellFormed());
  return {
    url: location.href,
    status:
      (performance.getEntriesByType('navigation')[0] as PerformanceNavigationTiming | undefined)?.responseStatus ?? 0,
    fields: fields
      .slice(0, 100)
      .filter((field) => field !== search)
      .flatMap(describeField),
    search: (search && targetOfField(search)) ?? null,
    // The innermost, which holds the words and not the buttons.
    messages: texts(
      messages.filter(
        (outer) => !messages.some((inner) => inner !== outer && outer.contains(inner) && shownText(inner)),
      ),
    ),
    headings: texts(resolve({ role: 'heading' }, document)).slice(0, 20),
    rows,
    last_page: lastPage() ?? null,
    lines: (document.body?.innerText ?? '')
      .split(/[\n\t]/)
      .map(squeeze)
      .filter(Boolean)
      .slice(0, MOST_LINES),
    complaints: [
      ...fields.filter((field) => field.matches('[aria-invalid=true]')).map((field) => field.name || nameOf(field)),
      ...texts(all.slice(0, 5000).filter(isRedText)),
    ],
    forms: descendants(document, 'form[method=post i]').map((form) => [
      URL.parse(form.getAttribute('action') ?? '', document.baseURI)?.href ?? '',
      descendants(form, 'button, [type=submit]').map(nameOf).join(),
    ]),
    asks_password: descendants(document, '[type=password]').some(isVisible),
    has_landmarks: !!main && descendants(document, 'nav, [role=navigation]').some((nav) => !main.contains(nav)),
  };
}

/** The furthest of the links that differ from this address by one higher number in the query. */
function lastPage(): string | undefined {
  const here = new URLSearchParams(location.search);
  const later = descendants(document, 'a[href]').flatMap((link) => {
    const url = rowAround(link)?.matches('tr, [role=row]')
      ? null
      : URL.parse(link.getAttribute('href') ?? '', document.baseURI);
    const changed = [...unwrapped(url?.searchParams ?? [])].filter(([name, value]) => here.get(name) !== value);
    const [name = '', number = ''] = changed.length === 1 ? (changed[0] ?? []) : [];
    // Any other link with a number might do something to a record.
    const isPager = link.matches('[rel=next], [rel=last], nav *') || /^(p|page|paged|offset|start)$/i.test(name);
    const isLater = isPager && /^\d+$/.test(number) && Number(number) > Number(here.get(name) ?? 1);
    return url?.origin === location.origin && url.pathname === location.pathname && isLater ? [{ url, number }] : [];
  });
  return later.sort((a, b) => Number(b.number) - Number(a.number))[0]?.url.href;
}

/** Red is how apps of any make and language complain. */
function isRedText(element: Element): boolean {
  const hasText = [...element.childNodes].some((node) => node instanceof Text && node.data.trim());
  if (!hasText || element.closest('a, button, [role=button]') || !isVisible(element)) return false;
  const isRed = (colour: string): boolean => {
    const [red = 0, green = 0, blue = 0, alpha = 1] = colour.startsWith('rgb')
      ? (colour.match(/[\d.]+/g) ?? []).map(Number)
      : [];
    return alpha > 0 && red >= 85 && red > 1.8 * Math.max(green, blue);
  };
  const { color, backgroundColor } = getComputedStyle(element);
  return isRed(color) || isRed(backgroundColor);
}

function describeField(field: HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement): SeenField[] {
  const target = targetOfField(field);
  const is_toggle = field.matches('[type=checkbox], [type=radio]');
  const value = is_toggle ? String((field as HTMLInputElement).checked) : field.value.toWellFormed();
  return target ? [{ name: field.name, value, is_toggle, is_visible: isVisible(field), target }] : [];
}

function targetOfField(field: Element): Target | undefined {
  const label = squeeze(labelTexts(field)[0] ?? '').replace(/\s*\*$/, '');
  const [name, role] = [field.getAttribute('name'), roleOf(field)];
  const candidates: (Target | '' | null)[] = [
    label && { label },
    label && { label, exact: true },
    role && nameOf(field) && { role, name: nameOf(field) },
    name && { css: `[name=${JSON.stringify(name)}]` },
    role && { role },
  ];
  return candidates.find((target): target is Target => {
    const found = target ? resolve(target, document) : [];
    return found.length === 1 && found[0] === field;
  });
}
