//! Every address of Studio's.

use std::collections::HashMap;
use std::sync::Arc;

use axum::extract::rejection::{FormRejection, QueryRejection};
use axum::extract::{DefaultBodyLimit, FromRequestParts, Path, Query, State};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, get, post};
use axum::{Form, Router, middleware};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use trodden_common::{Error, Result};
use trodden_store::Attachment;
use trodden_store::report::VIEWER_SCRIPT;

use crate::context::{Context, off_thread};
use crate::pages::{
    arrange, audit, autopilot, create, debug, editor, export, flow, flows, import, projects, prove, provenance, record,
    review, run, runs, settings, suites, task, team, undo,
};
use crate::reply::{Answer, Nothing, Page, unreadable};
use crate::{Studio, guard, live};

/// A recorded upload may have 50 MiB, and comes in base64.
const LARGEST_BODY: usize = 80 << 20;

/// Each with its name and its media type.
pub const ASSETS: [(&str, &str, &str); 5] = [
    (
        "studio.css",
        "text/css",
        concat!(
            include_str!("../assets/base.css"),
            include_str!("../assets/parts.css"),
            include_str!("../assets/pages.css"),
            include_str!("../assets/debugger.css"),
            include_str!("../assets/forms.css"),
            include_str!("../assets/narrow.css")
        ),
    ),
    ("studio.js", "text/javascript", include_str!(concat!(env!("OUT_DIR"), "/studio.js"))),
    ("viewer.js", "text/javascript", VIEWER_SCRIPT),
    ("idiomorph.js", "text/javascript", include_str!("../vendor/idiomorph-0.8.0.min.js")),
    ("icon.svg", "image/svg+xml", include_str!("../assets/icon.svg")),
];

type Route = MethodRouter<Arc<Studio>>;

pub fn all(studio: Arc<Studio>) -> Router {
    let of_project = [
        ("", page(flows::show)),
        ("areas/create", action(arrange::create_area)),
        ("areas/place", action(arrange::place)),
        ("areas/rename", action(arrange::rename)),
        ("areas/delete", action(arrange::delete)),
        ("undo", action(undo::undo)),
        ("flow", page(flow::show)),
        ("flow/restore", action(flow::restore)),
        ("flow/discard", action(flow::discard)),
        ("flow/retarget", action(flow::retarget)),
        ("flow/new", action(flow::create)),
        ("file/check", lenient_action(editor::check)),
        ("file/save", lenient_action(editor::save)),
        ("suites", page(suites::show)),
        ("provenance", page(provenance::show)),
        ("suites/change", action(suites::change)),
        ("runs", page(runs::show)),
        ("runs/start", action(runs::start)),
        ("run", page(run::show)),
        ("tidy", action(crate::pages::tidy::start)),
        ("review", page(review::show)),
        ("review/decide", action(review::decide)),
        ("review/mask", action(review::draw_mask)),
        ("record", page(record::show)),
        ("record/start", action(record::start)),
        ("record/control", post(record::control)),
        ("record/end", action(record::end)),
        ("debug", page(debug::show)),
        ("debug/start", action(debug::start)),
        ("debug/order", lenient_action(debug::order)),
        ("debug/control", post(debug::control)),
        ("create", page(create::show)),
        ("create/shield", action(create::shield)),
        ("create/prove", action(prove::start)),
        ("create/generate", action(create::generate)),
        ("create/fix", action(create::fix)),
        ("create/edit", action(create::edit)),
        ("autopilot", page(autopilot::show)),
        ("autopilot/order", action(autopilot::order)),
        ("autopilot/approve", action(autopilot::approve)),
        ("audit", page(audit::show)),
        ("audit/start", action(audit::start)),
        ("audit/install", action(audit::install)),
        ("audit/accept", action(audit::accept)),
        ("task", page(task::show)),
        ("task/answer", action(task::answer)),
        ("task/cancel", lenient_action(task::cancel)),
        ("settings", page(settings::show)),
        ("settings/change", action(settings::change)),
        ("settings/vault", action(settings::change_vault)),
        ("settings/passwords", action(settings::move_passwords)),
        ("import", page(import::show)),
        ("import/start", action(import::start)),
        ("export", page(export::show)),
        ("export/start", action(export::start)),
        ("team", page(team::show)),
        ("team/sign-in", action(team::sign_in)),
        ("team/sign-out", action(team::sign_out)),
        ("team/sync", action(team::sync)),
        ("team/trust", action(team::trust)),
        ("projects", page(projects::show)),
        ("projects/open", lenient_action(projects::open)),
        ("events", get(live::events)),
        ("picture", get(picture)),
        ("{*unknown}", page(async |_: &Context, _: Nothing| Err(unreadable(())))),
    ];
    let prefix = &studio.keys.prefix;
    let router = Router::new().route("/", get(front_door));
    let router = of_project
        .into_iter()
        .chain(ASSETS.map(|(name, kind, text)| (name, asset(kind, text))))
        .fold(router, |all, (path, route)| all.route(&format!("/{prefix}/{{space}}/{path}"), route));
    router
        .fallback(async || (StatusCode::NOT_FOUND, "There is no such page."))
        .layer(DefaultBodyLimit::max(LARGEST_BODY))
        .layer(middleware::from_fn_with_state(Arc::clone(&studio), guard::admit))
        .with_state(studio)
}

impl FromRequestParts<Arc<Studio>> for Context {
    type Rejection = (StatusCode, &'static str);

    async fn from_request_parts(parts: &mut Parts, studio: &Arc<Studio>) -> Result<Self, Self::Rejection> {
        let Path(named) =
            Path::<HashMap<String, String>>::from_request_parts(parts, studio).await.unwrap_or(Path(HashMap::new()));
        let workspace =
            studio.projects.lock().iter().find(|workspace| Some(&workspace.id) == named.get("space")).cloned();
        Ok(Self::new(Arc::clone(studio), workspace.ok_or((StatusCode::NOT_FOUND, "There is no such project."))?))
    }
}

/// The printed link shows a page itself. A cookie that is strict would not follow a redirect from another site's link.
async fn front_door(State(studio): State<Arc<Studio>>) -> Response {
    let workspace = Arc::clone(&studio.projects.lock()[0]);
    off_thread(async move || {
        let context = Context::new(studio, workspace);
        Page::respond(flows::show(&context, Default::default()).await, &context)
    })
    .await
}

fn page<A: DeserializeOwned + Send + 'static>(
    show: impl AsyncFn(&Context, A) -> Result<Page> + Copy + Send + Sync + 'static,
) -> Route {
    get(move |context: Context, asked: Result<Query<A>, QueryRejection>| {
        off_thread(async move || {
            let page = async { show(&context, asked.map_err(unreadable)?.0).await };
            Page::respond(page.await, &context)
        })
    })
}

/// With settings that cannot be read, an action would go by the defaults, and so perhaps to another app.
fn action<A: DeserializeOwned + Send + 'static>(
    act: impl AsyncFn(&Context, A) -> Result<Answer> + Copy + Send + Sync + 'static,
) -> Route {
    lenient_action(async move |context: &Context, fields| match &context.broken {
        Some(_) => Err(Error::Request("trodden.yaml has mistakes; fix them under Settings first".into())),
        None => act(context, fields).await,
    })
}

fn lenient_action<A: DeserializeOwned + Send + 'static>(
    act: impl AsyncFn(&Context, A) -> Result<Answer> + Copy + Send + Sync + 'static,
) -> Route {
    post(move |context: Context, fields: Result<Form<A>, FormRejection>| {
        off_thread(async move || {
            let refuse = |why: FormRejection| match why.status() {
                StatusCode::PAYLOAD_TOO_LARGE => Error::Request("that is more than Studio takes at once".into()),
                _ => Error::Request("a field is missing, or has a value of the wrong kind".into()),
            };
            let answer = async { act(&context, fields.map_err(refuse)?.0).await };
            Answer::respond(answer.await, &context)
        })
    })
}

fn asset(kind: &'static str, text: &'static str) -> Route {
    // Their addresses are new in each process.
    get(async move || ([(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, "private, max-age=86400")], text))
}

#[derive(Deserialize)]
struct Picture {
    path: String,
}

/// Only a picture, a trace or a video that Trodden has made.
async fn picture(context: Context, Query(Picture { path }): Query<Picture>) -> Response {
    let is_ours = |real: &std::path::PathBuf| real.starts_with(context.project.state_folder());
    let file = context.inside(&path).ok().and_then(|file| file.canonicalize().ok()).filter(is_ours);
    match (Attachment::of(&path), tokio::fs::read(file.unwrap_or_default()).await) {
        (Some(kind), Ok(bytes)) => ([(header::CONTENT_TYPE, kind.media_type)], bytes).into_response(),
        _ => StatusCode::NOT_FOUND.into_response(),
    }
}
