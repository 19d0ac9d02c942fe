// Steps that take Playwright more than one call.
import { type Locator, type Page } from '@playwright/test';
import { drawn, fail, ignore, isPage, type Point, type Timeout, type Values } from './common';
import { fixInPage } from './fixing';

/** Runs JavaScript in the page. A function gets the locator's element, if there is one, and then `values`. */
export function runScript(on: Page | Locator, script: string, options: Values & Timeout = {}): Promise<unknown> {
  const { values = {}, timeout } = options;
  const code = script.trim().replace(/;+$/, '');
  const isFunction = !isPage(on) || /^(async )?function[^]*}$/.test(code);
  const given = { source: isFunction ? `(\n${code}\n)` : `{\n${code}\n}`, values };
  if (!isPage(on)) return on.evaluate((node, it) => window.eval(it.source)(node, it.values), given, { timeout });
  return on.evaluate(async (it) => {
    const result = await window.eval(it.source);
    return typeof result === 'function' ? result(it.values) : result;
  }, given);
}

/** Makes the date stand still at a time in UTC, and `Math.random` give the same numbers in each document. */
export async function fixClockAndSeed(page: Page, { clock, seed }: { clock?: string; seed?: number }): Promise<void> {
  await page.context().addInitScript(fixInPage, { clock: clock ? Date.parse(clock) : null, seed: seed ?? null });
}

/** Fills text, chooses an option or sets a checkbox, by the kind of each field. */
export async function fillForm(fields: { field: Locator; value: string }[], options: Timeout = {}): Promise<void> {
  const kindOf = (element: Element) => {
    const control = element.matches('input, select, textarea')
      ? element
      : (element.closest('label')?.control ?? element);
    if (control.matches('select')) return 'select';
    const toggles = 'input[type=checkbox], input[type=radio], [role$=checkbox], [role$=radio], [role=switch]';
    return control.matches(toggles) ? 'toggle' : 'text';
  };
  for (const { field, value } of fields) {
    const kind = await field.evaluate(kindOf, undefined, options);
    if (kind === 'select') await field.selectOption(value, options);
    else if (kind === 'text') await field.fill(value, options);
    else if (/^(true|yes|on)$/i.test(value)) await field.check(options);
    else if (/^(false|no|off)$/i.test(value)) await field.uncheck(options);
    else fail(`${field} is a checkbox or radio button; give it true or false`);
  }
}

/** What a string means to `selectOption`, for a list that also holds other kinds of choice. */
export const valueOrLabel = (text: string) => ({ valueOrLabel: text }) as { value?: string };

export async function holdingKeys(page: Page, keys: string[], action: () => Promise<void>): Promise<void> {
  for (const key of keys) await page.keyboard.down(key);
  await action();
  for (const key of keys) await page.keyboard.up(key);
}

type Edge = 'top' | 'bottom' | 'left' | 'right';

export async function scrollTo(on: Page | Locator, to: Edge | Point, options: Timeout = {}): Promise<void> {
  const far = 1e9;
  const edges = { top: { top: -far }, bottom: { top: far }, left: { left: -far }, right: { left: far } };
  const place = { ...(typeof to === 'string' ? edges[to] : { left: to.x, top: to.y }), behavior: 'instant' as const };
  if (isPage(on)) await on.evaluate((place) => window.scrollTo(place), place);
  else await on.evaluate((element, place) => element.scrollTo(place), place, options);
  await drawn(isPage(on) ? on : on.page());
}

/** Turns the mouse wheel over the middle of the element or the page. */
export async function scrollBy(on: Page | Locator, { x, y }: Point, options: Timeout = {}): Promise<void> {
  const page = isPage(on) ? on : on.page();
  if (isPage(on)) await on.mouse.move(...(await on.evaluate(() => [innerWidth / 2, innerHeight / 2] as const)));
  else await on.hover(options);
  await page.mouse.wheel(x, y);
  await drawn(page);
}

export async function dragBy(held: Locator, by: Point, options: Timeout & { position?: Point } = {}): Promise<void> {
  await held.hover(options);
  const box = (await held.boundingBox()) ?? fail(`${held} is not visible`);
  const border = await held.evaluate((element) => ({ x: element.clientLeft, y: element.clientTop }));
  const { position = { x: box.width / 2 - border.x, y: box.height / 2 - border.y } } = options;
  const { mouse } = held.page();
  await mouse.down();
  await mouse.move(box.x + border.x + position.x + by.x, box.y + border.y + position.y + by.y, { steps: 8 });
  await mouse.up();
}

/** Goes to the element, or to a position in the page, and then presses or lets go. */
export async function usePointer(
  on: Page | Locator,
  change: 'down' | 'move' | 'up',
  { position, button, timeout }: Timeout & { position?: Point; button?: 'left' | 'right' | 'middle' } = {},
): Promise<void> {
  const { mouse } = isPage(on) ? on : on.page();
  if (!isPage(on)) await on.scrollIntoViewIfNeeded({ timeout });
  const box = isPage(on) ? null : await on.boundingBox();
  const to = box ? { x: box.x + (position?.x ?? box.width / 2), y: box.y + (position?.y ?? box.height / 2) } : position;
  if (to) await mouse.move(to.x, to.y, { steps: 5 });
  if (change !== 'move') await mouse[change]({ button });
}

/** Does the action only if its element comes in time. */
export async function ifThere(
  element: Locator,
  action: () => Promise<void>,
  { timeout = 1000, state }: Timeout & { state?: 'attached' } = {},
): Promise<void> {
  const isThere = element
    .first()
    .waitFor({ timeout, state })
    .then(() => true, ignore);
  if (await isThere) await action();
}
