//! The `cookie` step.

use trodden_browser::{Error, NewCookie, Result};
use trodden_flow::CookieStep;

use crate::execution::Execution;

pub async fn cookie(execution: &mut Execution<'_>, step: &CookieStep) -> Result<()> {
    let (app, name) = (execution.app.environment.resolve("/").map_err(Error::Refused)?, &step.name);
    let all = execution.user_context().context.cookies(app.host_str().unwrap_or_default()).await?;
    let old = all.into_iter().find(|cookie| cookie.name == *name);
    let only_sets = step.value.is_some() && step.variable.is_none() && step.expect == Default::default();
    match &old {
        None if only_sets => {}
        None => return Err(Error::Refused(format!("the app has set no cookie \"{name}\""))),
        Some(old) => {
            for (wanted, is_so, flag) in [
                (step.expect.http_only, old.http_only, "HttpOnly"),
                (step.expect.secure, old.secure, "Secure"),
                (step.expect.cross_site, old.is_cross_site(), "SameSite=None"),
            ] {
                if wanted == Some(!is_so) {
                    return Err(Error::Refused(format!(
                        "the cookie \"{name}\" {} {flag}",
                        if is_so { "has" } else { "lacks" }
                    )));
                }
            }
            execution.masker.add_credentials(std::slice::from_ref(&old.value));
            step.variable.iter().for_each(|variable| execution.scope.store(variable, old.value.clone()));
        }
    }
    let Some(value) = step.value.clone().or(old.as_ref().filter(|_| step.tamper).map(|it| tampered(&it.value))) else {
        return Ok(());
    };
    execution.masker.add_credentials(std::slice::from_ref(&value));
    let cookie = NewCookie {
        name: name.clone(),
        value,
        url: app.to_string(),
        domain: old.as_ref().map(|it| it.domain.clone()).filter(|domain| domain.starts_with('.')),
        path: Some(old.as_ref().map_or("/".into(), |it| it.path.clone())),
        secure: old.as_ref().map_or(app.scheme() == "https", |it| it.secure),
        http_only: old.as_ref().is_some_and(|it| it.http_only),
        same_site: old.and_then(|it| it.same_site),
        expires: None,
    };
    execution.user_context().context.set_cookie(&cookie).await
}

/// Not the last character, some of whose bits a decoder of base64 ignores.
fn tampered(value: &str) -> String {
    let plain = || value.char_indices().rev().filter(|(_, it)| it.is_ascii_alphanumeric());
    match plain().nth(7).or(plain().next_back()) {
        Some((at, old)) => format!("{}{}{}", &value[..at], if old == '3' { '4' } else { '3' }, &value[at + 1..]),
        None => format!("3{value}"),
    }
}
