// From a target to the elements that it matches.
import { cellsUnderHeader } from './columns';
import { inDocumentOrder, isSmallestWith, selectCss } from './css';
import { descendants, forgetComputed, isVisible, type Scope } from './dom';
import { Blocked, Refusal, settings, type Target, type Wording } from './model';
import { LABELLED, labelTexts, nameOf } from './names';
import {
  bearersOf,
  canonicalRole,
  checkedState,
  expandedState,
  isAriaHidden,
  isDisabled,
  isSelected,
  levelOf,
  roleOf,
} from './roles';
import { summarise } from './summary';
import { matcher, textOf, verbatim, type Matcher } from './text';

export function findAll(target: Target): Element[] {
  forgetComputed();
  return resolve(target, document);
}

export function findOne(target: Target): Element {
  return theOnly(findAll(target));
}

export function theOnly(elements: Element[]): Element {
  const [first] = elements;
  if (!first) throw new Blocked({ kind: 'no_match' });
  if (elements.length === 1) return first;
  throw new Blocked({ kind: 'ambiguous', count: elements.length, matches: elements.slice(0, 5).map(summarise) });
}

/** Like `findAll` below `top`, for callers that know that the page has not changed since the last search. */
export function resolve(target: Target, top: Scope): Element[] {
  const scopes = target.in ? resolve(target.in, top) : [top];
  let found = [...new Set(scopes.flatMap((scope) => search(target, scope)))];
  for (const keep of filters(target)) found = found.filter(keep);
  if (target.and) found = [...new Set(found).intersection(new Set(resolve(target.and, top)))];
  if (target.or) found = inDocumentOrder([...found, ...resolve(target.or, top)]);
  if (target.nth === undefined) return found;
  const chosen = found.at(target.nth);
  return chosen ? [chosen] : [];
}

function search(target: Target, scope: Scope): Element[] {
  const byAttribute = (attribute: string, wording: Wording, exact: boolean | undefined): Element[] => {
    const matches = matcher(wording, exact, verbatim);
    return descendants(scope, `[${CSS.escape(attribute)}]`).filter((each) =>
      matches(each.getAttribute(attribute) ?? ''),
    );
  };
  if (target.role !== undefined) {
    const role = canonicalRole(target.role);
    return descendants(scope, bearersOf(role)).filter(roleTest(role, target));
  }
  if (target.label !== undefined) {
    const matches = matcher(target.label, target.exact);
    return descendants(scope, LABELLED).filter((element) => labelTexts(element).some(matches));
  }
  if (target.placeholder !== undefined) return byAttribute('placeholder', target.placeholder, target.exact);
  if (target.alt !== undefined) return byAttribute('alt', target.alt, target.exact);
  if (target.title !== undefined) return byAttribute('title', target.title, target.exact);
  if (target.test_id !== undefined) return byAttribute(settings.testIdAttribute, target.test_id, true);
  if (target.column !== undefined) return cellsUnderHeader(target.column, target.exact, scope);
  if (target.css !== undefined) return selectCss(target.css, scope);
  if (target.xpath !== undefined) return selectXPath(target.xpath, scope);
  const matches = matcher(target.text ?? '', target.exact);
  const all = (): Element[] => descendants(scope, '*', scope instanceof Element ? [scope] : []);
  if (typeof target.text !== 'string' || !target.text.trim())
    return all().filter((each) => isSmallestWith(each, matches));
  const top = scope instanceof Element ? scope : scope.documentElement;
  const found = new Set(holdersOf(matcher(target.text, false), top).filter((each) => isSmallestWith(each, matches)));
  return found.size > 1 ? all().filter((each) => found.has(each)) : [...found];
}

/** Words that are not in an element are in nothing below it, which spares most of a page. */
function holdersOf(hasWords: Matcher, element: Element | null, found: Element[] = []): Element[] {
  if (!element || !hasWords(textOf(element))) return found;
  found.push(element);
  for (const parent of [element, element.shadowRoot]) {
    for (let child = parent?.firstChild; child; child = child.nextSibling) {
      if (child instanceof Element) holdersOf(hasWords, child, found);
    }
  }
  return found;
}

function roleTest(role: string, { name, exact, level, state = {} }: Target): (element: Element) => boolean {
  const isNamed = name === undefined ? undefined : matcher(name, exact);
  return (element) =>
    roleOf(element) === role &&
    (level === undefined || levelOf(element) === level) &&
    (state.checked === undefined || checkedState(element) === state.checked) &&
    (state.disabled === undefined || isDisabled(element) === state.disabled) &&
    (state.expanded === undefined || expandedState(element) === state.expanded) &&
    (state.pressed === undefined || (element.ariaPressed === 'true') === state.pressed) &&
    (state.selected === undefined || isSelected(element) === state.selected) &&
    (state.include_hidden === true || !isAriaHidden(element)) &&
    (!isNamed || isNamed(nameOf(element)));
}

export function* filters(target: Target): Generator<(element: Element) => boolean> {
  const { role, label, placeholder, alt, title, test_id, column, css, xpath, has, has_not } = target;
  const holding = (wording: Wording, exact: boolean | undefined, wanted: boolean): ((element: Element) => boolean) => {
    const matches = matcher(wording, exact);
    return (element) => matches(textOf(element)) === wanted;
  };
  const isFoundByText =
    (role ?? label ?? placeholder ?? alt ?? title ?? test_id ?? column ?? css ?? xpath) === undefined;
  if (target.text !== undefined && !isFoundByText) yield holding(target.text, target.exact, true);
  if (target.has_text !== undefined) yield holding(target.has_text, false, true);
  if (target.has_not_text !== undefined) yield holding(target.has_not_text, false, false);
  if (has) yield (element) => resolve(has, element).length > 0;
  if (has_not) yield (element) => resolve(has_not, element).length === 0;
  if (target.only_visible) yield isVisible;
}

function selectXPath(xpath: string, scope: Scope): Element[] {
  const fromScope = scope instanceof Element && xpath.startsWith('/') ? `.${xpath}` : xpath;
  let result: XPathResult;
  try {
    result = document.evaluate(fromScope, scope, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
  } catch {
    throw new Refusal(`\`${xpath}\` is not an XPath that selects elements`);
  }
  return Array.from({ length: result.snapshotLength }, (_, index) => result.snapshotItem(index)).filter(
    (node) => node instanceof Element,
  );
}
