// The expectation that somebody means by pointing at an element.
import { closestAcross, controlOf, isField } from '../dom';
import type { Target } from '../model';
import { findAll } from '../query';
import { checkedState, roleOf } from '../roles';
import { squeeze, textOf } from '../text';
import { tellStep } from './channel';
import { gistOf } from '../naming/alone';
import { recordScrollsFor } from './scrolls';
import { subjectOf, targetsFor } from '../naming/targets';
import { isPasswordField } from './typing';

const ANNOUNCEMENT = '[role=alert], [role=status], output';

export function pointedAt(hit: Element): Element {
  return closestAcross(hit, ANNOUNCEMENT) ?? subjectOf(hit);
}

export function recordExpectation(hit: Element): void {
  const element = pointedAt(hit);
  const control = controlOf(element);
  recordScrollsFor(element);
  const checked = checkedState(control);
  if (checked !== undefined) return tellStep('expect', { checked }, { targets: targetsFor(control) });
  if (isField(control) && !control.matches('[type=submit], [type=button]') && !isPasswordField(control)) {
    return tellStep('expect', { value: control.value }, { targets: targetsFor(control) });
  }
  const announcement = { role: roleOf(element) };
  const isTheAnnouncement = element.matches(ANNOUNCEMENT) && findAll(announcement).length === 1;
  const targets = [...(isTheAnnouncement ? [announcement] : []), ...targetsFor(element, { inRow: true })] as Target[];
  const text = gistOf(squeeze(textOf(element)));
  const saysText = (targets[0]?.name ?? targets[0]?.text) !== undefined;
  tellStep('expect', saysText || !text || isField(control) ? { visible: true } : { contains: text }, { targets });
}
