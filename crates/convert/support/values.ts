// Values from the environment, from pages and from files.
import { randomInt } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test as base, expect, type Download, type Locator, type TestInfo } from '@playwright/test';
import { fail, type Timeout } from './common';

export function env(name: string): string {
  return process.env[name] || fail(`The environment variable ${name} is not set`);
}

const uniqueIds = new WeakMap<TestInfo, string>();

/** Ten lower-case letters and digits, a letter first. Fresh for each test, and constant within it. */
export function uniqueId(): string {
  const digits = Array.from({ length: 10 }, (_, index) => randomInt(index ? 0 : 10, 36).toString(36));
  const id = uniqueIds.get(base.info()) ?? digits.join('');
  uniqueIds.set(base.info(), id);
  return id;
}

/** The path of a file in the nearest `files` folder that has it, from the spec upwards. */
export function dataFile(name: string, folder = dirname(base.info().file)): string {
  const path = join(folder, 'files', name);
  if (existsSync(path)) return path;
  return dirname(folder) === folder ? fail(`There is no files/${name}`) : dataFile(name, dirname(folder));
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
