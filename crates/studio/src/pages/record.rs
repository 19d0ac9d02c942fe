//! Recording in the page: the browser's pictures come in, and the person's pointer, keys and files go out.

use std::path::PathBuf;
use std::sync::Arc;

use askama::Template;
use axum::Json;
use axum::http::StatusCode;
use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::Mutex;
use serde::Deserialize;
use tokio::sync::{mpsc, watch};
use trodden_author::record::{self, Control, Panel, Question, RecordEvent, RecordOptions, Recording};
use trodden_engine::init::{self, ConfigAdditions};
use trodden_engine::vault::{Vault, VaultScope};
use trodden_engine::versions::{self, Reason};
use trodden_engine::{Error, Options, Result, RunKind, Selection, count, write_file};

use super::editor::Editor;
use crate::context::{AppChoices, AppFields, Context, given};
use crate::reply::{Answer, Page, link};
use crate::routes::Nothing;
use crate::tasks::{self, End};

pub struct Recorder {
    controls: mpsc::UnboundedSender<Control>,
    /// The latest, as a JPEG in base64.
    pub picture: watch::Sender<String>,
    view: Mutex<View>,
    /// For the files that the person gives the page.
    uploads: tempfile::TempDir,
    options: Options,
}

#[derive(Default)]
struct View {
    steps: Vec<String>,
    panel: Panel,
    warning: Option<String>,
    ended: Option<Recording>,
}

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
    secrets: Vec<&'a String>,
    stored: &'a [String],
    editor: Editor,
    places: AppChoices,
}

pub async fn show(context: &Context, _: Nothing) -> Result<Page> {
    let (recorder, places) = (context.workspace.recorder.lock().clone(), context.places());
    let Some(view) = recorder.as_ref().map(|it| it.view.lock()) else {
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
            let (editor, secrets) = (Editor::of(context, &recording.path)?, recording.secrets.keys().collect());
            Page::new(
                "record",
                "Review the recording",
                &Ended { view: &view, secrets, stored: &recording.stored, editor, places },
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
    let app = browser
        .environment(&context.project)?
        .resolve("/")
        .map_err(|_| Error::Request("give the address to begin at".into()))?;
    let project = init::ensure_config(
        &context.project,
        ConfigAdditions { url: &app.origin().ascii_serialization(), ..ConfigAdditions::default() },
    )
    .await?;
    std::fs::create_dir_all(&folder).map_err(Error::writing(&folder))?;
    let ((controls, received), uploads) = (
        mpsc::unbounded_channel(),
        trodden_flow::fs::private_folder("trodden-uploads-", None).map_err(Error::writing(&folder))?,
    );
    let recorder = Arc::new(Recorder {
        controls,
        picture: Default::default(),
        view: Mutex::default(),
        uploads,
        options: browser.clone(),
    });
    if !Arc::ptr_eq(context.workspace.recorder.lock().get_or_insert_with(|| Arc::clone(&recorder)), &recorder) {
        return Ok(Answer::go("record").saying("A recording is under way already"));
    }
    let options = RecordOptions {
        start: browser.url.clone(),
        out: Some(folder),
        name: given(&start.name),
        person: given(&start.person),
        browser,
        ..RecordOptions::default()
    };
    Ok(tasks::start(context, "Recording", Some("record"), async move |context, task| {
        let show = |event: RecordEvent<'_>| {
            let mut view = recorder.view.lock();
            match event {
                RecordEvent::Picture(jpeg) => return drop(recorder.picture.send_replace(jpeg.to_owned())),
                RecordEvent::Panel(panel) if *panel == view.panel => return,
                RecordEvent::Panel(panel) => view.panel = panel.clone(),
                RecordEvent::Steps(steps) => view.steps = steps.to_vec(),
                RecordEvent::Warning(text) => view.warning = Some(text.to_owned()),
                RecordEvent::Ready => {}
            }
            context.workspace.changed();
        };
        let recording = record::record_streamed(&project, &options, received, &show, &task.cancel).await;
        let recording = recording.inspect_err(|_| *context.workspace.recorder.lock() = None)?;
        let recorded = versions::record(&project, std::slice::from_ref(&recording.path), Reason::Recorded).await;
        recorder.view.lock().ended = Some(recording);
        Ok(recorded.map(|_| None)?)
    }))
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum Input {
    Files { files: Vec<Upload> },
    Control(Control),
}

#[derive(Deserialize)]
pub struct Upload {
    name: String,
    base64: String,
}

pub async fn control(context: Context, Json(inputs): Json<Vec<Input>>) -> Result<(), StatusCode> {
    let recorder = context.workspace.recorder.lock().clone().ok_or(StatusCode::GONE)?;
    let keep = |Upload { name, base64 }: Upload| -> Option<PathBuf> {
        let path =
            recorder.uploads.path().join(trodden_engine::unique()).join(std::path::Path::new(&name).file_name()?);
        write_file(&path, BASE64_STANDARD.decode(base64).ok()?).ok().map(|()| path)
    };
    for input in inputs {
        _ = recorder.controls.send(match input {
            Input::Files { files } => {
                Control::Files(files.into_iter().map(keep).collect::<Option<_>>().ok_or(StatusCode::BAD_REQUEST)?)
            }
            Input::Control(control) => control,
        });
    }
    Ok(())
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
    let ended = recorder.as_ref().and_then(|it| {
        it.view.lock().ended.as_ref().map(|ended| {
            (ended.path.clone(), ended.url.clone(), ended.secrets.clone(), ended.stored.clone(), it.options.clone())
        })
    });
    let (path, url, secrets, stored, options) = ended.ok_or_else(|| Error::Request("no recording has ended".into()))?;
    let options = Options { url: Some(url), ..options };
    for (name, value) in secrets.iter().filter(|_| ending.how != "discard" && !ending.keep_passwords.is_empty()) {
        if options.secret(&context.project, name)?.is_none() {
            Vault::set(name, VaultScope::of(Some(&context.project), None), value)?;
        }
    }
    if ending.how != "discard" && !ending.make_unique.is_empty() {
        record::make_unique(&context.project, &path, &stored).await?;
    }
    let answer = match ending.how.as_str() {
        "discard" => record::discard(&path).map(|()| Answer::go("record").saying("The recording was discarded"))?,
        "verify" => {
            let (selection, options) =
                (Selection { paths: vec![path], ..Selection::default() }, Options { secrets, ..options });
            super::runs::launch(context, (RunKind::Verify, false), selection, options, !ending.allow_writes.is_empty())
                .await?
        }
        _ => Answer::go(link("flow", "path", context.project.name_of(&path))).saying("Saved as a draft"),
    };
    *context.workspace.recorder.lock() = None;
    Ok(answer)
}
