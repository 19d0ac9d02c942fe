// Expectations about elements.
import { isColumnMissing } from './columns';
import { controlOf, focusedElement, isVisible } from './dom';
import { isFadedOut } from './fading';
import { toggleState, valueOf } from './fields';
import { Blocked, Refusal, type Target, type TextRule, type Wording } from './model';
import { sortableTexts, type SortedWay, sortedWay } from './order';
import { theOnly } from './query';
import { isDisabled, isReadOnly } from './roles';
import { summarise } from './summary';
import { matcher, ruleMatcher, shorten, squeeze, textOf, verbatim } from './text';

type ElementState = 'visible' | 'attached' | 'checked' | 'enabled' | 'editable' | 'focused' | 'empty' | 'in_viewport';

export type Check =
  | { kind: 'is'; wanted: ElementState }
  | { kind: 'text'; wanted: TextRule }
  | { kind: 'texts'; wanted: Wording[] }
  | { kind: 'sorted'; wanted: SortedWay }
  | { kind: 'values'; wanted: Wording[] }
  | { kind: 'value' | 'inner_text'; wanted: Wording }
  | { kind: 'count'; wanted: number | { min?: number; max?: number } }
  | { kind: 'attribute' | 'style'; wanted: { name: string; value?: Wording } }
  | { kind: 'class'; wanted: string };

/** Whether a check holds, and what was seen, in words. */
type Finding = [boolean, string];

/** Throws `Blocked` unless the check, or its opposite if `negated`, holds for the target's matches. */
export async function assertCheck(elements: Element[], check: Check, negated: boolean): Promise<void> {
  const isAboutPresence = check.kind === 'is' && ['visible', 'attached', 'in_viewport'].includes(check.wanted);
  if (isAboutPresence && negated && !elements.length) return;
  const [holds, actual] = await examine(elements, check);
  if (holds !== negated) return;
  throw new Blocked(elements.length ? { kind: 'differs', actual } : { kind: 'no_match' });
}

/** That no cell of a column has some text says nothing if the column has gone, or has another name. */
export function requireColumn({ column, exact, text, has_text, has_not_text, has, has_not }: Target): void {
  const isAboutContent = (text ?? has_text ?? has_not_text ?? has ?? has_not) !== undefined;
  if (column !== undefined && isAboutContent && isColumnMissing(column, exact))
    throw new Blocked({ kind: 'differs', actual: 'no table has that column' });
}

async function examine(elements: Element[], check: Check): Promise<Finding> {
  if (check.kind === 'count') {
    const { min = 0, max = Infinity } =
      typeof check.wanted === 'number' ? { min: check.wanted, max: check.wanted } : check.wanted;
    return [
      elements.length >= min && elements.length <= max,
      elements.length === 1 ? 'there is 1' : `there are ${elements.length}`,
    ];
  }
  if (check.kind === 'texts') return compareLists(elements.map(textOf), check.wanted, squeeze);
  if (check.kind === 'sorted') return examineOrder(elements, check.wanted);
  const element = theOnly(elements);
  switch (check.kind) {
    case 'is': {
      const holds = await hasState(element, check.wanted);
      return [
        holds,
        `${summarise(element).replace(/ \(hidden\)$/, '')} is ${holds ? '' : 'not '}${check.wanted.replace('_', ' the ')}`,
      ];
    }
    case 'text':
      return [ruleMatcher(check.wanted, squeeze)(textOf(element)), `its text is ${quote(squeeze(textOf(element)))}`];
    case 'inner_text': {
      const drawn = element instanceof HTMLElement ? element.innerText : textOf(element);
      return [matcher(check.wanted, true, verbatim)(drawn), `its inner text is ${JSON.stringify(shorten(drawn, 300))}`];
    }
    case 'value':
      return [matcher(check.wanted, true, verbatim)(valueOf(element)), `its value is ${quoteValue(element)}`];
    case 'values': {
      const select = controlOf(element);
      if (!(select instanceof HTMLSelectElement)) throw new Refusal(`${summarise(element)} is not a select element`);
      return compareLists(
        [...select.selectedOptions].map((option) => option.value),
        check.wanted,
        verbatim,
      );
    }
    case 'attribute':
    case 'style': {
      const { name, value } = check.wanted;
      const actual =
        check.kind === 'style' ? getComputedStyle(element).getPropertyValue(name) : element.getAttribute(name);
      if (actual === null) return [false, `it has no ${name}`];
      return [value === undefined || matcher(value, true, verbatim)(actual), `its ${name} is ${quote(actual)}`];
    }
    case 'class': {
      const hasAll = squeeze(check.wanted)
        .split(' ')
        .every((name) => element.classList.contains(name));
      return [hasAll, `its classes are ${quote(element.classList.value)}`];
    }
  }
}

/** Too few texts are neither in order nor out of it. */
function examineOrder(elements: Element[], wanted: SortedWay): Finding {
  if (!elements.length) throw new Blocked({ kind: 'no_match' });
  const texts = sortableTexts(elements.map(textOf));
  const first = texts.slice(0, 10).map((text) => `"${shorten(text, 60)}"`);
  const actual = `they are ${first.join(', ') || 'empty'}${texts.length > 10 ? ` and ${texts.length - 10} more` : ''}`;
  if (new Set(texts).size > 1) return [sortedWay(texts) === wanted, actual];
  throw new Blocked({ kind: 'differs', actual: `an order takes two different texts, and ${actual}` });
}

function compareLists(actual: string[], wanted: Wording[], tidy: (text: string) => string): Finding {
  const holds =
    actual.length === wanted.length && wanted.every((each, at) => matcher(each, true, tidy)(actual[at] ?? ''));
  return [
    holds,
    `they are ${
      actual
        .slice(0, 20)
        .map((each) => quote(tidy(each)))
        .join(', ') || 'none'
    }`,
  ];
}

async function hasState(element: Element, state: ElementState): Promise<boolean> {
  switch (state) {
    case 'visible':
      return isVisible(element) && !isFadedOut(element);
    case 'attached':
      return true;
    case 'checked':
      return toggleState(element);
    case 'enabled':
      return !isDisabled(controlOf(element));
    case 'editable': {
      const control = controlOf(element);
      const canTakeInput = control.matches('input, textarea, select, [aria-readonly], [role=textbox], :read-write');
      return canTakeInput && !isDisabled(control) && !isReadOnly(control);
    }
    case 'focused':
      return focusedElement() === element || document.activeElement === element;
    case 'empty':
      return element.matches('input, textarea') ? !valueOf(element) : !element.textContent.trim();
    case 'in_viewport':
      return new Promise((done) => {
        new IntersectionObserver(([entry], observer) => {
          observer.disconnect();
          done((entry?.intersectionRatio ?? 0) > 0);
        }).observe(element);
      });
  }
}

function quote(text: string): string {
  return `"${shorten(text, 300)}"`;
}

function quoteValue(element: Element): string {
  return controlOf(element).matches('input[type=password]') ? 'another password' : quote(valueOf(element));
}
