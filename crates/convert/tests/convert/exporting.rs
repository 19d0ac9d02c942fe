//! What exported code looks like.

use std::time::Duration;

use trodden_convert::ExportOptions;
use trodden_flow::Size;

use crate::project::{Project, succeed};
use crate::{outcome, random_flows};

#[test]
fn a_simple_flow_is_plain_playwright() {
    let spec = Project::new().export_text(
        "it",
        "name: A customer's mug
goal: Paying creates an order
tags: smoke
steps:
  - click: { role: button, name: Add, in: { role: listitem, text: Mug } }
    intent: Choose the mug
  - expect: { url: { contains: /cart } }",
    );
    let expected = r#"import { expect, test } from '@playwright/test';

// Goal: Paying creates an order
test("A customer's mug", { tag: ['@smoke'] }, async ({ page }) => {
  await test.step('go to ./', async () => {
    const response = await page.goto('./');
    expect(response?.status() ?? 200).toBeLessThan(500);
  });

  await test.step('Choose the mug', async () => {
    await page.getByRole('listitem').filter({ hasText: 'Mug' }).getByRole('button', { name: 'Add' }).click();
  });

  await test.step('expect the page to have an address containing "/cart"', async () => {
    await expect(page).toHaveURL(/\/cart/);
  });
});
"#;
    assert_eq!(spec.code, expected);
    assert_eq!(spec.step_lines, [(5, 0), (10, 1), (14, 2)]);
    assert!(spec.companions.is_empty());
}

#[test]
fn exports_pass_tsc() {
    let mut project = Project::new();
    for seed in 0..6 {
        project.export_text(&format!("random-{seed}"), &random_flows::flow(seed).to_yaml());
    }
    project.options = all_options();
    for name in ["invitation", "browsing"] {
        project.try_export(name).unwrap();
    }
    let awkward =
        "name: It\ndevice: iphone se\nsteps:\n- store: { role: mark, as: class }\n- popup: 2 b\n- type: '{{class}}'";
    project.export_text("awkward", awkward);
    let options =
        r#"{ "strict": true, "noEmit": true, "skipLibCheck": true, "module": "nodenext", "types": ["node"] }"#;
    project.write("tsconfig.json", format!(r#"{{ "compilerOptions": {options}, "include": ["out"] }}"#));
    succeed(&mut project.tool("typescript/bin/tsc"));
}

#[test]
fn settings_go_into_the_spec() {
    let mut project = Project::new();
    project.options = all_options();
    let code = project.export_text("it", "name: It\nneeds: [clipboard]\nsteps:\n- wait_for: 1m\n- expect: Done").code;
    for expected in [
        "const expect = baseExpect.configure({ timeout: 8000 });",
        "  viewport: { width: 900, height: 600 },\n  testIdAttribute: 'data-qa',\n  actionTimeout: 8000,",
        "  permissions: ['clipboard-read', 'clipboard-write'],",
        "  test.setTimeout(90000);",
    ] {
        assert!(code.contains(expected), "{code}");
    }
    assert!(outcome(&project.import("it")).contains("- wait_for: 60s"));
}

#[test]
fn only_the_secrets_that_are_read_have_to_be_set() {
    let spec = Project::new().export_text("it", "name: It\nas: { person: seller, session: none }\nsteps: [reload]");
    assert!(spec.code.contains("const seller = await person('seller');"), "{}", spec.code);
}

#[test]
fn what_cannot_stand_alone_is_refused() {
    let project = Project::new();
    let refusal = |rest: &str| {
        project.write("flows/it.flow.yaml", format!("name: It\n{rest}"));
        project.try_export("it").unwrap_err().message
    };
    assert_eq!(refusal("params: { who: }\nsteps: [reload]"), "`who` has no default");
    assert_eq!(refusal("status: part\nsteps: [{ type: '{{order}}' }]"), "nothing has set `{{order}}`");
    assert_eq!(
        refusal("steps: [{ upload: { css: input, files: '{{FILE}}' } }]"),
        "`{{FILE}}` cannot be exported, as its path is known only when the flow runs"
    );
}

fn all_options() -> ExportOptions {
    ExportOptions {
        test_id_attribute: Some("data-qa".into()),
        viewport: Some(Size { width: 900, height: 600 }),
        timeout: Some(Duration::from_secs(8)),
        mailpit: Some("http://127.0.0.1:8026".into()),
        ..ExportOptions::default()
    }
}
