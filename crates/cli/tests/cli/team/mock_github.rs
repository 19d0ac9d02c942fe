//! Issue comments, as GitHub's documentation describes them: pages, rate limits, the size limit, and tokens.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Router;
use axum::extract::{Query, Request, State};
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::support::Server;

/// That of a workflow, which cannot ask who it is.
pub const JOB_TOKEN: &str = "ghs_job";
pub const PERSONAL_TOKEN: &str = "github_pat_maple_7731";
pub const READING_TOKEN: &str = "ghs_fork";

pub enum Trouble {
    /// With `retry-after`.
    SecondaryLimit,
    /// Until so many seconds from now.
    PrimaryLimit(i64),
    /// The comment is made, and the answer is a 502.
    LostAnswer,
}

#[derive(Default)]
pub struct Repository {
    pub comments: Vec<Value>,
    /// For the next writes.
    pub troubles: VecDeque<Trouble>,
    limited_until: Option<Instant>,
}

pub fn serve() -> (Server, Arc<Mutex<Repository>>) {
    let repository = Arc::<Mutex<Repository>>::default();
    (Server::with(Router::new().route("/api/v3/{*rest}", any(answer)).with_state(Arc::clone(&repository))), repository)
}

async fn answer(State(repository): State<Arc<Mutex<Repository>>>, request: Request) -> Response {
    let (parts, body) = request.into_parts();
    let body = serde_json::from_slice(&axum::body::to_bytes(body, usize::MAX).await.unwrap()).unwrap_or_default();
    repository.lock().answer(&parts.method, &parts.uri, &parts.headers, body)
}

fn refuse(status: u16, message: &str) -> Response {
    (StatusCode::from_u16(status).unwrap(), axum::Json(json!({ "message": message }))).into_response()
}

impl Repository {
    fn answer(&mut self, method: &Method, uri: &Uri, headers: &HeaderMap, given: Value) -> Response {
        let header = |name: &str| headers.get(name).map_or("", |it| it.to_str().unwrap());
        let (token, path) = (header("authorization").trim_start_matches("Bearer "), &uri.path()["/api/v3/".len()..]);
        let user = match token {
            _ if header("user-agent").is_empty() => return refuse(403, "A User-Agent is required"),
            _ if self.limited_until.is_some_and(|until| Instant::now() < until) => {
                return refuse(401, "Banned for not waiting");
            }
            PERSONAL_TOKEN => json!({ "id": 7, "type": "User" }),
            JOB_TOKEN | READING_TOKEN => json!({ "id": 8, "type": "Bot" }),
            _ => return refuse(401, "Bad credentials"),
        };
        match (method, path) {
            (&Method::GET, "user") if user["type"] == "User" => axum::Json(user).into_response(),
            (&Method::GET, "repos/acme/shop/issues/12/comments") => self.list(uri, header("host")),
            _ if path == "user" || token == READING_TOKEN => refuse(403, "Resource not accessible by integration"),
            _ if given["body"].as_str().is_none_or(|body| body.chars().count() > 65_536) => {
                refuse(422, "Body is too long")
            }
            _ => {
                self.write(method, path, json!({ "id": self.comments.len() + 1, "user": user, "body": given["body"] }))
            }
        }
    }

    fn list(&self, uri: &Uri, host: &str) -> Response {
        let Query(asked) = Query::<HashMap<String, usize>>::try_from_uri(uri).unwrap();
        let (size, page) = (*asked.get("per_page").unwrap_or(&30).min(&100), *asked.get("page").unwrap_or(&1));
        let next = format!(r#"<http://{host}{}?per_page={size}&page={}>; rel="next""#, uri.path(), page + 1);
        let link = (self.comments.len() > page * size).then_some([("link", next)]);
        (link, axum::Json(self.comments.chunks(size).nth(page - 1).unwrap_or_default().to_vec())).into_response()
    }

    fn write(&mut self, method: &Method, path: &str, mut comment: Value) -> Response {
        let trouble = self.troubles.pop_front();
        if let Some(Trouble::SecondaryLimit) = trouble {
            self.limited_until = Some(Instant::now() + Duration::from_secs(1));
            return ([("retry-after", "1")], refuse(403, "You have exceeded a secondary rate limit")).into_response();
        } else if let Some(Trouble::PrimaryLimit(seconds)) = trouble {
            self.limited_until = Some(Instant::now() + Duration::from_secs(1));
            let headers =
                [("x-ratelimit-remaining", 0), ("x-ratelimit-reset", chrono::Utc::now().timestamp() + seconds)];
            return (headers.map(|(name, value)| (name, value.to_string())), refuse(429, "API rate limit exceeded"))
                .into_response();
        }
        match (method, path.strip_prefix("repos/acme/shop/issues/comments/").and_then(|id| id.parse::<usize>().ok())) {
            (&Method::POST, None) if path == "repos/acme/shop/issues/12/comments" => {
                self.comments.push(comment.clone())
            }
            (&Method::PATCH, Some(id)) => {
                self.comments[id - 1]["body"] = comment["body"].take();
                comment = self.comments[id - 1].clone();
            }
            _ => return refuse(404, "Not Found"),
        }
        if trouble.is_some() { refuse(502, "Bad Gateway") } else { axum::Json(comment).into_response() }
    }
}
