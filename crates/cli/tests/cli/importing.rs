//! What `import` says of a whole Playwright project.

use crate::support::Project;

const CONFIG: &str = "import { defineConfig } from '@playwright/test';
const port = process.env.PORT ?? 4100;
export default defineConfig({
  expect: { timeout: 8 * 1000 },
  use: { baseURL: `http://localhost:${port}`, testIdAttribute: 'data-qa', actionTimeout: 0, locale: 'de-DE' },
  projects: [{ name: 'desk', use: { storageState: 'auth.json', httpCredentials: { username: 'u', password: 'walrus' } } }],
});";
const SPEC: &str =
    "test('opens', async ({ page }) => { await page.goto('/'); await page.getByTestId('go').click(); });";

#[test]
fn the_configs_settings_are_carried_over_or_named() {
    let project = Project::empty();
    project.write("playwright.config.ts", CONFIG).write("e2e/a.spec.ts", SPEC);
    let outcome =
        project.trodden("import e2e").exits(0).says("`use.httpCredentials` is not carried").says("`use.storageState`");
    let settings = project.read("trodden.yaml");
    for line in ["url: http://localhost:4100", "test_id_attribute: data-qa", "timeout: 8000ms", "locale: de-DE"] {
        assert!(settings.replace('"', "").contains(line), "{settings}");
    }
    assert!(!outcome.output().contains("walrus"));
    project.trodden("check").exits(0);

    project.write("playwright.config.ts", CONFIG.replace("data-qa", "data-cy"));
    project.trodden("import e2e").exits(0).says("`test_id_attribute: data-cy` in trodden.yaml would do the same");
    assert_eq!(project.read("trodden.yaml"), settings);
}

#[test]
fn many_refusals_end_in_a_count_by_cause() {
    let project = Project::empty();
    for number in 0..60 {
        let spec = format!(
            "import {{ seed }} from './seed{number}';\ntest('a', async ({{ page }}) => {{ await seed(page); }});"
        );
        project.write(&format!("e2e/{number}.spec.ts"), spec);
    }
    let outcome =
        project.trodden("import e2e").exits(2).says("60  it uses code from another file").says("trodden prove");
    assert!(outcome.output().lines().count() < 250);
    project.trodden("import e2e --verbose").exits(2).says("seed59");
}

#[test]
fn a_flow_that_was_moved_is_not_imported_a_second_time() {
    let project = Project::empty();
    let uploads = "test('sends', async ({ page }) => { await page.goto('/'); await page.getByLabel('File').setInputFiles('e2e/a.txt'); });";
    project.write("e2e/a.spec.ts", uploads).write("e2e/a.txt", "").trodden("import e2e").exits(0);
    project.trodden("mv flows/sends.flow.yaml flows/shop/uploads --name Uploads").exits(0);
    project.trodden("import e2e").exits(0).says("Imported 0 tests");
    project.write("e2e/a.spec.ts", uploads.replace("'File'", "'Paper'")).trodden("import e2e --overwrite").exits(0);
    assert!(project.read("flows/shop/uploads.flow.yaml").contains("Paper"));
    project.trodden("check").exits(0).says("1 flow");
}
