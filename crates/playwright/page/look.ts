// What Trodden asks of a page that Playwright drives. It runs in the app's own world, and adds only a symbol to it.
import { calm } from '../../browser/page/calm';
import { focusedElement, forgetComputed } from '../../browser/page/dom';
import { around } from '../../browser/page/records/around';
import { clickNothing } from '../../browser/page/records/offers';
import { pageSnapshot } from '../../browser/page/records/snapshot';

const questions: Record<string, (element: Element | null, ...args: never[]) => unknown> = {
  around: (element, markers: string[]) => around(element ?? focusedElement() ?? document.documentElement, markers),
  calm: (_, quiet: number, most: number) => calm(quiet, most),
  clickNothing,
  pageSnapshot: (_, searchWords: string[]) => pageSnapshot(searchWords),
};

async function answer(question: string, element: Element | null, args: never[]): Promise<string> {
  forgetComputed();
  const value = (await questions[question]?.(element, ...args)) ?? null;
  return JSON.stringify(value, (_, it: unknown) => (typeof it === 'string' ? it.toWellFormed() : it));
}

Object.defineProperty(globalThis, Symbol.for('trodden.look'), { value: answer, configurable: true });
