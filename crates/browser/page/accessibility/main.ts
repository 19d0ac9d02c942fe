// What the expectations about accessibility need. It is loaded only where one is checked.
import { forgetComputed } from '../dom';
import { prepareAxe, violations, type AccessibilityCheck } from './axe';
import { ariaTree } from './tree';

declare const trodden: { held: { element: Element } };

const methods = {
  prepareAxe,
  violations: (isHeld: boolean, check: AccessibilityCheck) =>
    violations(isHeld ? trodden.held.element : document, check),
  ariaTree(isHeld: boolean) {
    forgetComputed();
    return ariaTree(isHeld ? trodden.held.element : (document.body ?? document.documentElement));
  },
};

Object.assign(globalThis, { troddenAccessibility: methods });
