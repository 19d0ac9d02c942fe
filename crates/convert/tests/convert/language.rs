use crate::{check, check_body, import, import_body};

#[test]
fn constants_helpers_and_loops_are_worked_out() {
    let spec = "const { test, expect } = require('@playwright/test');
        enum Size { Large = 'L' }
        const user = { name: 'Ann', pets: ['cat', 'dog'] } as const;
        const field = (page, label) => page.getByLabel(label + ':');
        test('it', async ({ page }) => {
          const { name, pets: [first, ...others] } = user;
          await enter(page, 'Name', `${name} and ${first}`);
          for (const [index, pet] of others.entries()) await enter(page, `Pet ${index + 1}`, pet);
          for (let round = 0; round < 3; round++) {
            if (round === 1) continue;
            await enter(page, `Round ${round}`);
          }
        });
        async function enter(page, label, value = Size.Large) { await field(page, label).fill(value); }";
    check(
        &import(spec),
        r#"
        - fill: { label: "Name:", value: Ann and cat }
        - fill: { label: "Pet 1:", value: dog }
        - fill: { label: "Round 0:", value: L }
        - fill: { label: "Round 2:", value: L }"#,
    );
}

#[test]
fn page_objects_are_inlined() {
    let spec = "class Screen {
          constructor(protected readonly page: Page) {}
          async open() { await this.page.goto(this.path); }
        }
        class Cart extends Screen {
          static LABEL = 'Pay';
          path = '/cart';
          #pay = this.page.getByText(Cart.LABEL);
          get total() { return this.page.getByTestId('total'); }
          async open() { await super.open(); await this.#pay.click(); }
        }
        let cart: Cart;
        test.beforeEach(async ({ page }) => { cart = new Cart(page); await cart.open(); });
        test('it', async () => { await expect(cart.total).toHaveText('0'); });";
    check(
        &import(spec),
        r#"
        - goto: /cart
        - click: Pay
        - expect: { test_id: total, equals: "0" }"#,
    );
}

#[test]
fn values_are_kept_as_written_and_the_unknown_become_placeholders() {
    check_body(
        "await page.keyboard.type('{' + '{x}} 007');
        await page.getByLabel('Password').fill(process.env.SHOP_PASSWORD!);
        await page.keyboard.type(`a${Date.now()}`);
        await page.keyboard.type('a' + Date.now());",
        r#"
        - type: "{{{{x}} 007"
        - fill: { label: Password, value: "{{SHOP_PASSWORD}}" }
        - type: "a{{unique}}"
        - type: "a{{unique_2}}"
        warning 3: `Date.now()` becomes `{{unique}}`, which is fresh for each run but is no time
        warning 4: `Date.now()` becomes `{{unique}}`, which is fresh for each run but is no time"#,
    );
}

#[test]
fn a_typed_password_is_warned_of_but_not_shown() {
    let imported = import_body("await page.getByLabel('Password').click();\nawait page.keyboard.type('hunter2');");
    check(
        &imported,
        "
        - click: { label: Password }
        - type: hunter2
        warning 2: what is typed into this password field is kept in the flow as written",
    );
    let refused = import_body("await page.getByLabel('Password').fill('hunter2', { force: true });");
    assert_eq!(refused.refused, 1);
    assert!(!format!("{:?}{:?}", imported.diagnostics, refused.diagnostics).contains("hunter2"));
}

#[test]
fn what_cannot_be_followed_costs_only_the_tests_that_use_it() {
    let spec = "import { signIn } from './helpers';
        const lucky = Math.random();
        let id;
        test('a', async ({ page }) => { await signIn(page); });
        test('b', async ({ page }) => { await page.goto(`/${lucky}`); });
        test('c', async ({ page }) => { id = 7; await page.goto('/'); });
        test('d', async ({ page }) => { await page.goto(`/${id}`); });
        test('e', async ({ page }) => { try { await page.goto('/'); } catch {} });";
    let imported = import(spec);
    check(
        &imported,
        "
        - goto: /
        error 4: this comes from `./helpers`, and only the spec itself is read
        error 5: a random number in a string cannot be imported
        error 7: undefined in a string cannot be imported
        error 8: `try` cannot be imported",
    );
    assert_eq!(imported.refused, 4);
    assert_eq!(imported.diagnostics[1].help.as_deref(), Some("not imported: \"b\""));
}
