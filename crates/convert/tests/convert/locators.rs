use crate::check_body;

#[test]
fn finders_chain_and_filter() {
    check_body(
        r#"await page.getByRole('row').filter({ hasText: 'Mug' }).getByRole('button', { name: /add/i }).click();
        await page.getByRole('heading', { name: 'Cart', exact: true, level: 2 }).hover();
        await page.getByRole('row', { name: 'A', exact: true }).filter({ hasText: 'b' }).click();
        await page.getByText('Tea').filter({ hasText: 'green', visible: true }).last().click();
        await page.locator('li', { has: page.getByAltText('new'), hasNotText: 'sold' }).click();
        await page.getByTitle('Help').and(page.locator('a')).or(page.getByTestId('help')).click();
        await page.locator('form').locator(page.getByPlaceholder('Town')).clear();
        await page.frameLocator('iframe').nth(1).getByLabel('Card').fill('4');"#,
        r#"
        - click: { role: button, name: { pattern: add, ignore_case: true }, in: { role: row, text: Mug } }
        - hover: { role: heading, name: Cart, exact: true, level: 2 }
        - click: { role: row, name: A, exact: true, has_text: b }
        - click: { text: Tea, has_text: green, only_visible: true, nth: -1 }
        - click: { css: li, has_not_text: sold, has: { alt: new } }
        - click: { title: Help, and: { css: a }, or: { test_id: help } }
        - fill: { placeholder: Town, in: { css: form }, value: "" }
        - fill: { label: Card, frame: { css: iframe, nth: 1 }, value: "4" }"#,
    );
}

#[test]
fn the_order_of_filters_is_kept() {
    check_body(
        "await page.locator('li').first().filter({ hasText: 'a' }).click();
        await page.locator('li').nth(2).first().click();
        await page.locator('li').filter({ hasNotText: 'a' }).filter({ hasNotText: 'b' }).click();
        await page.locator('a').first().or(page.locator('b')).click();",
        r#"
        - click: { css: ":scope", text: a, in: { css: li, nth: 0 } }
        - click: { css: ":scope", in: { css: li, nth: 2 }, nth: 0 }
        - click: { css: ":scope", has_not_text: b, in: { css: li, has_not_text: a } }
        - click: { css: ":scope", in: { css: a, nth: 0 }, or: { css: b } }"#,
    );
}

#[test]
fn selector_strings_become_targets() {
    check_body(
        r#"await page.locator("nav >> text=What's new >> nth=1").click();
        await page.locator('"a >> b"').click();
        await page.locator('text=/^go$/i >> visible=true').click();
        await page.locator('//td').locator('..').locator('> a').click();
        await page.locator('id=cart >> data-testid=total').click();
        await page.locator('role=tab[name="Bills"][selected=false]').click();
        await page.locator('input[name=q]').click();"#,
        r#"
        - click: { text: What's new, in: { css: nav }, nth: 1 }
        - click: { css: ':text-is("a >> b")' }
        - click: { text: { pattern: "^go$", ignore_case: true }, only_visible: true }
        - click: { css: ":scope > a", in: { xpath: "..", in: { xpath: //td } } }
        - click: { test_id: total, in: { css: '[id="cart"]' } }
        - click: { role: tab, name: Bills, exact: true, state: { selected: false } }
        - click: { css: "input[name=q]" }"#,
    );
}

#[test]
fn calls_with_a_selector_take_the_first_match_unless_strict() {
    check_body(
        "await page.click('.buy');
        await page.fill('#town', 'Ely');
        await page.press('input', 'Enter', { strict: true });
        await page.waitForSelector('.busy', { state: 'detached' });
        await page.dragAndDrop('#a', '#b');",
        r##"
        - click: { css: ".buy", nth: 0 }
        - fill: { css: "#town", value: Ely }
        - press: { css: input, key: Enter }
        - wait_for: { css: ".busy", nth: 0, attached: false }
        - drag: { css: "#a", to: { css: "#b" } }"##,
    );
}

#[test]
fn actions_keep_their_options() {
    check_body(
        "const it = page.locator('a');
        await it.click({ button: 'right', modifiers: ['Shift'], force: true, timeout: 1500 });
        await it.dblclick({ position: { x: 1, y: 2 } });
        await it.pressSequentially('hi', { delay: 20 });
        await it.setChecked(false);
        await it.selectOption(['s', { index: 2 }]);
        await it.scrollIntoViewIfNeeded();
        await page.keyboard.press('Control+A');
        await page.mouse.wheel(0, 300);
        await page.setViewportSize({ width: 400, height: 700 });
        await page.screenshot({ path: 'shots/Cart.png', fullPage: true, mask: [it] });",
        "
        - click: { css: a, button: right, modifiers: Shift, force: true }
          timeout: 1500ms
        - click: { css: a, clicks: 2, position: { x: 1, y: 2 } }
        - type: { css: a, value: hi, delay: 20ms }
        - uncheck: { css: a }
        - select: { css: a, option: [s, { index: 2 }] }
        - scroll: { css: a }
        - press: Control+A
        - scroll: { by: { x: 0, y: 300 } }
        - resize: { width: 400, height: 700 }
        - screenshot: { label: cart, full_page: true, mask: { css: a } }",
    );
}

#[test]
fn all_of_a_tests_problems_are_reported() {
    check_body(
        "await page.locator('a').click({ trial: true });
        await page.locator('a:near(b)').click();
        await page.locator('_react=Cart').click();
        await page.getByRole('buton').click();
        await page.keyboard.press('Entr');
        await page.routeWebSocket('**/api', route => route.abort());
        await page.locator('a').fill(3);
        await page.locator('a').click().catch(() => {});",
        "
        error 1: the option `trial` of `click` cannot be imported
        error 2: `:near()` in a selector cannot be imported
        error 3: this `_react=` selector cannot be imported
        error 4: `buton` is not an ARIA role
        error 5: `Entr` is not a key
        error 6: `routeWebSocket` on a page cannot be imported
        error 7: `fill` needs a string here, not a number
        error 8: `catch` on the result of an action cannot be imported",
    );
}
