//! Texts that must have a form of their own, named by `format` in the schema.

use super::aria::AriaPattern;
use crate::placeholder::{self, Context, Piece};
use crate::{ROLES, Time, Tolerance, capture, closest, keys};

/// The message and the help for a text that does not have its format.
pub(super) fn check(format: &str, text: &str) -> Result<(), (String, Option<String>)> {
    let did_you_mean = |meant: Option<&str>| meant.map(|meant| format!("did you mean `{meant}`?"));
    match format {
        "time-span" => text.parse::<Time>().map(drop).map_err(|message| (message, None)),
        "moment" if humantime::parse_rfc3339(text).is_err() => {
            Err((format!("`{text}` is not a time in UTC"), Some("write it as 2030-01-15T10:00:00Z".into())))
        }
        "aria" => AriaPattern::parse(text).map(drop).map_err(|why| (format!("this is no ARIA snapshot: {why}"), None)),
        "percent" if Tolerance::Percent(text.to_owned()).share().is_none() => {
            Err((format!("`{text}` is no tolerance"), Some("write a number of pixels, or a share such as 0.5%".into())))
        }
        "reason" if ["", "true", "false", "yes", "no"].contains(&&*text.trim().to_lowercase()) => {
            Err(("this takes a reason, in words".into(), Some("remove the key when it no longer applies".into())))
        }
        "locale" if !crate::is_locale(text) => {
            Err((format!("`{text}` is not a locale"), Some("write it as de or de-DE".into())))
        }
        "header" if capture(r"^[\w!#$%&'*+.^`|~-]+$", text).is_none() => {
            Err((format!("`{text}` is not the name of a header"), None))
        }
        "proxy" if capture(r"^(?:https?|socks5)://[^/@\s;=]+/?$", text).is_none() => {
            let help = "write it as http://proxy.test:3128, with `username` and `password` beside `server`";
            Err(("this is not a proxy's address".into(), Some(help.into())))
        }
        "regex" => {
            let sample = placeholder::fill_text(text, Context::Pattern, &|_| Some("x".into())).unwrap_or_default();
            let error =
                regress::Regex::new(&sample).err().filter(|_| regress::Regex::with_flags(&sample, "u").is_err());
            error.map_or(Ok(()), |error| Err((format!("this is not a JavaScript regular expression: {error}"), None)))
        }
        "regex-flags" if text.chars().any(|flag| !"msu".contains(flag) || text.matches(flag).count() > 1) => {
            Err(("the flags are m, s and u, each at most once".into(), Some("for i, set `ignore_case: true`".into())))
        }
        "key" => keys::combination(text).map(drop).map_err(|name| {
            let help = did_you_mean(keys::suggestion(name)).or(Some("to enter text, use `type` or `fill`".into()));
            (format!("`{name}` is not a key"), help)
        }),
        "role" if !ROLES.split(' ').any(|role| role == text) => {
            let meant = match text {
                "input" | "textarea" => Some("textbox"),
                "select" | "dropdown" => Some("combobox"),
                _ => closest(text, ROLES.split(' ')),
            };
            Err((format!("`{text}` is not an ARIA role"), did_you_mean(meant)))
        }
        "variable" if placeholder::is_environment_name(text) => {
            Err((format!("`{text}` is in capitals, as only names from the environment are"), None))
        }
        "variable" if text == placeholder::UNIQUE => Err((format!("`{text}` is a built-in name"), None)),
        "variable" if !placeholder::is_name(text) => {
            Err((format!("`{text}` is not a name"), Some("use letters, digits and underscores".into())))
        }
        "secret" if !matches!(placeholder::pieces(text)[..], [Piece::Variable(name)] if placeholder::is_environment_name(name)) =>
        {
            let help =
                "write a name such as \"{{BUYER_PASSWORD}}\", and keep its value with `trodden vault set` or in .env";
            Err(("a secret does not belong in this file".into(), Some(help.into())))
        }
        "script" => placeholder::pieces(text).into_iter().try_for_each(|piece| match piece {
            Piece::Literal(_) => Ok(()),
            Piece::Variable(name) => Err((
                "a script cannot hold placeholders, because their values would become code".to_owned(),
                Some(format!("write a function such as `({{ x }}) => …`, and add `with: {{ x: \"{{{{{name}}}}}\" }}`")),
            )),
        }),
        _ => Ok(()),
    }
}
