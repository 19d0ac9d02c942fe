// From an element that somebody points at to its targets, and from a target to the elements that it matches.
import { controlOf } from '../dom';
import type { Target } from '../model';
import { subjectOf, targetsFor } from '../naming/targets';
import { findAll } from '../query';
import { summarise } from '../summary';
import { tell } from './channel';
import { markElements } from './toolbar';

const MOST_DESCRIBED = 10;
const MOST_OUTLINED = 200;

/** A step that is aimed at a label is meant for its field. */
export function pickedAt(hit: Element): Element {
  return controlOf(subjectOf(hit));
}

export function tellPicked(hit: Element): void {
  tell('picked', { targets: targetsFor(pickedAt(hit)) });
}

export function showMatches(target: Target): string[] {
  const elements = findAll(target);
  const described = elements.slice(0, MOST_DESCRIBED).map(summarise);
  const { top: upper = 0, bottom = 0 } = elements[0]?.getBoundingClientRect() ?? {};
  if (upper < 0 || bottom > innerHeight) elements[0]?.scrollIntoView({ block: 'center', behavior: 'instant' });
  markElements(elements.slice(0, MOST_OUTLINED));
  return described;
}

export const unmark = (): void => markElements([]);
