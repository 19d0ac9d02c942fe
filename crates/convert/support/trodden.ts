// What exported tests need beyond Playwright. `trodden export` writes this file.
import { spawn } from 'node:child_process';
import { createHmac, randomInt } from 'node:crypto';
import { existsSync, mkdtempSync, readFileSync, rmSync, statSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { test as base, expect } from '@playwright/test';
import type {
  BrowserContext,
  Dialog,
  Download,
  FrameLocator,
  Locator,
  Page,
  Request,
  TestInfo,
} from '@playwright/test';

export const pause = (milliseconds: number) => new Promise((done) => setTimeout(done, milliseconds));

type Timeout = { timeout?: number };
type Point = { x: number; y: number };
type Values = { values?: Record<string, string> };

// Values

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

// Checks

/** `expect`, for a condition that the test waits for but is not there to prove. */
export const waitUntil = expect;

/** For `toEqual`: a number from `min` to `max`. */
export function between(min: number, max: number) {
  return {
    $$typeof: Symbol.for('jest.asymmetricMatcher'),
    asymmetricMatch: (actual: number) => actual >= min && actual <= max,
    toAsymmetricMatcher: () => `${min} to ${max}`,
  };
}

/** Whether a script's result is truthy. One that throws is neither, and gives its error. */
export function scriptHolds(page: Page, script: string, options: Values = {}): Promise<boolean | string> {
  return runScript(page, script, options).then(Boolean, String);
}

// Tables

type HeaderRule = { equals?: string; contains?: string; ignoreCase?: boolean };

/**
 * A table's data cells under a header: the first that equals the text, whatever its case and spaces, or else the first
 * that contains it. Header rows, footer rows and rows with too few cells give none.
 */
export function cellsUnder(
  scope: Page | FrameLocator | Locator,
  header: string | HeaderRule,
  { exact = false } = {},
): Locator {
  const cellRoles = ['cell', 'gridcell', 'columnheader', 'rowheader'];
  const marked = (tags: string[], roles: string[]) =>
    `*[${[...tags.map((tag) => `self::${tag}`), ...roles.map((role) => `@role='${role}'`)].join(' or ')}]`;
  const table = marked(['table'], ['table', 'grid', 'treegrid']);
  const [row, cell] = [marked(['tr'], ['row']), marked(['td', 'th'], cellRoles)];
  const isTop = 'not(preceding-sibling::tr or ../preceding-sibling::*[tr])';
  const hasOnlyHeaders = "th[not(@scope='row')] and not(td[* or normalize-space()])";
  const isHeaderRow = `parent::thead or *[@role='columnheader'] or th[@scope='col'] or (${isTop} and ${hasOnlyHeaders})`;
  const isTitle = `count(${cell}) = 1 and ${cell}[@colspan > 1]`;
  const headers = `../ancestor::${table}[1]/descendant::${row}[1]/../${row}[${isHeaderRow}][not(${isTitle})][1]/${cell}`;

  const rule =
    typeof header === 'string' ? { equals: header, contains: exact ? undefined : header, ignoreCase: true } : header;
  const [equal, containing] = (['equals', 'contains'] as const).map(
    (test) => `(${headers}[${headerTest(test, rule[test], rule.ignoreCase)}])[1]`,
  );
  const place = (of: string) =>
    `count(${of}/preceding-sibling::${cell}[not(@colspan > 1)]) + sum(${of}/preceding-sibling::${cell}/@colspan[. > 1])`;
  const isUnder = (found = '') => `${found} and ${place('.')} = ${place(found)}`;
  const tests = [
    `parent::${row}[not(${isHeaderRow} or parent::tfoot or @aria-hidden='true')]`,
    `(${isUnder(equal)}) or (not(${equal}) and ${isUnder(containing)})`,
    `count(../${cell}) >= count(${headers})`,
  ];
  // CSS reaches into shadow roots, which XPath does not.
  const cells = scope.locator(['td', 'th', ...cellRoles.map((role) => `[role=${role}]`)].join(', '));
  return cells.locator(`xpath=self::*[${tests.join('][')}]`).describe(`column ${JSON.stringify(header)}`);
}

/** XPath has neither escapes nor a way to fold case, so both are spelt out. */
function headerTest(test: 'equals' | 'contains', text: string | undefined, ignoreCase = false): string {
  if (text === undefined) return 'false()';
  const wanted = (ignoreCase ? text.toLowerCase() : text).replace(/[\s\u200b\u00ad]/g, '');
  const hasCapital = (letter: string) => letter.toUpperCase() !== letter && letter.toUpperCase().length === 1;
  const small = ignoreCase ? [...new Set(wanted)].filter(hasCapital).join('') : '';
  const spaces = ' \u00a0\u00ad\u2002\u2003\u2009\u200a\u200b\u202f\u3000\ufeff';
  const actual = `translate(normalize-space(), '${small.toUpperCase()}${spaces}', '${small}')`;
  // The spaces keep a backslash from hiding a closing quote from Playwright.
  const literal = `translate(concat('${wanted.split("'").join(` ', "'", '`)} ', ''), ' ', '')`;
  return test === 'equals' ? `${actual} = ${literal}` : `contains(${actual}, ${literal})`;
}

/** Whether the texts of all the matches go that way. Too few are neither in order nor out of it. */
export async function isSorted(locator: Locator, way: 'ascending' | 'descending'): Promise<boolean | string> {
  const texts = sortableTexts(await locator.allTextContents());
  return new Set(texts).size > 1 ? sortedWay(texts) === way : `too few different texts: ${JSON.stringify(texts)}`;
}

type SortedWay = 'ascending' | 'descending';

/** Undefined unless the texts go one way by some order that an app may use, and the other way by none. */
function sortedWay(texts: string[]): SortedWay | undefined {
  const values = sortableTexts(texts);
  const lowered = values.map((text) => text.toLowerCase());
  const ways = new Set([
    wayOfNumbers(values.map((text) => amountIn(text, '.'))) ?? wayOfNumbers(values.map((text) => amountIn(text, ','))),
    wayOfNumbers(values.map(momentIn)),
    wayBy(values, compareCodePoints),
    wayBy(lowered, compareCodePoints),
    wayBy(values, new Intl.Collator().compare),
    wayBy(values, new Intl.Collator(undefined, { numeric: true }).compare),
  ]);
  if (ways.has('ascending') === ways.has('descending')) return undefined;
  return ways.has('ascending') ? 'ascending' : 'descending';
}

/** Without the empty ones, and the dashes that stand for those. */
function sortableTexts(texts: string[]): string[] {
  const tidied = texts.map((text) => text.replace(/[\u200b\u00ad]/g, '').replace(/\s+/g, ' '));
  return tidied.map((text) => text.trim()).filter((text) => !/^[\p{Pd}\u2212 ]*$/u.test(text));
}

function wayBy<T>(values: T[], compare: (a: T, b: T) => number): SortedWay | 'neither' {
  const steps = values.slice(1).map((value, at) => compare(values[at] as T, value));
  const [rises, falls] = [steps.some((step) => step < 0), steps.some((step) => step > 0)];
  return rises === falls ? 'neither' : rises ? 'ascending' : 'descending';
}

/** Undefined if one of them is no number. */
function wayOfNumbers(numbers: number[]): SortedWay | 'neither' | undefined {
  return numbers.some(Number.isNaN) ? undefined : wayBy(numbers, (a, b) => a - b);
}

function compareCodePoints(a: string, b: string): number {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  return (a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1);
}

function amountIn(text: string, point: '.' | ','): number {
  const bare = text
    .replace(/[A-Z]{0,2}\p{Sc}|[% '’]/gu, '')
    .replace(/^\u2212/, '-')
    .replace(/^\((.*)\)$/, '-$1');
  const swapped = point === '.' ? bare : bare.replace(/[.,]/g, (mark) => (mark === '.' ? ',' : '.'));
  const isAmount = /^[-+]?(\d+|\d{1,3}(,\d{2,3})*,\d{3}|(?=\.))(\.\d+)?$/.test(swapped);
  return isAmount ? Number(swapped.replace(/,/g, '')) : NaN;
}

function momentIn(text: string): number {
  // Chromium reads a date into anything that ends in a number, such as "Item 3".
  const month = /\b(jan|feb|ma[ry]|apr|ju[nl]|aug|sept?|oct|nov|dec)(r?uary|ch|il|e|y|ust|ember|ober)?\b/i;
  const words = new RegExp(
    `${month.source}|\\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*|\\b(gmt|utc)|[ap]m\\b|\\d[tz]`,
    'gi',
  );
  const plain = text
    .replace(/\bnoon\b/i, '12 pm')
    .replace(/\bmidnight\b/i, '12 am')
    .replace(/(\d+)((?::\d\d){0,2}) ?([ap])\.?m\b\.?/i, (_, hour: string, rest: string, half: string) => {
      return `${hour}${rest || ':00'} ${half}m`;
    })
    .replace(/(?<=\d)(st|nd|rd|th)\b|(?<=[a-z])\.| at\b/gi, '');
  const isDate = (month.test(plain) || /\d[-/.]\d+[-/.]\d/.test(plain)) && !/\p{L}/u.test(plain.replace(words, ''));
  return isDate ? Date.parse(plain) : NaN;
}

// Actions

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

// Requests

/**
 * A string is a path on any site, or a whole address. `*` stands for anything but a slash and `**` for anything. The
 * query counts only if one is written.
 */
type Requests = { url: string | RegExp; method?: string };
type Reply = { status?: number; headers?: Record<string, string>; body?: string; json?: unknown; path?: string };

function isAmong(request: Request, { url, method }: Requests): boolean {
  if (method && method !== request.method()) return false;
  if (typeof url !== 'string') return url.test(request.url());
  const body = url.replace(/\*\*?|[^*]+/g, (part) => (part === '**' ? '.*' : part === '*' ? '[^/?]*' : inRegExp(part)));
  const [site, query] = [url.startsWith('/') ? '[a-z]+://[^/]+' : '', url.includes('?') ? '' : '(\\?.*)?'];
  return new RegExp(`^${site}${body}${query}$`).test(request.url());
}

/** Answers for the server in all the tabs of the page's context. Playwright adds the headers that CORS asks for. */
export async function mockRequests(page: Page, mock: Requests & Reply & { times?: number }): Promise<void> {
  const { url, method, times = Infinity, ...reply } = mock;
  let answered = 0;
  await page.context().route(/^/, (route, request) => {
    return isAmong(request, { url, method }) && answered++ < times ? route.fulfill(reply) : route.fallback();
  });
}

export async function blockRequests(page: Page, requests: Requests): Promise<void> {
  await page.context().route(/^/, (route, request) => (isAmong(request, requests) ? route.abort() : route.fallback()));
}

type CookieUse = { httpOnly?: boolean; secure?: boolean; crossSite?: boolean; value?: string; tamper?: boolean };

/** Checks the cookie, changes it, and gives the value that it had. */
export async function useCookie(page: Page, name: string, use: CookieUse = {}): Promise<string> {
  const { value, tamper, ...flags } = use;
  const url = new URL('/', test.info().project.use.baseURL ?? page.url());
  const isOwn = (domain: string) => `.${url.hostname}`.endsWith(domain.startsWith('.') ? domain : `.${domain}`);
  const old = (await page.context().cookies()).find((it) => it.name === name && isOwn(it.domain));
  if (old || value === undefined || Object.keys(flags).length) {
    const found = old && { httpOnly: old.httpOnly, secure: old.secure, crossSite: old.sameSite === 'None' };
    expect(found, `the cookie ${name}`).toMatchObject(flags);
  }
  const plain = [...(old?.value ?? '').matchAll(/[a-z0-9]/gi)];
  const at = (plain.at(-8) ?? plain[0])?.index ?? 0;
  const altered = old && `${old.value.slice(0, at)}${old.value[at] === '3' ? '4' : '3'}${old.value.slice(at + 1)}`;
  const next = tamper ? altered : value;
  if (next !== undefined) await page.context().addCookies([{ ...(old ?? { name, url: url.href }), value: next }]);
  return old?.value ?? '';
}

// Events

type DialogPlan = { message?: string | RegExp; value?: string; always?: boolean };
const watchers = new WeakMap<BrowserContext, Watcher>();

/** Collects what happens in all the tabs of the page's context, so that a later step can ask for it. */
export function watch(page: Page): Watcher {
  const watcher = watchers.get(page.context()) ?? new Watcher(page.context());
  watchers.set(page.context(), watcher);
  return watcher;
}

class Watcher {
  private readonly context: BrowserContext;
  private readonly errors: string[] = [];
  private readonly unfinished = new Set<Request>();
  private readonly statuses = new Map<Request, number | undefined>();
  private readonly dialogPlans: (DialogPlan & { accept: boolean; used?: boolean })[] = [];
  private popups: Page[] = [];
  private downloads: Download[] = [];

  constructor(context: BrowserContext) {
    this.context = context;
    const watchDownloads = (page: Page) => page.on('download', (download) => this.downloads.push(download));
    context.pages().forEach(watchDownloads);
    context.on('page', (page) => this.popups.push(watchDownloads(page)));
    context.on('weberror', (thrown) => this.errors.push(String(thrown.error())));
    context.on('dialog', (dialog) => this.answer(dialog).catch(ignore));
    context.on('request', (request) => this.unfinished.add(request) && this.statuses.set(request, undefined));
    context.on('requestfinished', (request) => this.unfinished.delete(request));
    context.on('requestfailed', (request) => this.unfinished.delete(request));
    context.on('response', (response) => {
      if (this.statuses.has(response.request())) this.statuses.set(response.request(), response.status());
    });
  }

  /** The oldest tab that the app has opened and that has not been asked for yet. */
  async nextPopup({ timeout }: Timeout = {}): Promise<Page> {
    await expect.poll(() => this.popups.length, { message: 'a new tab or window', timeout }).toBeTruthy();
    return this.popups.shift() as Page;
  }

  async openTab(): Promise<Page> {
    const page = await this.context.newPage();
    this.popups = this.popups.filter((popup) => popup !== page);
    return page;
  }

  /** The download that a click begins, or else the oldest that has not been asked for yet. */
  async nextDownload({ click, timeout }: Timeout & { click?: Locator } = {}): Promise<Download> {
    if (click) this.downloads = [];
    await click?.click({ timeout });
    await expect.poll(() => this.downloads.length, { message: 'a download', timeout }).toBeTruthy();
    const download = this.downloads.shift() as Download;
    expect(await download.failure(), 'the download finishes').toBeNull();
    return download;
  }

  acceptDialog(plan: DialogPlan = {}): void {
    this.dialogPlans.push({ ...plan, accept: true });
  }

  dismissDialog(plan: DialogPlan = {}): void {
    this.dialogPlans.push({ ...plan, accept: false });
  }

  /** Fails unless each dialog whose message was given has opened. */
  async checkDialogs(): Promise<void> {
    const missing = () => this.dialogPlans.filter((plan) => !plan.used).flatMap((plan) => plan.message ?? []);
    await expect.poll(missing, 'dialogs that never opened').toEqual([]);
  }

  forgetRequests(): void {
    this.statuses.clear();
  }

  /** Without `status`, any below 400 will do. */
  wasAnswered({ status, ...requests }: Requests & { status?: number }): boolean {
    const isWanted = (actual?: number) => actual !== undefined && (status ? actual === status : actual < 400);
    return [...this.statuses].some(([request, actual]) => isAmong(request, requests) && isWanted(actual));
  }

  async wasRequested({ status, ...requests }: Requests & { status?: number }): Promise<boolean> {
    await this.settle();
    return [...this.statuses].some(([request, actual]) => isAmong(request, requests) && (!status || actual === status));
  }

  /** But for those whose first line contains a text of `except`. */
  async pageErrors({ except = [] }: { except?: string[] } = {}): Promise<string[]> {
    await this.settle();
    return this.errors.filter((error) => !except.some((text) => error.split('\n')[0]?.includes(text)));
  }

  /** That nothing has happened says little until the pages have had their turn and their answers. */
  private async settle(): Promise<void> {
    const deadline = Date.now() + 2000;
    for (let quietRounds = 0; quietRounds < 2 && Date.now() < deadline;) {
      await Promise.all([pause(25), ...this.context.pages().map(drawn)]);
      quietRounds = this.unfinished.size ? 0 : quietRounds + 1;
    }
  }

  private async answer(dialog: Dialog): Promise<void> {
    const standing = this.dialogPlans.filter((plan) => plan.always).pop();
    const plan = this.dialogPlans.find((plan) => !plan.always && !plan.used) ?? standing;
    if (!plan) return dialog.type() === 'beforeunload' ? dialog.accept() : dialog.dismiss();
    plan.used = true;
    const [said, wanted = said] = [dialog.message(), plan.message];
    const isRight = typeof wanted === 'string' ? said === wanted : wanted.test(said);
    if (!isRight) expect.soft(said, "the dialog's message").toBe(wanted);
    return plan.accept && isRight ? dialog.accept(plan.value ?? dialog.defaultValue()) : dialog.dismiss();
  }
}

// Cleanup

/** Runs `cleanup` however `steps` end. If both fail, the test fails for the reason that `steps` did. */
export async function withCleanup(
  steps: () => Promise<void>,
  cleanup: () => Promise<void>,
  when?: 'unless passed',
): Promise<void> {
  const failures: unknown[] = [];
  await steps().catch((error) => failures.push(error));
  if (when && !failures.length) return;
  allowMoreTime(30_000);
  await cleanup().catch((error) => failures.push(error));
  if (failures.length) throw failures[0];
}

/** For a cleanup, which may run although the step that stores a value never did. */
export const stored = (value: string | undefined) => value ?? fail('The step that stores this value did not run');

// Commands

type CommandOptions = Timeout & {
  credentials?: Record<string, string>;
  status?: string;
  exitCode?: number;
  minTransactions?: number;
  maxSystemExceptions?: number;
  logContains?: string[];
  durationUnder?: number;
};

const KEPT_BYTES = 1 << 20;
const SUCCESS = /^(success|successful|succeeded|ok|passed|complete|completed|done|finished)$/i;

/** Runs a program with a fresh `TRODDEN_RUN_DIR`, and checks the `state.json` and `logs.txt` that it leaves there. */
export async function runCommand(command: string[], options: CommandOptions = {}): Promise<void> {
  const { credentials, status, exitCode = 0, minTransactions, maxSystemExceptions, logContains = [] } = options;
  const limits = [options.timeout, options.durationUnder].filter((limit) => limit !== undefined);
  const folder = mkdtempSync(join(tmpdir(), 'trodden-run-'));
  try {
    const variables = { TRODDEN_URL: base.info().project.use.baseURL, ...process.env, ...credentials };
    const limit = limits.length ? Math.min(...limits) : 600_000;
    const { code, output } = await runProcess(command, { ...variables, TRODDEN_RUN_DIR: folder }, limit);
    expect(code, "the command's exit code").toBe(exitCode);

    const state = readState(join(folder, 'state.json'));
    if (status !== undefined) expect(state?.status.toLowerCase(), 'the status').toBe(status.toLowerCase());
    else if (state) expect(state.status, 'the status').toMatch(SUCCESS);
    if (minTransactions !== undefined) {
      expect(state?.transactions ?? NaN, 'transactions').toBeGreaterThanOrEqual(minTransactions);
    }
    if (maxSystemExceptions !== undefined) {
      expect(state?.systemExceptions ?? NaN, 'system exceptions').toBeLessThanOrEqual(maxSystemExceptions);
    }
    // The log may hold secrets, so no failure quotes it.
    const log = ((await readEnd(join(folder, 'logs.txt'))) ?? output).replace(/\r\n/g, '\n');
    for (const marker of logContains) expect(log.includes(marker), `the log contains "${marker}"`).toBe(true);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** The command has a process group of its own, which is killed when it ends, runs out of time or loses its worker. */
async function runProcess([program = '', ...rest]: string[], env: typeof process.env, limit: number) {
  allowMoreTime(limit);
  const isWindows = process.platform === 'win32';
  const child = spawn(program, rest, { cwd: projectRoot(), env, detached: !isWindows, stdio: 'pipe' });
  child.stdin.end();
  const kill = () => {
    try {
      if (child.pid && isWindows) spawn('taskkill', ['/T', '/F', '/PID', String(child.pid)]);
      else if (child.pid) process.kill(-child.pid, 'SIGKILL');
    } catch {
      // Nothing is left of it.
    }
  };
  const streams = [child.stdout, child.stderr].map((stream) => {
    const kept = { text: '' };
    stream.setEncoding('utf8').on('data', (text) => (kept.text = (kept.text + text).slice(-KEPT_BYTES)));
    return kept;
  });
  const closed = new Promise((done) => child.on('close', done));
  let timer: ReturnType<typeof setTimeout> | undefined;
  process.on('exit', kill);
  const code = await new Promise<number | null>((done, failed) => {
    child.on('exit', done).on('error', failed);
    timer = setTimeout(() => failed(new Error(`The command had not ended after ${limit} ms`)), limit);
  }).finally(() => {
    clearTimeout(timer);
    process.off('exit', kill);
    kill();
  });
  await Promise.race([closed, pause(1000)]);
  return { code, output: streams.map((kept) => kept.text).join('\n') };
}

/** The nearest Trodden project from the spec upwards, or else the current folder. */
function projectRoot(folder = dirname(base.info().file)): string {
  if (['trodden.yaml', '.trodden'].some((name) => existsSync(join(folder, name)))) return folder;
  return dirname(folder) === folder ? process.cwd() : projectRoot(dirname(folder));
}

function readState(path: string): { status: string; transactions?: number; systemExceptions?: number } | undefined {
  const file = statSync(path, { throwIfNoEntry: false });
  if (!file) return undefined;
  try {
    const text = file.isFile() && file.size <= KEPT_BYTES ? readFileSync(path, 'utf8') : '';
    const { status, totals } = JSON.parse(text.replace(/^\ufeff/, ''));
    const { transactions, systemExceptions } = totals ?? {};
    const isCount = (count: number | null) => Number.isInteger(count ?? 0) && (count ?? 0) >= 0;
    const hasTotals = typeof (totals ?? {}) === 'object' && !Array.isArray(totals);
    if (typeof status === 'string' && hasTotals && [transactions, systemExceptions].every(isCount)) {
      return { status, transactions, systemExceptions };
    }
  } catch {
    // The parser's message would quote the file.
  }
  fail('state.json is malformed');
}

async function readEnd(path: string): Promise<string | undefined> {
  const found = statSync(path, { throwIfNoEntry: false });
  if (!found?.isFile()) return undefined;
  const [file, end] = [await open(path), new Uint8Array(Math.min(found.size, KEPT_BYTES))];
  await file.read(end, 0, end.length, found.size - end.length).finally(() => file.close());
  return new TextDecoder().decode(end);
}

// People

type Account = Partial<Record<'username' | 'email' | 'password' | 'totp' | 'mailpit', string>> & {
  readsMail?: boolean;
};

export interface Person {
  /** Their first tab, in a browser context of their own. */
  page: Page;
  username: string;
  email: string;
  password: string;
  /** Brings their window to the front, for whoever is watching. */
  takeTurn(): Promise<void>;
  /** From their authenticator if they have one, and otherwise from their newest mail. */
  code(): Promise<string>;
  mailCode(): Promise<string>;
  link(): Promise<string>;
}

type Fixtures = { person: (name: string, account?: Account) => Promise<Person>; emptyClipboard: undefined };

/** Playwright's `test`, with the fixture `person`. */
export const test = base.extend<Fixtures>({
  // The tests of a worker share a clipboard, and what an earlier one left there could pass for this one's.
  emptyClipboard: [
    async ({ browser, baseURL, permissions }, use) => {
      if (baseURL && permissions?.includes('clipboard-write')) {
        const page = await browser.newPage({ permissions });
        await page.route(/^/, (route) => route.fulfill({ contentType: 'text/html', body: '' }));
        await page.goto(baseURL);
        await page.evaluate(() => navigator.clipboard?.writeText(''));
        await page.close();
      }
      await use(undefined);
    },
    { auto: true },
  ],
  person: async ({ browser, baseURL }, use) => {
    const contexts: BrowserContext[] = [];
    await use(async (name, { username = '', email = '', password = '', totp, readsMail, mailpit } = {}) => {
      const context = await browser.newContext();
      contexts.push(context);
      const newestMail = readsMail ? await openInbox(email, mailpit) : () => fail(`${name} needs readsMail`);
      const mailCode = async () => secret('code', await newestMail('code', codeIn));
      const code = async () => (totp === undefined ? mailCode() : secret('code', await authenticatorCode(totp)));
      const link = async () => secret('link', await newestMail('link', (mail) => linkIn(mail, baseURL)));
      const page = await context.newPage();
      const takeTurn = () => page.bringToFront().catch(ignore);
      return { page, takeTurn, username, email, password, code, mailCode, link };
    });
    for (const context of contexts) {
      for (const cookie of await context.cookies().catch(() => [])) secret('cookie', cookie.value);
      await context.close();
    }
  },
});

/** Tells `trodden run` what to keep out of its results. It does nothing in any other run. */
function secret(kind: string, value: string): string {
  if (process.env.TRODDEN_MASKS) base.info().annotations.push({ type: `secret ${kind}`, description: value });
  return value;
}

const usedPeriods = new Map<string, number>();

/** RFC 6238. Servers refuse a code that has been used or has run out on its way, so those are waited out. */
async function authenticatorCode(key: string): Promise<string> {
  const settings = /^\s*otpauth:/i.test(key) ? new URL(key).searchParams : new URLSearchParams({ secret: key });
  const secret = (settings.get('secret') ?? '').replace(/[\s=-]/g, '').toUpperCase();
  if (!/^[A-Z2-7]+$/.test(secret)) fail('The authenticator key is neither base32 nor an otpauth: address');
  const [digits, length] = [Number(settings.get('digits') ?? 6), Number(settings.get('period') ?? 30) * 1000];
  const period = Math.max(Math.floor((Date.now() + 2000) / length), (usedPeriods.get(secret) ?? -1) + 1);
  usedPeriods.set(secret, period);
  const wait = Math.max(0, period * length - Date.now());
  allowMoreTime(wait);
  await pause(wait);

  const bits = secret.replace(/./g, (c) => 'ABCDEFGHIJKLMNOPQRSTUVWXYZ234567'.indexOf(c).toString(2).padStart(5, '0'));
  const bytes = Uint8Array.from(bits.match(/.{8}/g) ?? [], (byte) => parseInt(byte, 2));
  const counter = period.toString(16).padStart(16, '0');
  const hmac = createHmac(settings.get('algorithm') ?? 'sha1', bytes);
  const hash = hmac.update(counter, 'hex').digest();
  const number = hash.readUInt32BE(hash.readUInt8(hash.length - 1) & 0xf) & 0x7fffffff;
  return String(number % 10 ** digits).padStart(digits, '0');
}

type Mail = { Subject: string; Text: string; HTML: string };
type Listed = { ID: string } & Record<'To' | 'Cc' | 'Bcc', { Address: string }[] | null>;

/** Gives a function that finds something in the newest mail that has reached Mailpit for this address since now. */
async function openInbox(address: string, mailpit = 'http://127.0.0.1:8025') {
  const { origin, pathname, username, password } = new URL(process.env.MAILPIT_URL || mailpit);
  const server = origin + pathname.replace(/\/$/, '');
  const account = Buffer.from(decodeURIComponent(`${username}:${password}`)).toString('base64');
  const headers = username ? { authorization: `Basic ${account}` } : undefined;
  const get = async (path: string) => {
    const response = await fetch(`${server}/api/v1/${path}`, { headers }).catch(() =>
      fail(`No Mailpit answers at ${server}`),
    );
    return response.ok ? response.json() : fail(`Mailpit answered with status ${response.status}`);
  };
  const isTheirs = ({ To, Cc, Bcc }: Listed) =>
    [To, Cc, Bcc].flat().some((recipient) => recipient?.Address.toLowerCase() === address.toLowerCase());
  const list = async () => {
    const { messages }: { messages: Listed[] } = await get(`search?query=${inUrl(`addressed:"${address}"`)}`);
    return messages.filter(isTheirs).map((message) => message.ID);
  };
  const earlier = await list();
  const lastUsed = new Map<string, string>();
  return async (use: string, find: (mail: Mail) => string | undefined): Promise<string> => {
    allowMoreTime(30_000);
    let problem = `No mail came for ${address}`;
    for (const began = Date.now(); Date.now() - began < 30_000; await pause(100)) {
      const id = (await list()).find((id) => !earlier.includes(id));
      // Asking again for the same thing usually means that another mail is on its way.
      if (id === undefined || (id === lastUsed.get(use) && Date.now() - began < 3000)) continue;
      const found = find(await get(`message/${inUrl(id)}`));
      problem = `The newest mail for ${address} has no ${use}`;
      if (found === undefined) continue;
      lastUsed.set(use, id);
      return found;
    }
    fail(`${problem} within 30 s`);
  };
}

const WEB_ADDRESS = /https?:\/\/[^\s<>"']*[^\s<>"'.,;:!?)\]]/gi;

function linkIn({ Text, HTML }: Mail, app?: string): string | undefined {
  const anchors = [...HTML.matchAll(/<a\s[^>]*?href\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))/gi)];
  const hrefs = anchors.map((found) => decodeEntities(found.slice(1).join('')).trim());
  const webLinks = hrefs.filter((href) => /^https?:\/\//i.test(href));
  const written = webLinks.length ? webLinks : [...(Text.match(WEB_ADDRESS) ?? [])];
  const links = written.filter((link) => URL.canParse(link) && !/unsubscribe/i.test(link));
  const rank = (link: string) => {
    const { origin, pathname, search } = new URL(link);
    return (/[\w-]{16}/.test(pathname + search) ? 2 : 0) + (app && origin === new URL(app).origin ? 1 : 0);
  };
  return links.sort((a, b) => rank(b) - rank(a))[0];
}

function codeIn({ Subject, Text, HTML }: Mail): string | undefined {
  const body = Text.trim() || decodeEntities(HTML.replace(/<(style|script|head)\b[^]*?<\/\1>|<[^>]*>/gi, ' '));
  const text = `${Subject}\n${body}`.replace(WEB_ADDRESS, ' ').replace(/\S+@\S+/g, ' ');
  const shapes = /\b(?:\d{3}[ -]\d{3}|\d{4,8}|(?=[A-Z]*\d)(?=\d*[A-Z])[A-Z\d]{5,10})\b/g;
  const words = [...text.matchAll(/\b(?:code|otp|pin|passcode|password|token)\b/gi)];
  const ends = words.map((word) => (word.index ?? 0) + word[0].length);
  const found = [...text.matchAll(shapes)].map((it) => ({ code: it[0].replace(/[ -]/, ''), at: it.index ?? 0 }));
  const chosen =
    found.find(({ at }) => ends.some((end) => at >= end && at - end <= 80)) ??
    found.find(({ code }) => /^\d{6}$/.test(code)) ??
    found.find(({ code }) => !/^(19|20)\d\d$/.test(code));
  return chosen?.code;
}

function decodeEntities(html: string): string {
  const named: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'", nbsp: ' ' };
  return html.replace(/&(?:#(x[\da-f]+|\d+)|([a-z]+));/gi, (whole, number?: string, name = '') =>
    number ? String.fromCodePoint(Number(`0${number}`)) : (named[name] ?? whole),
  );
}

function allowMoreTime(milliseconds: number): void {
  if (base.info().timeout) base.info().setTimeout(base.info().timeout + milliseconds);
}

/** A tab that is hidden draws nothing, and one that navigates or closes never answers. */
async function drawn(page: Page): Promise<void> {
  const frames = page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
  await Promise.race([frames.catch(ignore), pause(500)]);
}

function isPage(on: Page | Locator): on is Page {
  return 'mouse' in on;
}

function ignore(): void {}

function fail(message: string): never {
  throw new Error(message);
}
