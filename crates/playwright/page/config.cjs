// The Playwright config of a run. Trodden puts `data` before this.
/* global data */
const { devices } = require('@playwright/test');

const only = (file) => new RegExp(`^${file.replace(/[^\w]/g, '\\$&')}$`);

module.exports = {
  ...data.settings,
  projects: data.folders.map(([testDir, specs]) => ({ testDir, testMatch: specs.map(only) })),
  use: { ...devices[data.device], ...data.settings.use, baseURL: process.env.TRODDEN_URL },
};
