//! `column` and `sorted`. The page and the flow that must pass are those that the export is tested with.

use crate::support::{Case, check};

const PAGE: &str = include_str!("../../../convert/tests/convert/shop/tables.html");
const FLOW: &str = include_str!("../../../convert/tests/convert/shop/flows/tables.flow.yaml");

#[test]
fn a_column_is_the_data_cells_under_its_header() {
    let steps: Vec<_> = FLOW.lines().filter_map(|line| line.strip_prefix("  - ")).skip(1).collect();
    check([
        Case::new(PAGE, &steps),
        Case::new(PAGE, &["expect: { column: Title, has_not_text: an, count: 0 }"]).fails("there are 2"),
        Case::new(PAGE, &["click: { column: Author }"]).fails(r#"nothing matches column "Author""#),
    ]);
}

#[test]
fn sorted_holds_for_one_way_only() {
    let list = |texts: &[&str], check: &str| {
        let page = format!("<meta charset=utf-8><li>{}", texts.join("<li>"));
        Case::new(&page, &[&format!("expect: {{ css: li, sorted: {check} }}")])
    };
    check([
        list(&["-3 €", "9,50 €", "", "1.200,00 €"], "ascending"),
        list(&["Item 10", "item 9", "Item 8"], "descending"),
        list(&["B", "Z", "a"], "ascending"),
        list(&["12/30/2019", "1/5/2020", "2/1/2020"], "ascending"),
        list(&["a", "b", "c"], "descending").fails(r#"they are "a", "b", "c""#),
        list(&["9", "10"], "ascending").fails(r#"they are "9", "10""#),
        list(&["Pear 1", "Apple 2", "Fig 3"], "ascending").fails(r#"they are "Pear 1", "Apple 2", "Fig 3""#),
        list(&["a", "-", "a"], "ascending, not: true")
            .fails(r#"an order takes two different texts, and they are "a", "a""#),
    ]);
}
