// From the way in which an agent names an element to a target that will last.
import { focusedElement, isVisible, rootOf } from '../dom';
import { Blocked, type Target } from '../model';
import { labelTexts, nameOf } from '../names';
import { subjectOf, targetsFor } from '../naming/targets';
import { findAll } from '../query';
import { squeeze } from '../text';
import { isOperated } from './controls';

interface Pinned {
  /** Null if the given one is as good as any. */
  target: Target | null;
  is_password: boolean;
}

/** Without a target, it is about the element that has the focus. */
export function pin(target: Target | null): Pinned {
  const matches = target ? findAll(target) : [focusedElement() ?? document.documentElement];
  if (!matches.length) throw new Blocked({ kind: 'no_match' });
  const [element, other] = target && matches.length > 1 ? namedInFull(target, matches) : matches;
  if (!element || other) return { target: null, is_password: false };
  const [better] = target && (matches.length > 1 || goesByMarkup(target)) ? targetsFor(element) : [];
  const isGain = better && (matches.length > 1 || (!goesByMarkup(better) && rootOf(element) === document));
  return { target: isGain ? better : null, is_password: element.matches('input[type=password]') };
}

function goesByMarkup(target: Target): boolean {
  const isScoped = !!target.in && goesByMarkup({ ...target.in, nth: undefined });
  // Whoever asks for the first of several means the first, whatever it says today.
  const isByPlace = target.nth !== undefined || target.in?.nth !== undefined;
  return !isByPlace && (target.css !== undefined || target.xpath !== undefined || isScoped);
}

/** "Password" is a part of "Password again" too. It means the control that is called just that. */
function namedInFull(target: Target, matches: Element[]): Element[] {
  const wording = target.label ?? target.name ?? target.text;
  if (typeof wording !== 'string' || target.in || target.css || target.xpath || (target.role && target.text)) return [];
  const bare = (text: string): string =>
    squeeze(text)
      .replace(/[\s:*]+$/, '')
      .toLowerCase();
  const isCalledSo = (element: Element): boolean =>
    [nameOf(element), ...labelTexts(element)].some((text) => bare(text) === bare(wording));
  return [...new Set(matches.filter(isVisible).map(subjectOf))].filter((each) => isOperated(each) && isCalledSo(each));
}
