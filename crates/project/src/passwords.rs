//! Keeping passwords out of an agent's flows.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use trodden_flow::{Action, Fill, Target, Type, template};

/// A shorter password is most likely just a word wherever else a step has it.
pub const SHORTEST_SOUGHT: usize = 8;

/// The fields that the action sets, each with what it is given.
pub fn inputs(action: &Action) -> Vec<Fill> {
    match action {
        Action::Fill(fill) => vec![fill.clone()],
        Action::Type(Type { target, value, .. }) => vec![Fill { target: target.clone(), value: value.clone() }],
        Action::FillForm(form) => form.fields(),
        _ => Vec::new(),
    }
}

pub fn is_literal(value: &str) -> bool {
    !value.is_empty() && template::names(value).next().is_none()
}

/// `action` with `value` for the field that `target` finds.
pub fn with_value(action: &Action, target: &Target, value: String) -> Action {
    let mut action = action.clone();
    match &mut action {
        Action::Fill(Fill { value: old, .. }) | Action::Type(Type { value: old, .. }) => *old = value,
        Action::FillForm(trodden_flow::FillForm::ByTarget(fields)) => {
            fields.iter_mut().filter(|field| field.target == *target).for_each(|field| field.value.clone_from(&value))
        }
        Action::FillForm(trodden_flow::FillForm::ByLabel(fields)) => {
            let label = target.label.as_ref().and_then(|label| label.as_plain()).unwrap_or_default();
            fields.entry(label.to_owned()).and_modify(|old| *old = value);
        }
        _ => {}
    }
    action
}

/// With a placeholder wherever one of `secrets` is spelt out.
pub fn concealed(action: &Action, secrets: &HashMap<String, String>) -> Action {
    let hide = |text: String, (name, value): (&String, &String)| text.replace(value, &template::placeholder(name));
    let sought = || secrets.iter().filter(|(_, value)| value.len() >= SHORTEST_SOUGHT);
    template::rewrite(action, |text, _| Ok(sought().fold(text.to_owned(), hide))).unwrap_or_else(|_| action.clone())
}

/// For a step that has not been taken, so that only its target's words can tell. The message never has the password.
pub fn refuse_literal(action: &Action, secrets: &HashMap<String, String>) -> Result<(), String> {
    static WORDS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)pass[\s_-]?(word|wort|wd|phrase|code)|pwd|(^|[^a-z])(pass|pw)($|[^a-z])")
            .expect("the pattern is fixed")
    });
    static PART: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?:[^\s>\[]|\[[^\]]*\])+").expect("the pattern is fixed"));
    let is_for_password = |target: &Target| {
        let own = Target { within: None, frame: None, ..target.clone() };
        // Of a CSS selector, the last part that says more than a tag.
        let parts = own.css.iter().flat_map(|css| PART.find_iter(css)).map(|part| part.as_str());
        WORDS.is_match(
            &parts.filter(|part| part.contains(['#', '.', '['])).last().map_or_else(|| own.to_string(), str::to_owned),
        )
    };
    for Fill { target, value } in inputs(action).into_iter().filter(|field| is_literal(&field.value)) {
        let known = secrets.iter().find(|(_, known)| **known == value).map(|(name, _)| name.as_str());
        let is_switch = ["true", "false"].contains(&value.as_str());
        if (is_for_password(&target) && !is_switch) || (known.is_some() && value.len() >= SHORTEST_SOUGHT) {
            let name = known.unwrap_or("TEST_PASSWORD");
            return Err(format!(
                "{target} is given a literal password. Write \"{{{{{name}}}}}\", and have {name} set in .env or with `trodden vault set {name}`. For one that is made up, write \"Pw-{{{{unique}}}}\""
            ));
        }
    }
    Ok(())
}

/// The passwords that a step spells out, as an imported flow's may.
pub fn literals(action: &Action) -> impl Iterator<Item = String> {
    let is_one = |field: &Fill| refuse_literal(&Action::Fill(field.clone()), &HashMap::new()).is_err();
    inputs(action).into_iter().filter(is_one).map(|field| field.value)
}

/// The name to keep a typed secret under: the first that `value_of` knows no other value for.
pub fn free_name(base: &str, value: &str, mut value_of: impl FnMut(&str) -> Option<String>) -> String {
    // With this prefix, it cannot be taken for the app's own variable of that name.
    let mut names = trodden_flow::fs::numbered(&format!("TEST_{base}"), "_");
    names.find(|name| value_of(name).is_none_or(|known| known == value)).expect("the numbers do not end")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_field_is_known_by_its_own_words() {
        let is_refused = |target: Target, value: &str| {
            refuse_literal(&Action::Fill(Fill { target, value: value.into() }), &HashMap::new()).is_err()
        };
        for css in [
            "#password",
            "input[type=password]",
            "form #id_password1",
            "[name=pwd]",
            "#pw",
            "[aria-label='New password']",
        ] {
            assert!(is_refused(Target::by_css(css), "hunter2"), "{css}");
            assert!(!is_refused(Target::by_css(css), "Pw-{{unique}}"), "{css}");
        }
        for css in ["#passport", "#password-reset input[name=email]", "[name=passenger]"] {
            assert!(!is_refused(Target::by_css(css), "x"), "{css}");
        }
        assert!(
            is_refused(Target::by_label("Password"), "hunter2")
                && !is_refused(Target::by_label("Show password"), "true")
        );
    }
}
