//! Why a request is refused. It is JSON for the API, and a page elsewhere.

use axum::Json;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use trodden_common::Error;
use trodden_team::wire::Refusal;

pub type Result<T, E = Problem> = std::result::Result<T, E>;

#[derive(Clone, Debug)]
pub struct Problem {
    pub status: StatusCode,
    pub message: String,
    /// In seconds.
    pub retry_after: Option<u64>,
    /// For the log. It may tell of the server's insides.
    pub cause: Option<String>,
}

impl Problem {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, message: message.into(), retry_after: None, cause: None }
    }

    pub fn bad(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    /// Also for what belongs to another organisation, so that nothing tells whether it exists.
    pub fn missing(what: &str) -> Self {
        Self::new(StatusCode::NOT_FOUND, format!("there is no such {what}"))
    }

    pub fn ours(cause: impl ToString) -> Self {
        let problem = Self::new(StatusCode::INTERNAL_SERVER_ERROR, "with a fault of its own, which is in its log");
        Self { cause: Some(cause.to_string()), ..problem }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let mut response = (self.status, Json(Refusal { error: self.message.clone() })).into_response();
        response.headers_mut().extend(self.retry_after.map(|seconds| (header::RETRY_AFTER, seconds.into())));
        response.extensions_mut().insert(self);
        response
    }
}

impl From<sea_orm::DbErr> for Problem {
    fn from(error: sea_orm::DbErr) -> Self {
        Self::ours(error)
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        if error.is_bad_input() { Self::bad(error.to_string()) } else { Self::ours(error) }
    }
}

impl From<trodden_store::DatabaseError> for Problem {
    fn from(error: trodden_store::DatabaseError) -> Self {
        Error::from(error).into()
    }
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        problem.cause.map_or(Self::Request(problem.message), Self::Team)
    }
}
