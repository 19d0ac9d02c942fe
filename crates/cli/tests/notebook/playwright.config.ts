import { defineConfig } from '@playwright/test';

export default defineConfig({
  testDir: 'specs',
  workers: 2,
  fullyParallel: true,
  retries: 1,
  expect: { timeout: Number(process.env.PATIENCE ?? 5000) },
  use: {
    baseURL: process.env.NOTEBOOK,
    ignoreHTTPSErrors: true,
    launchOptions: { executablePath: process.env.BROWSER },
  },
  projects: [
    { name: 'setup', testMatch: /sign-in\.setup/ },
    { name: 'desk', use: { storageState: '.auth/keeper.json' }, dependencies: ['setup'] },
  ],
});
