// Lets Trodden ask a page that Playwright drives. It runs in the app's own world, and adds only a symbol to it.
import { forgetComputed } from '../../browser/page/dom';

type Questions = Record<string, (element: Element | null, ...args: never[]) => unknown>;

export function answerTo(questions: Questions): void {
  async function answer(question: string, element: Element | null, args: never[]): Promise<string> {
    forgetComputed();
    const value = (await questions[question]?.(element, ...args)) ?? null;
    return JSON.stringify(value, (_, it: unknown) => (typeof it === 'string' ? it.toWellFormed() : it));
  }
  Object.defineProperty(globalThis, Symbol.for('trodden.look'), { value: answer, configurable: true });
}
