// The Playwright config of a run. Trodden puts `data` before this.
/* global data */
const { devices } = require('@playwright/test');

const only = (file) => new RegExp(`^${file.replace(/[^\w]/g, '\\$&')}$`);

module.exports = {
  ...data.settings,
  projects: data.folders.map(([testDir, specs]) => ({
    testDir,
    testMatch: specs.map(only),
    // A flow's baselines are not Playwright's, and the run says that it has compared none.
    ignoreSnapshots: testDir.startsWith(data.exported),
  })),
  use: { ...devices[data.device], ...data.settings.use, baseURL: process.env.TRODDEN_URL },
};
