//! People, and their saved sign-ins.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use trodden_app::agent::{self, Reply, SaveOutcome};
use trodden_common::{Error, Result};
use trodden_flow::Action;

use super::Server;
use super::saving::unkept_secrets;
use crate::caller::Caller;
use crate::report;

/// The test accounts. Each person acts in a browser of their own, and may use {{username}}, {{password}}, {{email}}, and the
/// {{code}} or {{link}} of their newest mail.
///
/// save_sign_in: call it just after you have signed in. It verifies the journal as that person's sign-in, and begins a new
/// journal as them. Later tests give the name as `session`.
///
/// switch: let that person act. add: a second visitor, who is not signed in.
#[derive(Deserialize, JsonSchema)]
pub struct People {
    /// Default: list.
    action: Option<PeopleAction>,
    name: Option<String>,
    /// For add.
    email: Option<String>,
    /// To verify a sign-in on another machine, with the user's consent.
    #[serde(default)]
    allow_writes: bool,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum PeopleAction {
    List,
    SaveSignIn,
    Switch,
    Add,
}

impl People {
    pub async fn call(self, server: &Server, caller: &Caller) -> Result<Reply> {
        let name =
            || self.name.as_deref().ok_or_else(|| Error::Request("give the person's `name`, such as \"admin\"".into()));
        match self.action {
            None if self.name.is_some() => Err(Error::Request("give `action` too: save_sign_in, switch or add".into())),
            None | Some(PeopleAction::List) => list(server).await,
            Some(PeopleAction::Switch) => {
                server.open_test().await?.perform(vec![Action::as_person(name()?)], &caller.cancel).await
            }
            Some(PeopleAction::SaveSignIn) => save_sign_in(server, name()?, self.allow_writes, caller).await,
            Some(PeopleAction::Add) => {
                agent::add_person(&server.project()?, &server.options(), name()?, self.email.as_deref()).await?;
                Ok(format!("Added to trodden.yaml. The step {} lets them act.", json!({ "as": name()? })).into())
            }
        }
    }
}

async fn list(server: &Server) -> Result<Reply> {
    let acting = server.test.lock().await.as_ref().and_then(|test| test.acting().map(str::to_owned));
    let line = |(name, person): (String, trodden_flow::Person)| {
        let facts = [
            Some(if person.sign_in.is_some() { "saved sign-in" } else { "not signed in" }.to_owned()),
            (!person.roles.is_empty()).then(|| format!("roles {}", person.roles.join(", "))),
            person.email,
            (acting.as_ref() == Some(&name)).then(|| "acting".to_owned()),
        ];
        format!("{name}: {}\n", Vec::from_iter(facts.into_iter().flatten()).join("; "))
    };
    let lines = String::from_iter(server.project()?.config.people.into_iter().map(line));
    Ok(if lines.is_empty() {
        "There is nobody yet. Sign in with `act`, and then use save_sign_in.".to_owned()
    } else {
        lines
    }
    .into())
}

async fn save_sign_in(server: &Server, name: &str, allow_writes: bool, caller: &Caller) -> Result<Reply> {
    let (mut test, project) = (server.open_test().await?, server.project()?);
    let ((steps, _), options) = (test.readings(false, &[]).swap_remove(0), test.options.clone());
    let (project, saved) =
        agent::save_sign_in(&project, &options, (name, steps, test.landing()), allow_writes, caller).await?;
    let text = report::of_saved(&project, &saved) + &unkept_secrets(&project, &options, std::slice::from_ref(&saved))?;
    if saved.outcome != SaveOutcome::Approved {
        return Ok(Reply { is_failure: true, ..text.into() });
    }
    let page = test.restart_as(&project, name, &caller.cancel).await?;
    Ok(Reply { text: format!("{text}A new journal has begun, as {name}. {}", page.text), ..page })
}
