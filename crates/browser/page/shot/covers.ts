// All that is covered for a screenshot, and where it lies once the page is at rest.
import { coverElement, coverSecrets, onUncover } from '../cover';
import { isVisible } from '../dom';
import type { Box, Target } from '../model';
import { findAll } from '../query';
import { boxInViewport } from '../scrolling';
import { holdStill } from './stillness';
import { replaceUnique, withoutUnique } from './unique';

/** What each of the step's masks has found in this document. */
const maskedElements = new Map<number, Element[]>();

export function maskTarget(target: Target, index: number): void {
  const elements = findAll(target);
  elements.forEach(coverElement);
  maskedElements.set(index, elements);
  onUncover(() => maskedElements.delete(index));
}

export function maskPlaces(index: number): Box[] {
  return (maskedElements.get(index) ?? []).filter(isVisible).map(boxInViewport);
}

/** Gives the boxes of each kind of secret. */
export function coverForShot(secrets: string[], otherSecrets: string[], uniques: string[]): Box[][] {
  uniques.forEach(replaceUnique);
  // A secret may have the run's value in it, and must be known with that replaced too.
  const spellingsOf = (secret: string): string[] => [...new Set([secret, uniques.reduce(withoutUnique, secret)])];
  const covered = [secrets, otherSecrets].map((all) => (all.length ? coverSecrets(all.flatMap(spellingsOf)) : []));
  holdStill();
  const boxesOf = (part: Element | Range): Box[] =>
    [...part.getClientRects()].map(({ x, y, width, height }) => ({ x, y, width, height }));
  return covered.map((parts) => parts.flatMap(boxesOf));
}
