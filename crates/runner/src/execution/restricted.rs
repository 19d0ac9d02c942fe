//! Where a restricted step may go, and where it may take a secret. Only the page at hand can tell that.

use trodden_browser::{Deadline, Error, Result};
use trodden_flow::{Action, Target};
use trodden_traffic::Held;

use crate::execution::Execution;

const USE_A_SIGN_IN: &str = "sign in by a saved sign-in";

/// The documents in which restricted steps have done things that must not meet.
#[derive(Clone, Default)]
pub struct RestrictedState {
    scripted: Vec<String>,
    given_secrets: Vec<String>,
    /// A mock may put any page at the app's address.
    has_mocked: bool,
}

/// `action` is the step at `index`, with its values filled in.
pub async fn check_restricted_step(
    execution: &mut Execution<'_>,
    index: usize,
    action: &Action,
    deadline: &Deadline,
) -> Result<()> {
    let refuse = |why: String| Err(Error::Refused(why));
    if execution.plan.is_watched && check_model_step(execution, index, action)? {
        return Ok(());
    }
    let is_secret = |text: &str| *execution.masker.mask(text) != *text.replace(char::is_control, "\u{fffd}");
    let holds_secret = is_secret(&serde_json::to_string(action).expect("the model is plain data"));
    let page = execution.user_context().page.clone();
    let destinations: Vec<Target> = match action {
        Action::Goto(goto) => {
            let url = execution.app.environment.resolve(&goto.url).map_err(Error::Refused)?;
            let is_mailed_link = matches!(&execution.plan.steps[index].step.action, Action::Goto(it) if it.url == "{{link}}")
                && !execution.plan.personal_values(index).is_empty();
            return match url.scheme() {
                "http" | "https" if holds_secret && !is_mailed_link => require_own(execution, url.as_str()),
                "http" | "https" => Ok(()),
                _ if url.as_str() == "about:blank" => Ok(()),
                scheme => refuse(format!("an agent's steps open only web addresses, and no `{scheme}:` one")),
            };
        }
        Action::Request(request) => {
            return require_own(
                execution,
                execution.app.environment.resolve(&request.url).map_err(Error::Refused)?.as_str(),
            );
        }
        _ if holds_secret
            && (action.runs_script()
                || matches!(action, Action::Mock(_) | Action::MockSocket(_) | Action::Clipboard(_))) =>
        {
            return refuse("an agent's scripts, mocks and clipboard get no secret".into());
        }
        Action::Mock(_) => {
            execution.restricted.has_mocked = true;
            return Ok(());
        }
        _ if action.runs_script() => {
            let document = page.document()?;
            if execution.restricted.given_secrets.contains(&document) && page.login_state(deadline).await?.asks_password
            {
                return refuse("an agent's script does not run while a secret is in the page's form".into());
            }
            execution.restricted.scripted.push(document);
            return Ok(());
        }
        _ if !holds_secret => return Ok(()),
        Action::Type(typing) if typing.target.is_empty() => {
            return refuse("name the field that a secret is typed into".into());
        }
        Action::Fill(_) | Action::FillForm(_) | Action::Type(_) | Action::Select(_) => action.targets(),
        Action::Dialog(_) => {
            return refuse("an agent's steps give no secret to a dialog, which any site may open".into());
        }
        _ => return Ok(()),
    };
    for target in &destinations {
        require_own(execution, &page.address_around(target, deadline).await?)?;
    }
    let document = page.document()?;
    if execution.restricted.has_mocked || execution.restricted.scripted.contains(&document) {
        return refuse(format!(
            "a secret is not typed after an agent's script or mock; type it first, or {USE_A_SIGN_IN}"
        ));
    }
    execution.restricted.given_secrets.push(document);
    Ok(())
}

/// True for a step of the user's own that a model can have done nothing to turn against them.
fn check_model_step(execution: &Execution<'_>, index: usize, action: &Action) -> Result<bool> {
    let Some(gate) = &execution.gate else { return Ok(false) };
    let opened = match action {
        Action::Goto(goto) => Some(execution.app.environment.resolve(&goto.url).map_err(Error::Refused)?),
        _ => None,
    };
    let origins = gate.state().policy.rules.origins.clone();
    let leaves = opened.filter(|url| url.scheme().starts_with("http") && !origins.contains(&url.origin()));
    if let Some(held) = gate.take_departure().or(leaves.as_ref().map(Held::departure)) {
        return Err(Error::Refused(held.to_string()));
    }
    // Where typed text goes depends on the steps before it.
    let types = matches!(action, Action::Fill(_) | Action::FillForm(_) | Action::Type(_) | Action::Select(_));
    Ok(!types && execution.app.is_vouched(&execution.plan.steps[index].step.action))
}

fn require_own(execution: &Execution<'_>, address: &str) -> Result<()> {
    if execution.app.is_own(address) {
        return Ok(());
    }
    let site = url::Url::parse(address).map_or("this page".to_owned(), |url| url.origin().ascii_serialization());
    Err(Error::Refused(format!(
        "an agent's secrets and requests go only to the app; if {site} is a part of it, the user lists it under `origins` in trodden.yaml"
    )))
}
