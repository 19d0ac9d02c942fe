// For each line `[PORT, SPEC]` of its input, does what that straight-line spec does in the page that the recorder has open,
// and answers with a line.
const { readFileSync } = require('node:fs');
const { createInterface } = require('node:readline');
const { setTimeout: pause } = require('node:timers/promises');
const { chromium, expect } = require('@playwright/test');

/** Fails unless Playwright can see into the page or frame, and into every frame inside it. */
async function reach(scope) {
  await scope.locator('html').first().waitFor({ state: 'attached', timeout: 5000 });
  for (const frame of await scope.locator('iframe').all()) await reach(frame.contentFrame());
}

// If Playwright attaches while an inner frame is loading, it waits for that navigation for ever, or never finds the frame.
async function attach(port, triesLeft = 3) {
  const browser = await chromium.connectOverCDP(`http://127.0.0.1:${port}`);
  const [page] = browser.contexts().flatMap((context) => context.pages());
  try {
    await reach(page);
    return page;
  } catch (error) {
    if (!triesLeft) throw error;
    await browser.close();
    return attach(port, triesLeft - 1);
  }
}

async function drive(port, spec) {
  const page = await attach(port);
  const site = new URL(page.url()).origin;
  const lines = readFileSync(spec, 'utf8').split('\n');
  // The recorder has made the first `goto`.
  const first = lines.findIndex((line) => line.includes('page.goto('));
  const body = lines.slice(first + 1, lines.lastIndexOf('});')).join('\n');
  const AsyncFunction = drive.constructor;
  await new AsyncFunction('page', 'expect', body.replace(/(toHaveURL|goto)\('\//g, `$1('${site}/`))(page, expect);
  await pause(300);
  await page.context().browser().close();
}

createInterface(process.stdin)
  .on('line', (line) => drive(...JSON.parse(line)).then(() => console.log('done')))
  .on('close', () => process.exit(0));
