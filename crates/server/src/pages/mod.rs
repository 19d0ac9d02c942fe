//! The server's own pages, which are plain forms, and the way to Studio's.

pub mod account;
pub mod device;
pub mod entrance;
pub mod organisation;
pub mod project;
pub mod project_settings;
pub mod review;

use axum::Json;
use serde_json::{Value, json};

pub const STYLES: &str = include_str!("../../assets/server.css");

fn since(millis: &i64) -> String {
    if *millis == 0 { "never".into() } else { trodden_studio::ago(&crate::moment(*millis)) }
}

fn with_query(path: &str, name: &str, value: &str) -> String {
    format!("{path}?{}", url::form_urlencoded::Serializer::new(String::new()).append_pair(name, value).finish())
}

/// As Studio's actions answer its script.
fn answer(go: Option<String>, say: &str) -> Json<Value> {
    Json(json!({ "go": go, "say": say, "problem": null }))
}
