use crate::check_body;

#[test]
fn matchers_keep_their_meaning() {
    check_body(
        "const it = page.locator('p');
        await expect(it).not.toBeHidden();
        await expect(it).toBeVisible({ visible: false });
        await expect(it).toBeDisabled({ timeout: 9000 });
        await expect(it).not.toBeChecked({ checked: false });
        await expect.soft(it, 'Greets').toContainText('hi', { ignoreCase: true });
        await expect(it).not.toHaveText(/^a.b$/gs);
        await expect(it).toHaveText(['a', /b/]);
        await expect(it).toHaveAttribute('hidden');
        await expect(it).toHaveClass(/open/);
        await expect(it).toHaveCSS('color', 'red');
        await expect(page).not.toHaveTitle('Error');",
        "
        - expect: { css: p }
        - expect: { css: p, visible: false }
        - expect: { css: p, enabled: false }
          timeout: 9s
        - expect: { css: p, checked: true }
        - expect: { css: p, contains: hi, ignore_case: true }
          intent: Greets
          soft: true
        - expect: { css: p, pattern: \"^a.b$\", flags: s, not: true }
        - expect: { css: p, texts: [a, { pattern: b }] }
        - expect: { css: p, attribute: { name: hidden } }
        - expect: { css: p, attribute: { name: class, value: { pattern: open } } }
        - expect: { css: p, style: { name: color, value: red } }
        - expect: { title: Error, not: true }",
    );
}

#[test]
fn what_would_be_weaker_is_refused() {
    check_body(
        "await expect(page.locator('p')).not.toContainText(['a', 'b']);
        await expect(page.locator('p')).toBeInViewport({ ratio: 1 });
        expect(await page.locator('.error').isVisible()).toBe(false);
        expect(page.locator('p')).toBeTruthy();
        const rows = await page.locator('tr').count();
        await page.reload();
        expect(rows).toBe(2);
        if (await page.locator('p').isVisible()) await page.reload();
        await page.waitForNavigation();",
        "
        error 1: `not.toContainText` with an array cannot be imported
        error 2: the option `ratio` of `toBeInViewport` cannot be imported
        error 3: a check for absence that does not wait cannot be imported
        error 4: `toBeTruthy` on a locator cannot be imported
        error 7: this check of a value that was read before other steps cannot be imported
        error 8: this condition is known only when the test runs
        error 9: `waitForNavigation` without a `url` cannot be imported",
    );
}

#[test]
fn a_value_that_is_read_is_stored() {
    check_body(
        "const order = await page.getByTestId('order').textContent();
        const link = await page.locator('a').getAttribute('href');
        await page.goto(link!);
        await expect(page.getByText(`Order ${order}`)).toBeVisible();
        expect(order).not.toBe('0');",
        r#"
        - evaluate: { test_id: order, script: "(element) => element.textContent", as: order }
        - store: { css: a, attribute: href, as: link }
        - goto: "{{link}}"
        - expect: { text: "Order {{order}}" }
        - expect:
            script: "({ actual, wanted }) => actual === wanted"
            with: { actual: "{{order}}", wanted: "0" }
            not: true"#,
    );
}

#[test]
fn a_value_that_is_checked_at_once_becomes_an_expectation() {
    check_body(
        "expect(page.url()).toContain('/cart');
        expect(await page.locator('li').count()).toBeGreaterThan(2);
        expect(await page.locator('li').allTextContents()).toContain('Tea');
        expect(await page.evaluate(() => localStorage.theme)).toBe('dark');",
        r#"
        - expect: { url: { contains: /cart } }
        - expect: { css: li, count: { min: 3 } }
        - expect: { css: ":scope", text: { pattern: "^Tea$" }, in: { css: li }, count: { min: 1 } }
        - expect: { script: '(() => localStorage.theme)() === "dark"' }
        warning 1: Playwright checks this once, but the flow waits for it to hold
        warning 2: Playwright checks this once, but the flow waits for it to hold
        warning 3: Playwright checks this once, but the flow waits for it to hold
        warning 4: Playwright checks this once, but the flow waits for it to hold"#,
    );
}

#[test]
fn scripts_lose_their_types_and_get_their_argument() {
    check_body(
        "await page.locator('video').evaluate((video: HTMLVideoElement) => (video as any).pause());
        await page.evaluate(({ key }) => localStorage.removeItem(key), { key: 'cart' });
        await page.evaluate(top => scrollTo(0, top), 90);
        await page.evaluate(function () { history.back(); });
        await page.waitForFunction('window.ready');",
        r#"
        - evaluate: { css: video, script: "(video) => video.pause()" }
        - evaluate: { script: "({ key }) => localStorage.removeItem(key)", with: { key: cart } }
        - evaluate: "() => ((top) => scrollTo(0, top))(90)"
        - evaluate: |-
            function() {
              history.back();
            }
        - wait_for: { script: window.ready }"#,
    );
}

#[test]
fn a_script_cannot_use_the_specs_variables() {
    check_body(
        "const name = 'Ann';
        await page.evaluate(() => alert(name));",
        "error 2: `name` belongs to the spec, and the page cannot see it",
    );
}

#[test]
fn a_text_that_is_read_is_compared_with_its_white_space() {
    let steps = |body: &str| crate::outcome(&crate::import_body(body));
    let of = |reading: &str, check: &str| {
        let outcome = steps(&format!("expect((await page.locator('pre').{reading}).{check};"));
        outcome.split_once("\nwarning").unwrap().0.to_owned()
    };
    assert_eq!(
        of("innerText())", r"toEqual('a\n  b')"),
        "- expect:\n    css: pre\n    inner_text: |-\n      a\n        b"
    );
    assert_eq!(of("textContent())", "toBe('a b.')"), r"- expect: { css: pre, pattern: '^a b\.$' }");
    assert_eq!(of("textContent()).trim()", "toBe('a')"), r"- expect: { css: pre, pattern: '^\s*a\s*$' }");
    assert_eq!(of("textContent())", "toContain('a')"), "- expect: { css: pre, contains: a }");
    let later =
        steps("const was = await page.locator('pre').innerText(); await page.reload(); expect(was).toBe('a  b');");
    assert!(later.contains("element.innerText"), "{later:?}");
}
