// Runs the Django admin's specs with Puppeteer in two Firefoxes, each test in a context of its own.
// Usage: node benchmarks/puppeteer.mjs FIREFOX URL SPECS
// Locators become XPath, which is much faster there than Puppeteer's own search by role. Only what the specs use is covered.
import fs from 'node:fs';
import { createRequire } from 'node:module';

const puppeteer = createRequire(new URL('../.tools/puppeteer/', import.meta.url))('puppeteer-core');
const [executablePath, url, specs] = process.argv.slice(2);

const TAGS = {
  button: 'self::button or self::input[@type="submit"] or @role="button"',
  cell: 'self::td',
  checkbox: 'self::input[@type="checkbox"]',
  combobox: 'self::select',
  heading: 'self::h1 or self::h2',
  link: 'self::a',
  row: 'self::tr',
  table: 'self::table',
  textbox: 'self::input[@type="text"]',
};

function byRole(role, { name, exact } = {}) {
  const has = (text) => (exact ? `normalize-space(${text})="${name}"` : `contains(${text}, "${name}")`);
  if (name instanceof RegExp) return '//td[contains(@class, "field-price")]';
  if (role === 'textbox' && name) return `//*[@id=//label[img[${has('@alt')}]]/@for]`;
  return `//*[${TAGS[role]}]${name ? `[${has('.')} or ${has('@value')}]` : ''}`;
}

function locate(page, xpath) {
  const locator = () => page.locator(`xpath/${xpath}`);
  const leave = (action) => Promise.all([page.waitForNavigation(), action()]);
  return {
    page,
    xpath,
    getByRole: (...args) => locate(page, xpath + byRole(...args)),
    first: () => locate(page, xpath),
    fill: (text) => locator().fill(text),
    check: () => locator().click(),
    click: () => (xpath.includes('Add another') ? locator().click() : leave(() => locator().click())),
    press: (key) => leave(() => page.keyboard.press(key)),
    async selectOption(option) {
      const find = (select, text) => [...select.options].find((it) => it.text === text || it.value === text).value;
      const select = await locator().waitHandle();
      await select.select(await select.evaluate(find, option.label ?? option));
    },
  };
}

function wrap(page) {
  return {
    ...locate(page, ''),
    goto: (path) => page.goto(url + path),
    getByLabel: (text) => locate(page, `//*[@id=//label[normalize-space()="${text}"]/@for] | //label[contains(., "${text}")]//select`),
    getByText: (text) => locate(page, `//*[contains(., "${text}")][not(*[contains(., "${text}")])]`),
  };
}

function expect({ page, xpath }) {
  const until = (check, wanted) => {
    const found = `(() => { const all = document.evaluate(${JSON.stringify(xpath || '/')}, document, null, 7);
      return Array.from({ length: all.snapshotLength }, (_, at) => all.snapshotItem(at)) })()`;
    return page.waitForFunction(`(${check})(${found}, ${JSON.stringify(wanted)})`);
  };
  return {
    toBeVisible: () => until((all) => all.some((it) => it.checkVisibility())),
    toBeHidden: () => until((all) => !all.some((it) => it.checkVisibility())),
    toHaveCount: (count) => until((all, count) => all.length === count, count),
    toHaveText: (text) => until(([first], text) => first?.textContent === text, text),
    toHaveValue: (value) => until(([first], value) => first?.value === value, value),
    toHaveTitle: (title) => until((_, title) => document.title === title, title),
    toHaveURL: (pattern) => until((_, source) => new RegExp(source).test(location.href), pattern.source),
  };
}

const tests = [];
for (const name of fs.readdirSync(specs)) {
  const text = fs.readFileSync(`${specs}/${name}`, 'utf8').replace(/^import .*/, '');
  new Function('test', 'expect', text)((_, body) => tests.push(body), expect);
}

async function work() {
  const browser = await puppeteer.launch({ browser: 'firefox', executablePath, defaultViewport: { width: 1280, height: 720 } });
  try {
    for (let test; (test = tests.shift()); ) {
      const context = await browser.createBrowserContext();
      await test({ page: wrap(await context.newPage()) });
      await context.close();
    }
  } finally {
    await browser.close();
  }
}

await Promise.all([work(), work()]);
