//! Recording in the page: the browser's pictures come in, and the person's pointer, keys and files go out.

use std::sync::Arc;

use askama::Template;
use axum::Json;
use axum::http::StatusCode;
use parking_lot::Mutex;
use serde::Deserialize;
use trodden_app::record::{
    self, Question, RecordEvent, RecordOptions, RecordingCheck, RecordingOutcome, RecordingQuestion,
};
use trodden_common::{Error, Result, count};
use trodden_project::AppOptions;

use super::editor::Editor;
use crate::context::{AppChoices, AppFields, Context, given};
use crate::reply::{Answer, Nothing, Page, link};
use crate::tasks;
use crate::workspace::End;
use crate::workspace::recorder::{Recorder, View};
use crate::workspace::screen::{Input, Screen};
use crate::workspace::task::{Prompt, Task};

#[derive(Template)]
#[template(path = "record.html")]
struct Begin {
    places: AppChoices,
    people: Vec<String>,
    areas: Vec<String>,
    failure: Option<String>,
}

#[derive(Template)]
#[template(path = "recording.html")]
struct Live<'a> {
    view: &'a View,
}

#[derive(Template)]
#[template(path = "recorded.html")]
struct Ended<'a> {
    view: &'a View,
    /// Whom it signs in, if that is all that it does.
    person: Option<String>,
    has_password: bool,
    stored: &'a [String],
    editor: Editor,
    places: AppChoices,
}

pub async fn show(context: &Context, _: Nothing) -> Result<Page> {
    let (recorder, places) = (context.workspace.recorder.lock().clone(), context.places());
    let Some((view, app)) = recorder.as_ref().map(|it| (it.view.lock(), &it.options)) else {
        let last = context.workspace.tasks.lock().iter().rfind(|task| task.link == "record").cloned();
        let failure =
            last.and_then(
                |task| if let Some(End::Failed(why)) = &task.status.lock().end { Some(why.clone()) } else { None },
            );
        return Ok(Page::new(
            "record",
            "Record",
            &Begin { places, people: context.signed_in_people(), areas: context.areas()?, failure },
        ));
    };
    Ok(match &view.ended {
        None => Page::new("record", "Recording", &Live { view: &view }),
        Some(recording) => {
            let (editor, has_password) = (Editor::of(context, &recording.path)?, !recording.secrets.is_empty());
            let person = record::person_of(&context.project, recording, app);
            Page::new(
                "record",
                "Review the recording",
                &Ended { view: &view, person, has_password, stored: &recording.stored, editor, places },
            )
        }
    })
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Start {
    name: String,
    area: String,
    person: String,
    #[serde(flatten)]
    place: AppFields,
}

pub async fn start(context: &Context, start: Start) -> Result<Answer> {
    context.check_address(&start.place)?;
    let (folder, browser) = (context.among_flows(&start.area)?, start.place.options());
    if browser.environment(&context.project)?.url.is_none() {
        return Err(Error::Request("give the address to begin at".into()));
    }
    std::fs::create_dir_all(&folder).map_err(Error::writing(&folder))?;
    let (screen, received) = Screen::open()?;
    let recorder = Arc::new(Recorder { screen, view: Mutex::default(), options: browser.clone() });
    if !Arc::ptr_eq(context.workspace.recorder.lock().get_or_insert_with(|| Arc::clone(&recorder)), &recorder) {
        return Ok(Answer::go("record").saying("A recording is under way already"));
    }
    let options = RecordOptions {
        start: browser.url.clone(),
        out: Some(folder),
        name: given(&start.name),
        person: given(&start.person),
        app: browser,
        ..RecordOptions::default()
    };
    Ok(tasks::start(context, ("record", "Recording"), Some("record"), async move |context, task| {
        let show = |event: RecordEvent<'_>| {
            let mut view = recorder.view.lock();
            match event {
                RecordEvent::Picture(jpeg) => return drop(recorder.screen.picture.send_replace(jpeg.to_owned())),
                RecordEvent::Panel(panel) if *panel == view.panel => return,
                RecordEvent::Panel(panel) => view.panel = panel.clone(),
                RecordEvent::Steps(steps) => view.steps = steps.to_vec(),
                RecordEvent::Warning(text) => view.warning = Some(text.to_owned()),
                RecordEvent::Ready => {}
            }
            context.workspace.changed();
        };
        let recorded = record::record(&context.project, &options, Some(received), &show, &task.cancel).await;
        recorder.view.lock().ended = Some(recorded.inspect_err(|_| *context.workspace.recorder.lock() = None)?.0);
        Ok(None)
    }))
}

pub async fn control(context: Context, Json(inputs): Json<Vec<Input>>) -> Result<(), StatusCode> {
    let recorder = context.workspace.recorder.lock().clone().ok_or(StatusCode::GONE)?;
    recorder.screen.pass(inputs).ok_or(StatusCode::BAD_REQUEST)
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Ending {
    /// "verify", "keep" or "discard".
    how: String,
    keep_passwords: String,
    make_unique: String,
    allow_writes: String,
}

pub async fn end(context: &Context, ending: Ending) -> Result<Answer> {
    let recorder = context.workspace.recorder.lock().clone();
    let ended = recorder.as_ref().and_then(|it| Some((it, it.view.lock().ended.clone()?, it.options.clone())));
    let (recorder, mut recording, options) = ended.ok_or_else(|| Error::Request("no recording has ended".into()))?;
    if ending.how == "discard" {
        record::discard(&recording.path)?;
        *context.workspace.recorder.lock() = None;
        return Ok(Answer::go("record").saying("The recording was discarded"));
    }
    let (project, _) = &record::adopt(&context.project, &mut recording, &options).await?;
    // What follows may be refused, and the form be sent again.
    recorder.view.lock().ended = Some(recording.clone());
    if !ending.keep_passwords.is_empty() {
        trodden_app::secrets::keep_recorded_passwords(project, &recording, &options)?;
    }
    if !ending.make_unique.is_empty() {
        record::make_unique(project, &recording.path, &recording.stored).await?;
    }
    let answer = match ending.how.as_str() {
        "verify" => {
            let options = AppOptions { allow_writes: !ending.allow_writes.is_empty(), ..options };
            let check = RecordingCheck::prepare(project, recording, options, context).await?;
            tasks::start(context, ("runs", "Verifying"), None, async move |_, task| {
                let (RecordingOutcome::Verified(run)
                | RecordingOutcome::StaysAsRecorded(run)
                | RecordingOutcome::StaysDraft(run)) =
                    check.verify(task, &async |question| ask(task, question).await).await?;
                Ok(Some(link("run", "id", run.id)))
            })
        }
        _ => Answer::go(link("flow", "path", project.name_of(&recording.path))).saying("Saved as a draft"),
    };
    *context.workspace.recorder.lock() = None;
    Ok(answer)
}

async fn ask(task: &Task, question: RecordingQuestion<'_>) -> Option<usize> {
    let (words, steps, choices) = match question {
        RecordingQuestion::DraftExpectations => {
            ("The flow passes, but expects nothing.", &[][..], vec!["Draft expectations from two more runs".to_owned()])
        }
        RecordingQuestion::AddSteps { steps, .. } => {
            ("The flow passes, and would prove more with these steps.", steps, vec!["Add the steps".to_owned()])
        }
        RecordingQuestion::ReplaceStep(alternatives) => (
            "A step worked while you were recording, and does not now. It could be one of these instead.",
            &[][..],
            alternatives.iter().map(ToString::to_string).collect(),
        ),
    };
    let prompt = Prompt { words: words.to_owned(), steps: steps.iter().map(ToString::to_string).collect() };
    task.ask(choices, Some(prompt)).await.pop()?.parse().ok()
}
