// What Rust can ask about the records that a page shows. It runs beside the page script, in its isolated world.
import { calm } from '../calm';
import { focusedElement, forgetComputed } from '../dom';
import { around } from './around';
import { contentTexts, removeContent, restoreContent } from './content';
import { clickNothing, offers, take } from './offers';
import { locate } from './rows';
import { pageSnapshot } from './snapshot';

declare const trodden: { held: { element?: Element } };

const questions = {
  around: (markers: string[], isForFocus: boolean) =>
    around((isForFocus ? focusedElement() : trodden.held.element) ?? document.documentElement, markers),
  calm,
  clickNothing,
  contentTexts,
  countRequests: () =>
    performance
      .getEntriesByType('resource')
      .filter((it) => /^(fetch|xmlhttprequest)$/.test((it as PerformanceResourceTiming).initiatorType)).length,
  locate,
  offers,
  removeContent,
  restoreContent,
  sessionItems: () => ({ origin, items: origin === 'null' ? [] : Object.entries(sessionStorage) }),
  pageSnapshot,
  take,
};

function wellFormed(_: string, value: unknown): unknown {
  return typeof value === 'string' ? value.toWellFormed() : value;
}

function answering(question: (...args: never[]) => unknown): (...args: never[]) => Promise<unknown> {
  return async (...args) => {
    forgetComputed();
    return JSON.parse(JSON.stringify((await question(...args)) ?? null, wellFormed)) as unknown;
  };
}

const troddenRecords = Object.entries(questions).map(([name, question]) => [name, answering(question)] as const);
Object.assign(globalThis, { troddenRecords: Object.fromEntries(troddenRecords) });
