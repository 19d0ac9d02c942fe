//! Targets as locators, with their keys applied in a target's order.

use trodden_flow::template::Context;
use trodden_flow::{Target, Text, TextRule, TextTest};

use super::code::Js;
use super::values::Spaces;
use super::writer::Writer;

impl Writer<'_> {
    pub fn locator(&mut self, target: &Target) -> Js {
        let document = match target.enclosing_frame() {
            Some(frame) => self.locator(frame).method("contentFrame", []),
            None => self.page(),
        };
        self.search(document, target)
    }

    /// The page itself, for a step that names no element.
    pub fn locator_or_page(&mut self, target: &Target) -> Js {
        if target.is_empty() { self.page() } else { self.locator(target) }
    }

    fn search(&mut self, document: Js, target: &Target) -> Js {
        let scope = match &target.within {
            Some(outer) => self.search(document, outer),
            None => document,
        };
        let mut found = self.find(scope, target);
        if let Some(text) = target.text.as_ref().filter(|_| target.finders() != ["text"]) {
            found = found.method("filter", [Js::options([("hasText", Some(self.held_text(text, target.exact)))])]);
        }
        let filters = Js::options([
            ("hasText", target.has_text.as_ref().map(|text| self.held_text(text, false))),
            ("hasNotText", target.has_not_text.as_ref().map(|text| self.held_text(text, false))),
            ("has", target.has.as_ref().map(|inner| self.locator(inner))),
            ("hasNot", target.has_not.as_ref().map(|inner| self.locator(inner))),
            ("visible", Js::flag(target.only_visible)),
        ]);
        if filters != Js::Object(Vec::new()) {
            found = found.method("filter", [filters]);
        }
        for (method, other) in [("and", &target.and), ("or", &target.or)] {
            if let Some(other) = other {
                found = found.method(method, [self.locator(other)]);
            }
        }
        match target.nth {
            None => found,
            Some(0) => found.method("first", []),
            Some(-1) => found.method("last", []),
            Some(index) => found.method("nth", [Js::word(index)]),
        }
    }

    fn find(&mut self, scope: Js, target: &Target) -> Js {
        if let Some(role) = &target.role {
            return scope.method("getByRole", [role_name(role), self.role_options(target)]);
        } else if let Some(id) = &target.test_id {
            return scope.method("getByTestId", [self.whole_or_regex(id, Spaces::Verbatim)]);
        } else if let Some(header) = &target.column {
            return self.column(scope, header, target.exact);
        } else if let Some(css) = &target.css {
            // Playwright guesses a selector's language from how it starts.
            let is_plain = css.starts_with(|c: char| c.is_alphabetic() || ".#[:*".contains(c))
                && !css.starts_with("..")
                && !css.split('[').next().unwrap_or_default().contains('=');
            let selector = if is_plain { css.clone() } else { format!("css={css}") };
            return scope.method("locator", [self.text(&selector, Context::Css)]);
        } else if let Some(xpath) = &target.xpath {
            return scope.method("locator", [self.text(&format!("xpath={xpath}"), Context::XPath)]);
        }
        let by_wording = [
            ("getByLabel", &target.label, Spaces::Squeezed),
            ("getByPlaceholder", &target.placeholder, Spaces::Verbatim),
            ("getByAltText", &target.alt, Spaces::Verbatim),
            ("getByTitle", &target.title, Spaces::Verbatim),
            ("getByText", &target.text, Spaces::Squeezed),
        ];
        let given = by_wording.into_iter().find_map(|(method, text, spaces)| Some((method, text.as_ref()?, spaces)));
        let (method, text, spaces) = given.expect("a checked target has a finder");
        let (wording, is_exact) = self.wording(text, target.exact, spaces);
        scope.method(method, [wording, Js::options([("exact", Js::flag(is_exact))])])
    }

    fn column(&mut self, scope: Js, header: &Text, is_exact: bool) -> Js {
        let (wording, options) = match header {
            Text::Plain(wording) => (self.plain(wording), Js::options([("exact", Js::flag(is_exact))])),
            Text::Rule(rule) => {
                let (key, text) = match &rule.test {
                    TextTest::Equals(whole) => ("equals", whole),
                    TextTest::Contains(part) => ("contains", part),
                    TextTest::Pattern(pattern) => {
                        self.refuse_part("a `column` cannot be exported with a `pattern`; give its header's text");
                        ("contains", pattern)
                    }
                };
                let rule = [(key, Some(self.plain(text))), ("ignoreCase", Js::flag(rule.ignore_case))];
                (Js::options(rule), Js::Object(Vec::new()))
            }
        };
        self.support("cellsUnder").call([scope, wording, options])
    }

    fn role_options(&mut self, target: &Target) -> Js {
        let (name, is_exact) =
            target.name.as_ref().map(|name| self.wording(name, target.exact, Spaces::Squeezed)).unzip();
        let state = &target.state;
        Js::options([
            ("name", name),
            ("exact", Js::flag(is_exact == Some(true))),
            ("level", target.level.map(Js::word)),
            ("checked", state.checked.map(Js::word)),
            ("disabled", state.disabled.map(Js::word)),
            ("expanded", state.expanded.map(Js::word)),
            ("pressed", state.pressed.map(Js::word)),
            ("selected", state.selected.map(Js::word)),
            ("includeHidden", Js::flag(state.include_hidden)),
        ])
    }

    /// The argument of a `getBy…`, and whether it needs `exact`.
    fn wording(&mut self, text: &Text, is_exact: bool, spaces: Spaces) -> (Js, bool) {
        match rule_in_target(text, is_exact) {
            TextRule { test: TextTest::Equals(whole), ignore_case: false, .. } => (self.plain(&whole), true),
            TextRule { test: TextTest::Contains(part), ignore_case: true, .. } => (self.plain(&part), false),
            rule => (self.regex(&rule, spaces), false),
        }
    }

    /// The argument of `hasText`, which has no `exact` and ignores an empty string.
    fn held_text(&mut self, text: &Text, is_exact: bool) -> Js {
        match rule_in_target(text, is_exact) {
            TextRule { test: TextTest::Contains(part), ignore_case: true, .. } if !part.is_empty() => self.plain(&part),
            rule => self.regex(&rule, Spaces::Squeezed),
        }
    }
}

fn rule_in_target(text: &Text, is_exact: bool) -> TextRule {
    match text {
        Text::Plain(part) if !is_exact => TextRule { ignore_case: true, ..TextTest::Contains(part.clone()).into() },
        _ => text.rule(),
    }
}

fn role_name(role: &str) -> Js {
    match role {
        "image" => Js::string("img"),
        // Playwright finds this role, but its types do not list it.
        "mark" => Js::word("'mark' as never"),
        _ => Js::string(role),
    }
}
