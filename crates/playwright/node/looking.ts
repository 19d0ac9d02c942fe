// Looking at the test's pages, and at a second tab that the test knows nothing of.
import type { ElementHandle, Frame, Locator, Page } from '@playwright/test';
import { unseen, within, type Params } from './channel';

export interface Question {
  question: string;
  args: unknown[];
}

/** What a proposed assertion is about: a text, or a field by its name. */
export interface Assertion {
  text?: string;
  field?: string;
  value?: string;
  is_checked?: boolean;
  is_absent?: boolean;
}

const LONGEST_LOOK = 5000;
const LONGEST_OPENING = 15_000;
let sideTab: Page | undefined;

function askPage(element: Node | null, { question, args }: Question): Promise<string> | undefined {
  type Answer = (question: string, element: Node | null, args: unknown[]) => Promise<string>;
  return (globalThis as unknown as Record<symbol, Answer>)[Symbol.for('trodden.look')]?.(question, element, args);
}

/** `script` is put into a document that does not have it yet. */
export function look(at: Frame | ElementHandle, question: Question, script: string): Promise<unknown> {
  const isFrame = 'childFrames' in at;
  const ask = (): Promise<string | undefined> =>
    isFrame ? at.evaluate(`(${String(askPage)})(null, ${JSON.stringify(question)})`) : at.evaluate(askPage, question);
  const looking = async (): Promise<unknown> => {
    const answer = (await ask()) ?? (await (at as Frame).evaluate(script).then(ask));
    return JSON.parse(answer ?? 'null');
  };
  return within(LONGEST_LOOK, unseen(at, looking));
}

export function elementOf(
  frame: Frame,
  selector: string,
  timeout?: number,
  state?: 'visible' | null,
): Promise<ElementHandle | null> {
  return unseen(frame, () => frame.waitForSelector(selector, { state: state ?? 'attached', timeout }));
}

export function sideFrame(): Frame {
  if (!sideTab) throw new Error('no second tab is open');
  return sideTab.mainFrame();
}

/** In the context of `beside`, whose listeners and list of pages do not learn of it. */
export async function openAnew(beside: Page, url: string): Promise<void> {
  await closeSideTab();
  const context = beside.context() as ReturnType<Page['context']> & {
    emit(event: string, ...args: unknown[]): boolean;
    _pages?: Set<Page>;
  };
  await unseen(context, async () => {
    const emit = context.emit;
    context.emit = (event, ...args) => event !== 'page' && emit.call(context, event, ...args);
    sideTab = await context.newPage().finally(() => (context.emit = emit));
    context._pages?.delete(sideTab);
    await sideTab.goto(url, { timeout: LONGEST_OPENING });
  });
}

export async function closeSideTab(): Promise<void> {
  const tab = sideTab;
  sideTab = undefined;
  if (!tab) return;
  // What a page sends as it is left is seen only while its tab is still there.
  await unseen(tab, () => tab.goto('about:blank', { timeout: LONGEST_LOOK })).catch(() => undefined);
  await unseen(tab, () => tab.close());
}

/** How many things in the frame could satisfy the assertion that has these parameters. */
export function countMatches(frame: Frame, { selector, expectedText }: Params): Promise<number> {
  const part = (expectedText as { string?: string }[] | undefined)?.[0]?.string;
  const count = async (): Promise<number> => {
    const texts = await frame.locator(String(selector ?? ':root').replace(/ >> nth=-?\d+$/, '')).allTextContents();
    return part ? texts.join('\n').split(part).length - 1 : texts.length;
  };
  return within(LONGEST_LOOK, unseen(frame, count));
}

/** Asks the second tab just what the proposed code would. */
export function holds({ text, field, value, is_checked, is_absent }: Assertion): Promise<boolean> {
  const frame = sideFrame();
  const locator: Locator =
    text === undefined ? frame.locator(`[name=${JSON.stringify(field)}]`) : frame.getByText(text);
  const check = async (): Promise<boolean> => {
    const count = await locator.count();
    if (text !== undefined) return is_absent ? count === 0 : locator.first().isVisible();
    if (count !== 1) return false;
    return value === undefined ? (await locator.isChecked()) === is_checked : (await locator.inputValue()) === value;
  };
  return within(LONGEST_LOOK, unseen(frame, check));
}
