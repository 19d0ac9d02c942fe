//! `run` on a Playwright suite under its own config, and healing its locators.

use std::path::PathBuf;
use std::sync::Arc;

use axum::Router;
use axum::extract::Path;
use axum::routing::post;
use parking_lot::Mutex;

use crate::support::{Project, Server, repository};

const PAGE: &str = r#"<h1>Garden</h1><form><label>Plant name <input name=plant></label><button id=save>Save plant</button></form>
<button data-qa=water onclick="send('water')">Water all</button><ul class=plants><li>Oak <button>Edit plant</button></li></ul><p role=status></p>
<script>
const send = (deed) => fetch('/api/' + deed, { method: 'POST' }).then(() => ($('p').textContent = 'Done: ' + deed));
$('form').onsubmit = (event) => {
  event.preventDefault();
  $('ul').insertAdjacentHTML('beforeend', `<li>${$('input').value} <button onclick="send('edit')">Edit plant</button>`);
  send('save');
};
</script>"#;

const GARDEN: &str = r#"export class Garden {
  constructor(page) {
    this.page = page;
    this.save = page.locator('form').getByRole("button", { name: "Save plant" });
  }

  async add(name) {
    await this.page.getByLabel('Plant name').fill(name);
    await this.save.click();
  }

  press(plant, name) {
    return this.page.getByRole('listitem').filter({ hasText: plant }).getByRole('button', { name }).click();
  }
}
"#;

const SPEC: &str = "import { expect, test } from '@playwright/test';
import { Garden } from '../pages/garden';

test.beforeEach(({ page }) => page.goto('/'));

test('edits', async ({ page }) => {
  const [garden, name] = [new Garden(page), 'Fern' + Date.now()];
  await garden.add(name);
  await expect(page.getByRole('status')).toHaveText('Done: save');
  await page.locator('.plants li', { hasText: name }).getByRole('button').hover();
  await garden.press(name, 'Edit plant');
  await expect(page.getByRole('status')).toHaveText('Done: edit');
});

test('waters', async ({ page }) => {
  await page.getByTestId('water').click();
  await expect(page.getByRole('status')).toContainText('Done');
});

test('checks nothing', async ({ page }) => {
  await page.click('#save');
});

test('reads', async ({ page }) => {
  await page.getByText('Water all').click({ timeout: 300 }).catch(() => {});
  await expect(page.getByRole('button', { name: 'Save plant' })).toBeVisible();
});
";

struct Garden {
    server: Server,
    project: Project,
    deeds: Arc<Mutex<Vec<String>>>,
}

impl Garden {
    /// After one green run.
    fn with(modules: PathBuf) -> Self {
        let deeds = Arc::<Mutex<Vec<String>>>::default();
        let noted = Arc::clone(&deeds);
        let note = async move |Path(deed): Path<String>| noted.lock().push(deed);
        let (server, project) = (Server::with(Router::new().route("/api/{deed}", post(note))), Project::empty());
        server.set_page("/", PAGE);
        let config = format!(
            "export default {{ testDir: 'e2e', timeout: 20000, expect: {{ timeout: 2000 }},
              use: {{ baseURL: '{}', testIdAttribute: 'data-qa', actionTimeout: 2000 }} }};",
            server.url()
        );
        project.write("playwright.config.ts", config).write("package.json", "{}");
        project.write("pages/garden.ts", GARDEN).write("e2e/garden.spec.ts", SPEC);
        std::os::unix::fs::symlink(modules, project.path("node_modules")).unwrap();
        project.trodden("run e2e").exits(0).says("4 passed");
        Self { server, project, deeds }
    }

    fn redesign(&self, changes: &[(&str, &str)]) {
        self.server.set_page("/", &changes.iter().fold(PAGE.to_owned(), |page, (old, new)| page.replace(old, new)));
        self.deeds.lock().clear();
    }
}

fn heals_and_patches(modules: PathBuf) {
    let garden = Garden::with(modules);
    let (project, lock) = (&garden.project, garden.project.read("trodden.locators/pages/garden.ts.json"));
    assert!(lock.contains("{{value1}}") && !lock.contains("Fern"), "{lock}");
    garden.redesign(&[
        ("id=save>Save plant", ">Save this plant"),
        ("Edit plant", "Edit this plant"),
        ("data-qa=water", ""),
        (" class=plants", ""),
    ]);
    let outcome = project.trodden("run e2e/garden.spec.ts --json").exits(1).says("no later assertion");
    assert_eq!(outcome.each("verdict"), ["edits: healed", "waters: healed", "checks nothing: failed", "reads: failed"]);
    assert_eq!(
        (project.read("pages/garden.ts"), project.read("trodden.locators/pages/garden.ts.json")),
        (GARDEN.into(), lock)
    );

    project.trodden("review --accept-all").exits(0).says("patched pages/garden.ts");
    assert_eq!(project.read("pages/garden.ts"), GARDEN.replace("Save plant", "Save this plant"));
    let patched = SPEC.replace("Edit plant", "Edit this plant");
    let patched = patched.replace("getByTestId('water')", "getByRole('button', { name: 'Water all' })");
    let row = "getByRole('listitem').filter({ hasText: name }).getByRole('button', { name: 'Edit this plant' })";
    let patched = patched.replace("locator('.plants li', { hasText: name }).getByRole('button')", row);
    assert_eq!(project.read("e2e/garden.spec.ts"), patched);
}

#[test]
fn a_broken_locator_is_healed_and_patched_where_it_is_made() {
    heals_and_patches(repository().join("node_modules"));
}

#[test]
fn the_oldest_playwright_is_healed_too() {
    heals_and_patches(repository().join(".tools/oldest-playwright/node_modules"));
}

#[test]
fn another_deed_is_held_back_and_a_rejected_repair_is_not_used_again() {
    let garden = Garden::with(repository().join("node_modules"));
    let project = &garden.project;
    project.write(
        "e2e/garden.spec.ts",
        SPEC.replace("test('", "test.skip('").replace("test.skip('waters", "test('waters"),
    );
    garden.redesign(&[("data-qa=water", ""), ("send('water')", "send('flood')")]);
    project.trodden("run e2e").exits(1).says("POST /api/flood was held back, since the step sent POST /api/water");
    assert_eq!(*garden.deeds.lock(), [""; 0]);

    garden.redesign(&[("data-qa=water", "")]);
    project.trodden("run e2e").exits(0).says("1 healed");
    let id = project.trodden("review --json").exits(0).json()["items"][0]["id"].as_str().unwrap().to_owned();
    project.trodden(&format!("review --reject {id}")).exits(0);
    project.trodden("run e2e").exits(1).says("that repair was rejected").says("e2e/garden.spec.ts:16");
    project.trodden("run e2e --url http://127.0.0.1:1").exits(2).says("process.env.TRODDEN_URL");
}
