// Values from the environment, from pages and from files.
import { randomInt } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { test as base, expect, type Download, type Locator, type Page, type TestInfo } from '@playwright/test';
import { fail, ignore, type Timeout } from './common';

export function env(name: string): string {
  return process.env[name] || fail(`The environment variable ${name} is not set`);
}

const uniqueIds = new WeakMap<TestInfo, string[]>();

/** Ten lower-case letters and digits, a letter first. Fresh for each test and each `number`, and constant within them. */
export function uniqueId(number = 1): string {
  const digits = Array.from({ length: 10 }, (_, index) => randomInt(index ? 0 : 10, 36).toString(36));
  const ids = uniqueIds.get(base.info()) ?? [];
  uniqueIds.set(base.info(), ids);
  return (ids[number] ??= digits.join(''));
}

/** Has the page show fixed letters for the test's unique ids while a picture is taken. */
export async function withoutUniqueIds(page: Page, picture: () => Promise<void>): Promise<void> {
  const hide = (source: string) => {
    const [pattern, undo] = [new RegExp(source, 'gi'), [] as (() => void)[]];
    const texts = document.createTreeWalker(document, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
      const text = texts.currentNode as Text;
      const real = text.data;
      if (real.search(pattern) < 0) continue;
      text.data = real.replace(pattern, 'xxxxxxxxxx');
      undo.push(() => (text.data = real));
    }
    for (const field of document.querySelectorAll<HTMLInputElement>('input, textarea')) {
      const real = field.style.cssText;
      if (field.value.search(pattern) < 0) continue;
      field.style.setProperty('color', 'transparent', 'important');
      undo.push(() => (field.style.cssText = real));
    }
    return undo;
  };
  const undo = await page.evaluateHandle(hide, uniqueIds.get(base.info())?.filter(Boolean).join('|') ?? '(?!)');
  await picture().finally(() => undo.evaluate((steps) => steps.forEach((step) => step())).catch(ignore));
}

export function appUrl(): string {
  return base.info().project.use.baseURL?.replace(/\/$/, '') ?? fail('The config has no baseURL');
}

/** The path of a file in the nearest `files` folder that has it, from the spec upwards. */
export function dataFile(name: string, folder = dirname(base.info().file)): string {
  const path = join(folder, 'files', name);
  if (existsSync(path)) return path;
  return dirname(folder) === folder ? fail(`There is no files/${name}`) : dataFile(name, dirname(folder));
}

/** The path of a copy that has another name, and `appended` at its end. */
export function renamedFile(path: string, name: string, appended = ''): string {
  const copy = base.info().outputPath(basename(name));
  writeFileSync(copy, Buffer.concat([readFileSync(path), Buffer.from(appended)]));
  return copy;
}

const hex = (character: string) => character.charCodeAt(0).toString(16);
export const inUrl = (value: string) =>
  encodeURIComponent(value).replace(/[!'()*]/g, (c) => `%${hex(c).toUpperCase()}`);
export const inRegExp = (value: string) => value.replace(/[\\^$.|?*+()[\]{}]/g, '\\$&');
export const inCss = (value: string) => value.replace(/^\d|[^a-zA-Z\d\x80-\uffff]/g, (c) => `\\${hex(c)} `);
export const inXPath = (value: string) => (/['"]/.test(value) ? fail('A value in an XPath holds a quote') : value);
export const asText = (value: unknown) => (typeof value === 'string' ? value : String(JSON.stringify(value)));

/** The value at a path such as `items.0.id`. */
export function valueAt(json: unknown, path: string): string {
  const found = path.split('.').reduce((value, key) => (value as Record<string, unknown> | null)?.[key], json);
  return asText(found ?? '') || fail(`The reply has nothing at ${path}`);
}

/** Waits for a value that is not empty. With a pattern, gives its first group, or else the whole match. */
export async function waitForValue(
  read: () => string | Promise<string | null>,
  { pattern, timeout }: Timeout & { pattern?: RegExp } = {},
): Promise<string> {
  let value = '';
  const attempt = async () => {
    const whole = (await read()) ?? '';
    const match = pattern ? pattern.exec(whole) : [whole];
    value = match?.[1] ?? match?.[0] ?? '';
    return value;
  };
  await expect.poll(attempt, { message: 'a value that is not empty', timeout }).toMatch(/\S/);
  return value;
}

export async function shownText(locator: Locator): Promise<string> {
  const text = await locator.evaluate((element) => (element as HTMLElement).innerText || element.textContent || '');
  return text
    .replace(/[\u200b\u00ad]/g, '')
    .replace(/\s+/g, ' ')
    .trim();
}

export async function readDownload(download: Download): Promise<{ name: string; content: string }> {
  return { name: download.suggestedFilename(), content: readFileSync(await download.path(), 'utf8') };
}

/** One of the project's variables, or a value that its set-up stores. `TRODDEN_VARIABLE_name` in the environment sets it. */
export function variable(name: string, otherwise?: string): string {
  return process.env[`TRODDEN_VARIABLE_${name}`] ?? otherwise ?? fail(`TRODDEN_VARIABLE_${name} is not set`);
}

/** A text with its `{{unique}}`, variables and names from the environment filled in. */
export function fillIn(text: string): string {
  const valueOf = (name: string) => (name === 'unique' ? uniqueId() : /[a-z]/.test(name) ? variable(name) : env(name));
  return text.replace(/\{\{\s*(\w+)\s*\}\}/g, (_, name: string) => valueOf(name));
}
