import { test } from '@playwright/test';

test('sign in', async ({ page }) => {
  await page.goto('/sign-in');
  await page.getByLabel('Name').fill('keeper');
  await page.getByLabel('Password').fill('a-long-password');
  await page.getByRole('button', { name: 'Enter' }).click();
  await page.waitForURL('/');
  await page.context().storageState({ path: '.auth/keeper.json' });
});
