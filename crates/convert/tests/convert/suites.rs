use trodden_convert::Importer;
use trodden_flow::Flow;

use crate::{check, import, paths};

#[test]
fn groups_give_folders_tags_hooks_and_settings() {
    let spec = "import { test as it, devices } from '@playwright/test';
        it.beforeEach(({ page }) => page.goto('/'));
        it.describe('My cart', { tag: '@shop' }, () => {
          it.use({ ...devices['Pixel 7'], viewport: { width: 300, height: 500 } });
          it('Pays up @smoke', async ({ page }) => {
            await it.step('Pay', () => page.getByText('Pay').click());
          });
          it.beforeEach('Reload', ({ page }) => page.reload());
        });";
    let imported = import(spec);
    assert_eq!(paths(&imported), ["flows/my-cart/pays-up.flow.yaml"]);
    let expected = "name: Pays up
tags: [shop, smoke]
status: draft
device: Pixel 7
steps:
  - resize: { width: 300, height: 500 }
  - goto: /
  - reload
  - click: Pay
    intent: Pay
";
    assert_eq!(Flow { id: None, ..imported.flows[0].flow.clone() }.to_yaml(), expected);
}

#[test]
fn loops_declare_tests() {
    let spec = "for (let n = 1; n <= 2; n++) test(`page ${n}`, ({ page }) => page.goto(`/${n}`));
        [{ to: 'x' }].forEach(({ to }) => test(to, ({ page }) => page.goto(`/${to}`)));";
    check(&import(spec), "- goto: /1\n- goto: /2\n- goto: /x");
}

#[test]
fn paths_and_ids_are_distinct_and_repeatable() {
    let folder = tempfile::tempdir().unwrap();
    let spec = folder.path().join("a.spec.ts");
    std::fs::write(&spec, "for (const title of ['Pay', 'PAY', 'Pay']) test(title, ({ page }) => page.reload());")
        .unwrap();
    let ids = |imported: &trodden_convert::Imported| -> Vec<_> {
        imported.flows.iter().map(|each| each.flow.id.clone().unwrap()).collect()
    };
    let mut importer = Importer::new("out".as_ref());
    let first = importer.import(&spec);
    assert_eq!(paths(&first), ["out/pay.flow.yaml", "out/pay-2.flow.yaml", "out/pay-3.flow.yaml"]);
    assert_eq!(paths(&importer.import(&spec))[0], "out/pay-4.flow.yaml");
    assert_ne!(ids(&first)[0], ids(&first)[2]);
    assert_eq!(ids(&first), ids(&Importer::new("elsewhere".as_ref()).import(&spec)));
}

#[test]
fn what_a_flow_cannot_hold_refuses_the_tests_that_it_touches() {
    let spec = "const open = ({ page }) => page.goto('/');
        test.fail('a', open);
        test.describe('b', () => { test.afterEach(open); test('b', open); });
        test.describe('c', () => { test.use({ bypassCSP: true }); test('c', open); });
        test('d', async ({ page, signedIn }) => {});
        test('e', async ({ page, browserName }) => { test.skip(browserName === 'webkit'); await page.reload(); });
        test('f', async () => {});
        for (const row of rows()) test(row, open);";
    let imported = import(spec);
    check(
        &imported,
        "
        - reload
        error 2: a test marked `fail` cannot be imported
        error 3: `test.afterEach` cannot be imported
        error 4: the option `bypassCSP` of `test.use` cannot be imported
        error 5: the fixture `signedIn` cannot be imported
        error 7: this test has no steps
        error 8: `rows` is not declared in this file",
    );
    assert_eq!(imported.refused, 6);
}

#[test]
fn custom_fixtures_refuse_the_whole_file() {
    let imported = import("import { test } from './fixtures';\ntest('a', ({ page }) => page.reload());");
    check(&imported, "error 1: a `test` with the fixtures of `./fixtures` cannot be imported");
    assert_eq!(imported.refused, 1);
}

#[test]
fn a_loop_becomes_examples_only_if_its_tests_differ_by_nothing_but_their_values() {
    let imported = import(
        "for (const user of [{ name: 'ann', age: 7 }, { name: 'b c', age: 8 }]) {
           test(`greets ${user.name}`, ({ page }) => page.getByLabel(user.name).fill(`${user.age}`));
           test.skip(`sorts ${user.name}`, async ({ page }) => { if (user.age > 7) await page.reload(); await page.goto('/'); });
         }",
    );
    let flows = Vec::from_iter(imported.flows.iter().map(|it| &it.flow));
    assert_eq!(Vec::from_iter(flows.iter().map(|it| &it.name)), ["greets {{name}}", "sorts ann", "sorts b c"]);
    assert_eq!(
        serde_json::json!(flows[0].examples),
        serde_json::json!([{ "name": "ann", "age": "7" }, { "name": "b c", "age": "8" }])
    );
    assert!(flows[1].examples.is_none() && flows[1].skip.is_some());
}
