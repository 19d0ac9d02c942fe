//! Having flows written: by shield, by a model, or from a spec.

use std::time::Duration;

use askama::Template;
use serde::Deserialize;
use trodden_author::assist::{self, AssistError, Assistant, Case, Editing, FIX_ATTEMPTS, GenerateRequest, Proposer};
use trodden_author::explore::{ExploreOptions, Focus, PASSWORD};
use trodden_author::shield::{self, Reporter, ShieldOptions};
use trodden_author::spec::Spec;
use trodden_engine::init::{self, ConfigAdditions};
use trodden_engine::vault::{Vault, VaultScope};
use trodden_engine::versions::Reason;
use trodden_engine::{Error, Result, RunEvent};
use trodden_flow::Source;

use crate::context::{AppChoices, AppFields, Context, given};
use crate::reply::{Answer, Page};
use crate::routes::Nothing;
use crate::tasks::{self, Task};

const MOST_CASES: usize = 5;

#[derive(Template)]
#[template(path = "create.html")]
struct Create {
    places: AppChoices,
    people: Vec<String>,
    areas: Vec<String>,
    has_model: bool,
    drafts: usize,
    /// The latest work, each with its link.
    recent: Vec<(String, String)>,
}

pub async fn show(context: &Context, _: Nothing) -> Result<Page> {
    let tasks = context.workspace.tasks.lock().clone();
    let is_telling = |task: &&std::sync::Arc<Task>| {
        let status = task.status.lock();
        status.shielded.is_some() || !status.cases.is_empty()
    };
    let page = Create {
        places: context.places(),
        people: context.signed_in_people(),
        areas: context.areas()?,
        has_model: context.project.config.model.is_some(),
        drafts: Case::of_drafts(&context.project, &[]).map_or(0, |cases| cases.len()),
        recent: tasks
            .iter()
            .rev()
            .filter(is_telling)
            .take(5)
            .map(|task| (task.title.clone(), task.link.clone()))
            .collect(),
    };
    Ok(Page::new("create", "Create", &page))
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fields {
    /// "goal", "spec", "enhance" or "retry".
    kind: String,
    words: String,
    /// That of an uploaded spec, whose ending says what it is.
    file_name: String,
    /// The flow that the work is about.
    path: String,
    area: String,
    person: String,
    password: String,
    #[serde(flatten)]
    place: AppFields,
}

/// The password of whoever shield signs in as is needed by every later run. One that a person depends on is not replaced.
pub fn keep_password(context: &Context, password: &str) -> Result<()> {
    let (project, placeholder) = (&context.project, trodden_flow::template::placeholder(PASSWORD));
    let reader = project.config.people.iter().find(|(_, person)| person.password.as_ref() == Some(&placeholder));
    match reader.zip(trodden_engine::Options::default().secret(project, PASSWORD)?) {
        _ if password.is_empty() => Ok(()),
        Some(((name, _), kept)) if kept != password => Err(Error::Request(format!(
            "{name} signs in with another password, which this would replace; change it, or add a person, under Settings"
        ))),
        _ => Vault::set(PASSWORD, VaultScope::of(Some(project), None), password),
    }
}

pub async fn shield(context: &Context, fields: Fields) -> Result<Answer> {
    context.check_address(&fields.place)?;
    keep_password(context, &fields.password)?;
    let (browser, allow_writes) = (fields.place.options(), fields.place.allows_writes());
    let (user, max_time) = (given(&fields.person), Duration::from_secs(180));
    let explore =
        ExploreOptions { browser, user, max_pages: 25, max_time, focus: Focus::All, source: None, allow_writes };
    let options = ShieldOptions { explore, suite: None, update: true };
    Ok(tasks::start(context, options.suite_name(&context.project)?, None, async move |context, task| {
        let (tell, emit) = (
            |doing: &str| task.change(|status| status.doing = doing.to_owned()),
            |event: RunEvent<'_>| task.follow(event),
        );
        let written =
            shield::write_suite(&context.project, &options, &Reporter { tell: &tell, emit: &emit }, &task.cancel)
                .await?;
        task.change(|status| (status.shielded, status.progress, status.results) = (Some(written), None, Vec::new()));
        Ok(None)
    }))
}

/// Refuses at once what would keep a model from beginning.
fn check_model(context: &Context, place: &AppFields) -> Result<()> {
    let proposer =
        Proposer::new(context.project.clone(), place.options(), place.allows_writes(), &|_| {}, Default::default());
    match context.project.config.model {
        None => Err(Error::Request("this needs a model; choose one under Settings".into())),
        Some(_) => proposer.model(None, |_| false).map(drop),
    }
}

fn with_proposer(
    context: &Context,
    title: String,
    place: AppFields,
    work: impl AsyncFnOnce(&Proposer<'_>, &Task) -> Result<(), AssistError> + Send + 'static,
) -> Answer {
    tasks::start(context, title, None, async move |context, task| {
        let tell = |event| task.hear(event);
        let proposer =
            Proposer::new(context.project, place.options(), place.allows_writes(), &tell, task.cancel.clone());
        work(&proposer, task).await.map(|()| None)
    })
}

pub async fn generate(context: &Context, fields: Fields) -> Result<Answer> {
    context.check_address(&fields.place)?;
    let mut like = Case::new(String::new(), context.among_flows(&fields.area)?, Reason::Generated);
    like.people.extend(given(&fields.person));
    let (title, brief) = match (fields.kind.as_str(), given(&fields.words)) {
        ("spec", _) => {
            // A pasted document has no folder, and so no files beside it.
            let name = std::path::Path::new(&fields.file_name)
                .file_name()
                .map_or("the text".into(), |name| name.to_string_lossy());
            ("Flows from a spec", GenerateRequest::Spec(Spec::of_text(&Source::new(&*name, &*fields.words))?))
        }
        ("enhance", wish) => (
            "More coverage",
            GenerateRequest::Beside { flow: context.among_flows(&fields.path)?, wish, most: MOST_CASES },
        ),
        ("retry", _) => ("Retrying drafts", GenerateRequest::Drafts(Vec::new())),
        (_, Some(goal)) => ("Writing a flow", GenerateRequest::Goal(goal)),
        (_, None) => ("Planning cases", GenerateRequest::Page(MOST_CASES)),
    };
    if !matches!(brief, GenerateRequest::Spec(Spec::Api(_))) {
        check_model(context, &fields.place)?;
    }
    let app = fields.place.options().environment(&context.project)?.resolve("/").map_err(Error::Request)?;
    init::ensure_config(
        &context.project,
        ConfigAdditions { url: &app.origin().ascii_serialization(), ..ConfigAdditions::default() },
    )
    .await?;
    let is_named = !matches!(brief, GenerateRequest::Goal(_));
    Ok(with_proposer(context, title.to_owned(), fields.place, async move |proposer, task| {
        let choose = async |names: Vec<String>| {
            let chosen = match names.len() {
                1 => vec![0],
                _ => task.ask(names.clone()).await.iter().filter_map(|at| at.parse().ok()).collect(),
            };
            task.change(|status| {
                status.cases =
                    chosen.iter().filter_map(|at| Some((names.get(*at).filter(|_| is_named)?.clone(), None))).collect()
            });
            Ok(chosen)
        };
        proposer.generate((brief, like), || proposer.model(None, |_| false), choose).await?.stop.map_or(Ok(()), Err)
    }))
}

pub async fn fix(context: &Context, fields: Fields) -> Result<Answer> {
    let path = check_model(context, &fields.place).and_then(|()| context.among_flows(&fields.path))?;
    Ok(with_proposer(context, format!("Fixing {}", fields.path), fields.place, async move |proposer, _| {
        let assistant = Assistant { proposer, model: &proposer.model(None, |_| false)? };
        assistant.fix(proposer.original(&path)?, FIX_ATTEMPTS).await.1.map_or(Ok(()), Err)
    }))
}

pub async fn edit(context: &Context, fields: Fields) -> Result<Answer> {
    let path = check_model(context, &fields.place).and_then(|()| context.among_flows(&fields.path))?;
    let mut words = given(&fields.words).ok_or_else(|| Error::Request("say what to change".into()))?;
    Ok(with_proposer(context, format!("Editing {}", fields.path), fields.place, async move |proposer, task| {
        let assistant = Assistant { proposer, model: &proposer.model(None, |_| false)? };
        let mut editing = Editing::new(&assistant, proposer.original(&path)?);
        loop {
            task.change(|status| (_, status.cases) = (status.chat.push((true, words.clone())), Vec::new()));
            let said = match editing.say(&words).await {
                (_, Some(stop)) => return Err(stop),
                (assist::EditReply::Question(question), _) => question,
                (assist::EditReply::Finished(finished), _) => format!("{} ({})", finished.detail, finished.outcome),
            };
            task.change(|status| status.chat.push((false, said)));
            match task.ask(Vec::new()).await.pop().as_deref().and_then(given) {
                Some(more) => words = more,
                None => return Ok(()),
            }
            // Once a version has been accepted, the next is a change of that.
            let now = proposer.original(&path)?;
            if !editing.is_based_on(&now) {
                editing = Editing::new(&assistant, now);
            }
        }
    }))
}
