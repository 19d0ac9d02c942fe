// Reporting a step on an element, after the hovers and scrolls that it needs.
import type { Target } from '../model';
import { tellStep, type StepDetails } from './channel';
import { noteInput, recordHoversFor } from './hovers';
import { recordScrollsFor } from './scrolls';
import { targetsFor } from '../naming/targets';

/** A field keeps the name that it had before the first key, however the typing changes the page. */
let lastNamed: { element: Element; targets: Target[] } | undefined;

export function nameAfresh(): void {
  lastNamed = undefined;
}

export function approach(element: Element): Target[] {
  if (lastNamed?.element !== element) {
    recordScrollsFor(element);
    recordHoversFor(element);
    lastNamed = { element, targets: targetsFor(element) };
  }
  return lastNamed.targets;
}

export function recordOn(element: Element, verb: string, options: object, details: StepDetails = {}): void {
  const targets = element.matches('body:read-only, html') && verb !== 'click' ? [] : approach(element);
  tellStep(verb, options, { targets, element, ...details });
  noteInput(element);
}
