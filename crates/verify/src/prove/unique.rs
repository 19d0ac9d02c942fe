//! Putting placeholders into a proposal: `{{unique}}` into the values that a flow stores, and a row's names for its values.

use trodden_flow::template::{self, Context, UNIQUE};
use trodden_flow::{Example, Flow, Step};

/// With `{{unique}}` added wherever one of `values` stands in its steps and its cleanup.
pub fn with_unique(flow: &Flow, values: &[String]) -> Flow {
    let uniquely = |step: &Step| {
        let replace = |text: &str, context| {
            Ok(if context == Context::Plain { replace_words(text, values, made_unique) } else { text.to_owned() })
        };
        Step {
            action: template::rewrite(&step.action, replace).unwrap_or_else(|_| step.action.clone()),
            ..step.clone()
        }
    };
    Flow {
        steps: flow.steps.iter().map(uniquely).collect(),
        cleanup: flow.cleanup.iter().map(uniquely).collect(),
        ..flow.clone()
    }
}

/// What was seen in one row's run has to hold for the others too.
pub fn with_names_of(row: &Example, text: &str) -> String {
    let name_of =
        |value: &str| row.values.iter().find(|(_, it)| *it == value).map(|(name, _)| template::placeholder(name));
    replace_words(text, &Vec::from_iter(row.values.values().cloned()), |value| name_of(value).unwrap_or_default())
}

fn made_unique(value: &str) -> String {
    let unique = template::placeholder(UNIQUE);
    match value.split_once('@').filter(|_| !value.contains(' ')) {
        Some((local, domain)) => format!("{local}{unique}@{domain}"),
        None if value.contains(' ') => format!("{value} {unique}"),
        None => format!("{value}{unique}"),
    }
}

/// Only where a value stands as words of its own: "ann" is not in "banner" or in "ann@example.test". Of two that begin
/// at one place, the longer counts.
pub fn replace_words(text: &str, values: &[String], by: impl Fn(&str) -> String) -> String {
    let is_joined = |c: char| c.is_alphanumeric() || c == '@';
    let (mut replaced, mut rest) = (String::new(), text);
    while let Some(first) = rest.chars().next() {
        let stands_here =
            |value: &&String| rest.strip_prefix(&**value).is_some_and(|after| !after.starts_with(is_joined));
        let found = values
            .iter()
            .filter(stands_here)
            .filter(|it| !it.is_empty() && !replaced.ends_with(is_joined) && !replaced.ends_with("{{"))
            .max_by_key(|it| it.len());
        replaced += &found.map_or_else(|| first.to_string(), |value| by(value));
        rest = &rest[found.map_or(first.len_utf8(), String::len)..];
    }
    replaced
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rows_values_become_its_names() {
        let values = [("kind", "Mug"), ("tag", "unique")].map(|(name, value)| (name.to_owned(), value.to_owned()));
        let row = Example { label: String::new(), values: values.into() };
        assert_eq!(with_names_of(&row, "Mug {{unique}}, Mugs"), "{{kind}} {{unique}}, Mugs");
    }

    #[test]
    fn each_value_is_made_unique_once_and_only_as_a_whole() {
        let values = ["Ann".to_owned(), "Ann Lee".to_owned(), "ann@example.test".to_owned()];
        assert_eq!(
            replace_words("Ann Lee, Ann, Annex, ann@example.test", &values, made_unique),
            "Ann Lee {{unique}}, Ann{{unique}}, Annex, ann{{unique}}@example.test"
        );
    }
}
