use crate::{check, check_body, import};

#[test]
fn the_apps_origin_is_taken_out() {
    check_body(
        "await page.goto('https://shop.test');
        await expect(page).toHaveURL('https://shop.test:443/cart?a=1');
        await page.goto('https://shop.test.example/pay');
        await expect(page).toHaveURL(/shop\\.test/);",
        r#"
        - goto: /
        - expect: { url: "/cart?a=1" }
        - goto: https://shop.test.example/pay
        - expect: { url: { pattern: shop\.test } }
        warning 1: https://shop.test is taken for the app's address, and the flows hold only its paths
        warning 4: this names the app's host, shop.test, so it holds only there"#,
    );
}

#[test]
fn a_site_visited_after_a_path_is_not_the_app() {
    check_body(
        "await page.goto('/'); await page.goto('https://mail.test/inbox');",
        "
        - goto: /
        - goto: https://mail.test/inbox",
    );
}

#[test]
fn addresses_resolve_against_the_base() {
    let spec = "test.use({ baseURL: process.env.BASE_URL ?? 'http://localhost:3000/shop/' });
        test('it', async ({ page }) => {
          await page.goto('cart');
          await page.waitForURL('../orders/*');
          await page.waitForURL('**/{done,paid}');
        });";
    check(
        &import(spec),
        r#"
        - goto: /shop/cart
        - wait_for: { url: { pattern: "^[^/]+//[^/]+/orders/[^/]*$" } }
        - wait_for: { url: { pattern: "/(?:done|paid)$" } }
        warning 3: http://localhost:3000 is taken for the app's address, and the flows hold only its paths"#,
    );
}

#[test]
fn the_base_address_and_random_texts_can_be_typed() {
    let spec = "const random = () => Math.random().toString(36).slice(2, 8);
        test('it', async ({ page, baseURL }) => { await page.goto(`${baseURL}/new`);
        await page.keyboard.type(`${baseURL}/to/${random()} ${random()}`); });";
    let outcome = crate::outcome(&crate::import(spec));
    assert!(
        outcome.starts_with("- goto: /new\n- type: \"{{app_url}}/to/{{unique}} {{unique_2}}\"\nwarning"),
        "{outcome}"
    );
}

#[test]
fn ids_from_node_and_from_packages_become_unique() {
    let spec = "import { randomBytes, randomUUID } from 'node:crypto'; import { v4 } from 'uuid';
        test('a', async ({ page }) => { await page.goto('/');
        await page.keyboard.type(`${randomUUID().slice(0, 8)} ${randomBytes(4).toString('hex')} ${v4()} ${Math.floor(Math.random() * 1e6)}`); });";
    let imported = crate::import_file("a.spec.ts", spec);
    let typed = trodden_flow::yaml::step_line(&imported.flows[0].flow.steps[1]);
    assert!(typed.contains("{{unique}} {{unique_2}} {{unique_3}} {{unique_4}}"), "{typed}");
}
