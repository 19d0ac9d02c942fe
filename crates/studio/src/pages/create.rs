//! Having flows written: by shield, by a model, or from a spec.

use askama::Template;
use serde::Deserialize;
use trodden_app::assist::{AssistError, AssistSession, Case, EditReply, GenerateRequest, MOST_CASES, Spec};
use trodden_app::secrets::keep_password;
use trodden_app::shield::{ShieldOptions, write_suite};
use trodden_common::{Error, Result};
use trodden_flow::Source;
use trodden_project::init;
use trodden_store::versions::Reason;

use crate::context::{AppChoices, AppFields, Context, given};
use crate::reply::{Answer, Nothing, Page};
use crate::tasks;
use crate::workspace::Task;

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

pub async fn shield(context: &Context, fields: Fields) -> Result<Answer> {
    context.check_address(&fields.place)?;
    let mut options = ShieldOptions { update: true, ..ShieldOptions::new(fields.place.options()) };
    let project = keep_password(&context.project, &options.explore.app, &fields.person, &fields.password).await?;
    options.explore.user = given(&fields.person);
    Ok(tasks::start(context, ("create", options.suite_name(&context.project)?), None, async move |_, task| {
        let written = write_suite(&project, &options, task).await?;
        task.change(|status| (status.shielded, status.progress, status.results) = (Some(written), None, Vec::new()));
        Ok(None)
    }))
}

/// Refuses at once what would keep a model from beginning.
fn check_model(context: &Context, place: &AppFields) -> Result<()> {
    match context.project.config.model {
        None => Err(Error::Request("this needs a model; choose one under Settings".into())),
        Some(_) => AssistSession::new(context.project.clone(), place.options(), None, &|_| {}, context).check_model(),
    }
}

fn with_session(
    context: &Context,
    title: String,
    place: AppFields,
    work: impl AsyncFnOnce(&AssistSession<'_>, &Task) -> Result<(), AssistError> + Send + 'static,
) -> Answer {
    tasks::start(context, ("create", title), None, async move |context, task| {
        let tell = |event| task.hear(event);
        let session = AssistSession::new(context.project, place.options(), None, &tell, task);
        work(&session, task).await.map(|()| None)
    })
}

pub async fn generate(context: &Context, fields: Fields) -> Result<Answer> {
    context.check_address(&fields.place)?;
    let mut like = Case::new(String::new(), context.among_flows(&fields.area)?, Reason::Generated);
    like.people.extend(given(&fields.person));
    let (title, request) = match (fields.kind.as_str(), given(&fields.words)) {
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
    if !matches!(request, GenerateRequest::Spec(Spec::Api(_))) {
        check_model(context, &fields.place)?;
    }
    let app = fields.place.options();
    let is_named = !matches!(request, GenerateRequest::Goal(_));
    Ok(with_session(context, title.to_owned(), fields.place, async move |session, task| {
        let choose = async |names: Vec<String>| {
            let chosen = match names.len() {
                1 => vec![0],
                _ => task.ask(names.clone(), None).await.iter().filter_map(|at| at.parse().ok()).collect(),
            };
            task.change(|status| {
                status.cases =
                    chosen.iter().filter_map(|at| Some((names.get(*at).filter(|_| is_named)?.clone(), None))).collect()
            });
            Ok(chosen)
        };
        let results = session.generate(request, like, choose).await?;
        // An address that nothing has come of may be a wrong one.
        if results.all.iter().any(|case| case.item.is_some()) {
            init::ensure_app(session.project(), &app).await?;
        }
        results.stop.map_or(Ok(()), Err)
    }))
}

pub async fn fix(context: &Context, fields: Fields) -> Result<Answer> {
    let path = check_model(context, &fields.place).and_then(|()| context.among_flows(&fields.path))?;
    Ok(with_session(context, format!("Fixing {}", fields.path), fields.place, async move |session, _| {
        session.fix(&path).await?.stop.map_or(Ok(()), Err)
    }))
}

pub async fn edit(context: &Context, fields: Fields) -> Result<Answer> {
    let path = check_model(context, &fields.place).and_then(|()| context.among_flows(&fields.path))?;
    let words = given(&fields.words).ok_or_else(|| Error::Request("say what to change".into()))?;
    Ok(with_session(context, format!("Editing {}", fields.path), fields.place, async move |session, task| {
        let say = |words: &str| {
            task.change(|status| (_, status.cases) = (status.chat.push((true, words.to_owned())), Vec::new()))
        };
        let answer = async |reply: &EditReply, has_stopped: bool| -> Result<Option<String>> {
            let said = match reply {
                _ if has_stopped => return Ok(None),
                EditReply::Question(question) => question.clone(),
                EditReply::Finished(result) => format!("{} ({})", result.detail, result.outcome),
            };
            task.change(|status| status.chat.push((false, said)));
            Ok(task.ask(Vec::new(), None).await.pop().as_deref().and_then(given).inspect(|more| say(more)))
        };
        say(&words);
        session.edit(&path, words, answer).await?.1.map_or(Ok(()), Err)
    }))
}
