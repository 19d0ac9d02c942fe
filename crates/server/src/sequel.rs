//! What has come of a form. Each is answered with a redirect, so that no reload sends it again, and what there is to say
//! goes to the next page in a sealed cookie, which that page removes.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::Method;
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use serde::{Deserialize, Serialize};

use crate::cookies::SEQUEL;
use crate::problem::{Problem, Result};
use crate::{App, now};

/// Of a field that is filled in again. A cookie holds 4 KiB.
const LONGEST_FIELD: usize = 254;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Sequel {
    #[serde(skip)]
    address: String,
    /// Of the only page that shows it.
    path: String,
    made: i64,
    pub done: Option<String>,
    /// With its label.
    pub secret: Option<(String, String)>,
    pub refusal: Option<Refusal>,
    fields: BTreeMap<String, String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Refusal {
    pub status: u16,
    pub message: String,
    pub retry_after: Option<u64>,
}

impl Sequel {
    pub fn at(address: impl Into<String>) -> Self {
        let address = address.into();
        Self { path: address.split('?').next().unwrap_or_default().to_owned(), address, made: now(), ..Self::default() }
    }

    pub fn saying(self, done: impl Into<String>) -> Self {
        Self { done: Some(done.into()), ..self }
    }

    pub fn showing(self, label: &str, secret: String) -> Self {
        Self { secret: Some((label.to_owned(), secret)), ..self }
    }

    /// `fields` are filled in again. A fault of our own is not the form's, and stays an error.
    pub fn refusing(self, problem: Problem, fields: &[(&str, &str)]) -> Result<Self> {
        let Problem { status, message, retry_after, cause: None } = problem else { return Err(problem) };
        let fields = fields.iter().filter(|(_, value)| value.len() <= LONGEST_FIELD);
        let fields = fields.map(|(name, value)| (name.to_string(), value.to_string())).collect();
        Ok(Self { refusal: Some(Refusal { status: status.as_u16(), message, retry_after }), fields, ..self })
    }

    /// What was typed into that field of the form that has been refused.
    pub fn typed(&self, name: &str) -> &str {
        self.fields.get(name).map_or("", String::as_str)
    }
}

impl IntoResponse for Sequel {
    fn into_response(self) -> Response {
        let mut response = Redirect::to(&self.address).into_response();
        if self.done.is_some() || self.secret.is_some() || self.refusal.is_some() {
            response.extensions_mut().insert(self);
        }
        response
    }
}

pub async fn carry(State(app): State<Arc<App>>, mut request: Request, next: Next) -> Response {
    let brought = app.read_cookie(request.headers(), SEQUEL).and_then(|text| serde_json::from_str(&text).ok());
    let path = Some(request.uri().path()).filter(|_| request.method() == Method::GET);
    let brought = brought.filter(|it: &Sequel| Some(&*it.path) == path && it.made > now() - SEQUEL.life);
    let is_spent = brought.map(|sequel| request.extensions_mut().insert(sequel)).is_some();
    let mut response = next.run(request).await;
    let new = response.extensions_mut().remove::<Sequel>().map(|sequel| serde_json::json!(sequel).to_string());
    if is_spent || new.is_some() {
        app.write_cookie(response.headers_mut(), SEQUEL, new.as_deref());
    }
    response
}
