// Opens Studio's pages at 1024 px, light and dark, and at 390 px, and prints what is wrong with them.
// Usage: sights.mjs BROWSER LINK ADDRESS…  With STUDIO_PICTURES, a folder, it also keeps a picture of each.
// SIGN_IN has an address and a password, for a team's server.
import { chromium } from '@playwright/test';
import axe from 'axe-core';

const [executablePath, link, ...addresses] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath });
const page = await browser.newPage({ viewport: { width: 1024, height: 720 }, reducedMotion: 'reduce' });
const faults = new Set();
const note = (fault) => faults.add(`${page.url().split('/').at(-1)}: ${fault}`);
page.on('pageerror', (error) => note(error.message));
page.on('console', (message) => message.type() === 'error' && note(message.text()));
page.on('request', (request) => {
  if (!request.url().startsWith(new URL(link).origin) && !request.url().startsWith('data:')) note(request.url());
});
// A popover does not scroll with the page.
const passBottomEdge = (popovers) =>
  popovers.some((popover) => {
    popover.showPopover();
    const { bottom } = popover.getBoundingClientRect();
    popover.hidePopover();
    return bottom > popover.ownerDocument.defaultView.innerHeight;
  });
await page.goto(link);
if (process.env.SIGN_IN) {
  const [email, password] = process.env.SIGN_IN.split(' ');
  await page.getByLabel('Email address').fill(email);
  await page.getByLabel('Password').fill(password);
  await Promise.all([page.waitForURL(link), page.keyboard.press('Enter')]);
}
const base = await page.evaluate('document.baseURI');
for (const address of addresses) {
  await page.goto(new URL(address, base).href);
  await page.evaluate(axe.source);
  for (const colorScheme of ['light', 'dark']) {
    await page.emulateMedia({ colorScheme });
    const { violations } = await page.evaluate("axe.run({ resultTypes: ['violations'], preload: false })");
    for (const { id, nodes } of violations.filter(({ impact }) => ['serious', 'critical'].includes(impact))) {
      note(`${id} at ${nodes[0].target}: ${nodes[0].failureSummary}`);
    }
    if (!process.env.STUDIO_PICTURES) continue;
    const name = `${Date.now()}-${address.replace(/\W+/g, '-')}-${colorScheme}.png`;
    await page.screenshot({ path: `${process.env.STUDIO_PICTURES}/${name}` });
  }
  if (await page.evaluate('document.documentElement.scrollWidth > innerWidth')) note('it scrolls sideways');
  await page.setViewportSize({ width: 390, height: 660 });
  await page.emulateMedia({ colorScheme: 'light' });
  if (await page.evaluate('document.documentElement.scrollWidth > innerWidth')) note('it scrolls sideways on a phone');
  if (await page.locator('[popover]').evaluateAll(passBottomEdge)) note('a form is out of reach');
  if (process.env.STUDIO_PICTURES) {
    await page.screenshot({ path: `${process.env.STUDIO_PICTURES}/${Date.now()}-phone.png`, fullPage: true });
  }
  await page.setViewportSize({ width: 1024, height: 720 });
  if (await page.locator('#planted').count()) note('text has become markup');
}
await browser.close();
faults.forEach((fault) => console.log(fault));
