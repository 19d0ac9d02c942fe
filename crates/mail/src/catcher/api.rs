//! The two calls of Mailpit's API that exported tests make, served from the catcher.

use std::collections::HashMap;
use std::net::{Ipv4Addr, SocketAddr};

use axum::extract::{Path, Query, Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::{Next, from_fn};
use axum::response::Response;
use axum::routing::get;
use axum::{Json, Router};
use serde_json::{Value, json};
use trodden_common::{Error, Result};
use trodden_project::parse_address;
use trodden_traffic::route::is_loopback;

use crate::catcher::{Inbox, MailCatcher};
use crate::content::Mail;

impl MailCatcher {
    /// Port 0 takes any that is free.
    pub async fn serve_api(&mut self, port: u16) -> Result<SocketAddr> {
        let refused = |error| Error::Request(format!("cannot serve the mail on port {port}: {error}"));
        let listener = tokio::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(refused)?;
        let address = listener.local_addr().map_err(refused)?;
        let routes = Router::new().route("/api/v1/search", get(search)).route("/api/v1/message/{id}", get(message));
        let routes = routes.layer(from_fn(only_by_own_name)).with_state(self.caught.clone());
        self.tasks.spawn(async { _ = axum::serve(listener, routes).await });
        Ok(address)
    }
}

/// A web page could otherwise reach this through a name of its own that it points at loopback.
async fn only_by_own_name(request: Request, next: Next) -> Result<Response, StatusCode> {
    let host = request.headers().get(header::HOST).and_then(|host| parse_address(host.to_str().ok()?).ok());
    if host.is_some_and(|host| is_loopback(&host)) { Ok(next.run(request).await) } else { Err(StatusCode::FORBIDDEN) }
}

async fn search(
    State(inbox): State<Inbox>,
    Query(params): Query<HashMap<String, String>>,
) -> Result<Json<Value>, StatusCode> {
    let address =
        params.get("query").and_then(|query| query.split_once(':')).ok_or(StatusCode::BAD_REQUEST)?.1.trim_matches('"');
    let messages = inbox.to(address).into_iter().map(|caught| {
        let to: Vec<_> = caught.recipients.iter().map(|address| json!({ "Address": address })).collect();
        json!({ "ID": caught.id, "Created": caught.arrived, "To": to, "Cc": [], "Bcc": [] })
    });
    Ok(Json(json!({ "messages": messages.collect::<Vec<_>>() })))
}

async fn message(State(inbox): State<Inbox>, Path(id): Path<String>) -> Result<Json<Mail>, StatusCode> {
    inbox.read(&id).map(Json).ok_or(StatusCode::NOT_FOUND)
}
