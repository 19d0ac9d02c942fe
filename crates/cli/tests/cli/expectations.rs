//! Each kind of expectation: true, false, and both of those negated.

use crate::support::{Case, check};

const PAGE: &str = "<title>Shop</title><h1 class='big top' style='color: red'>Order  42</h1><p hidden>Gone</p><b></b>
    <input aria-label=Name value=Ann autofocus><input aria-label=Code readonly><input aria-label=Terms type=checkbox checked>
    <input aria-label=News type=checkbox><button disabled>Pay</button><a href=/cart>Cart</a><ul><li>Mug<li>Cup</ul>
    <select multiple><option selected>a<option>b<option selected>c</select><i style='position: absolute; top: 2000px'>End</i>";

/// Each row is an expectation that holds, one that does not, and what is said when each is turned into a failure.
fn check_both_ways(rows: &[[&str; 4]]) {
    let plain = |fields: &str| format!("expect: {{ {fields} }}");
    let negated = |fields: &str| format!("expect: {{ {fields}, not: true }}");
    check(rows.iter().flat_map(|[holds, seen_when_negated, fails, seen]| {
        [
            Case::new(PAGE, &[&plain(holds), &negated(holds)]).fails(seen_when_negated),
            Case::new(PAGE, &[&negated(fails), &plain(fails)]).fails(seen),
        ]
    }));
}

#[test]
fn states() {
    check_both_ways(&[
        ["text: Cart", r#"link "Cart" is visible"#, "text: Gone", r#"paragraph "Gone" is not visible"#],
        [
            "text: Gone, attached: true",
            r#"paragraph "Gone" is attached"#,
            "text: Nowhere, attached: true",
            r#"nothing matches text "Nowhere""#,
        ],
        [
            "label: Terms, checked: true",
            r#"checkbox "Terms" is checked"#,
            "label: News, checked: true",
            r#"checkbox "News" is not checked"#,
        ],
        [
            "label: Name, enabled: true",
            r#"textbox "Name" is enabled"#,
            "text: Pay, enabled: true",
            r#"button "Pay" is not enabled"#,
        ],
        [
            "label: Name, editable: true",
            r#"textbox "Name" is editable"#,
            "label: Code, editable: true",
            r#"textbox "Code" is not editable"#,
        ],
        [
            "label: Name, focused: true",
            r#"textbox "Name" is focused"#,
            "label: Code, focused: true",
            r#"textbox "Code" is not focused"#,
        ],
        [
            "label: Code, empty: true",
            r#"textbox "Code" is empty"#,
            "label: Name, empty: true",
            r#"textbox "Name" is not empty"#,
        ],
        [
            "text: Cart, in_viewport: true",
            r#"link "Cart" is in the viewport"#,
            "text: End, in_viewport: true",
            r#"<i> "End" is not in the viewport"#,
        ],
    ]);
}

#[test]
fn texts_values_and_the_page() {
    let row = |holds, fails, seen| [holds, seen, fails, seen];
    let heading = r#"its text is "Order 42""#;
    check_both_ways(&[
        row("css: h1, equals: Order 42", "css: h1, equals: Order 4", heading),
        row("css: h1, contains: ORDER, ignore_case: true", "css: h1, contains: ORDER", heading),
        row(r"css: h1, pattern: '\d{2}$'", r"css: h1, pattern: '^\d'", heading),
        row("css: li, texts: [Mug, Cup]", "css: li, texts: [Cup, Mug]", r#"they are "Mug", "Cup""#),
        row("label: Name, value: Ann", "label: Name, value: An", r#"its value is "Ann""#),
        row("css: select, values: [a, c]", "css: select, values: [a]", r#"they are "a", "c""#),
        row("css: li, count: 2", "css: li, count: { min: 3 }", "there are 2"),
        row(
            "css: a, attribute: { name: href, value: /cart }",
            "css: a, attribute: { name: href, value: cart }",
            r#"its href is "/cart""#,
        ),
        row(
            "css: h1, style: { name: color, value: 'rgb(255, 0, 0)' }",
            "css: h1, style: { name: color, value: blue }",
            r#"its color is "rgb(255, 0, 0)""#,
        ),
        row("css: h1, class: top big", "css: h1, class: to", r#"its classes are "big top""#),
        row("title: Shop", "title: Sho", r#"its title is "Shop""#),
        row("url: { contains: /case }", "url: /", r#"its address is "{here}""#),
        ["script: document.title", r#"it gives "Shop""#, "script: document.forms.length", "it gives 0"],
    ]);
}

#[test]
fn what_cannot_be_judged_does_not_pass_when_negated() {
    let case = |step| Case::new(PAGE, &[step]);
    check([
        case("expect: { css: h2, contains: Error, not: true }").fails("nothing matches `h2`"),
        case("expect: { css: h2, checked: false }").fails("nothing matches `h2`"),
        case("expect: { css: li, visible: false }").fails("2 elements match `li`"),
        case("expect: { css: 'li[', visible: false }").fails("`li[` is not a CSS selector"),
        case("expect: { css: 'h2 > p:hoover', visible: false }").fails("`h2 > p:hoover` is not a CSS selector"),
        case("expect: { css: 'p:hoover > h2', visible: false }").fails("`p:hoover > h2` is not a CSS selector"),
        case("expect: { script: app.broken, not: true }").fails("the script threw ReferenceError: app is not defined"),
    ]);
}

#[test]
fn page_errors() {
    let (none, some) = ("expect: { page_errors: false }", "expect: { page_errors: true }");
    check([
        Case::new("<script>console.error('logged')</script>", &[none, some]).fails("the page has thrown nothing"),
        Case::new("<script>throw new Error('boom')</script>", &[some, none]).fails("the page threw Error: boom"),
        Case::new("<script>Promise.reject(new Error('late'))</script>", &[none]).fails("the page threw Error: late"),
    ]);
}

#[test]
fn only_the_page_errors_that_are_named_pass() {
    let throwing = |script: &str| {
        let page = format!("<script>const raise = (text) => reportError(new Error(text)); {script}</script>");
        Case::new(&page, &["expect: { page_errors: false, except: [known, http] }"])
    };
    check([
        throwing("raise('a known fault')"),
        throwing("raise('new'); for (let n = 0; n < 500; n++) raise('known')").fails("the page threw Error: new"),
        throwing("raise('new'); for (let n = 0; n < 500; n++) raise('known ' + n)")
            .fails("the page threw too many different errors to check them all"),
    ]);
}
