// Each title begins with what the proof is to say of the test.
import { expect } from '@playwright/test';
import { test, unique } from '../pages/fixtures.js';

test.beforeEach(({ page }) => page.goto('/board'));

test('strong: a post is listed', { tag: '@post' }, async ({ page }) => {
  const text = unique('Elm');
  await page.getByLabel('Post').fill(text);
  await page.getByRole('button', { name: 'Publish' }).click();
  await expect(page.getByRole('status')).toContainText('Published');
  await expect(page.getByRole('listitem').filter({ hasText: text })).toBeVisible();
});

test('weak: the message has the text too', { tag: '@post' }, async ({ page }) => {
  const text = unique('Ash');
  await page.getByLabel('Post').fill(text);
  await page.getByRole('button', { name: 'Publish' }).click();
  await expect(page.getByText(text).first()).toBeVisible();
  await page.getByLabel('Post').fill('More');
});

test('strong: an empty post is refused', async ({ page }) => {
  await page.getByRole('button', { name: 'Publish' }).click();
  await expect(page.getByRole('alert')).toHaveText('A post needs a text');
});

test('flaky: every other visit', async ({ page }) => {
  await page.getByLabel('Post').fill(unique('Oak'));
  await page.getByRole('button', { name: 'Publish' }).click();
  await page.goto('/visits');
  await expect(page.getByRole('heading')).toHaveText('Odd', { timeout: 300 });
});

test('failed: a heading that is not there', async ({ page }) => {
  await expect(page.getByRole('heading')).toHaveText('Wall', { timeout: 300 });
});
