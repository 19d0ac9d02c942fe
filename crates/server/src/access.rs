//! Who is asking, and whether they may. Nothing of a request's body is read before both are known.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::{ConnectInfo, FromRequestParts, Path, Request, State};
use axum::http::header::{self, HeaderName, HeaderValue};
use axum::http::request::Parts;
use axum::http::{HeaderMap, Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use trodden_team::login::is_name;
use trodden_team::wire::Role;

use crate::accounts::keys::{self, Identity};
use crate::accounts::{organisations, people};
use crate::database::tables::{organisation, person, project};
use crate::layout::Frame;
use crate::problem::{Problem, Result};
use crate::throttle::Client;
use crate::{App, cookies, projects};

#[derive(Clone, Copy)]
pub enum Need {
    Nothing,
    SignIn,
    /// In the organisation that the path names.
    Role(Role),
}

/// Somebody with a role in the organisation that the path names.
#[derive(Clone)]
pub struct Member {
    pub identity: Identity,
    pub organisation: organisation::Model,
    pub role: Role,
}

/// The project that the path names.
pub struct Project(pub project::Model);

/// Whoever has signed in to a page.
pub struct Person(pub person::Model);

fn text_of(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

/// Around every request, whether or not there is a route for it.
pub async fn identify(State(app): State<Arc<App>>, mut request: Request, next: Next) -> Response {
    let (method, path) = (request.method().clone(), request.uri().path().to_owned());
    let is_api = path.starts_with("/api/") || path == "/healthz";
    let (is_script, examined) = (is_from_script(&method, request.headers()), examine(&app, &mut request, is_api).await);
    let frame = Frame::of(request.extensions().get());
    let mut response = match examined {
        Ok(()) => next.run(request).await,
        Err(problem) => problem.into_response(),
    };
    if let Some(problem) = response.extensions_mut().remove::<Problem>().or_else(|| unread(&method, &response)) {
        // The path of an invitation is a secret.
        problem
            .cause
            .iter()
            .for_each(|cause| eprintln!("error: {method} {}: {cause}", path.split("join/").next().unwrap_or_default()));
        let words =
            if problem.cause.is_some() { "the server has failed, and its log says why" } else { &problem.message };
        let title = if problem.status == StatusCode::NOT_FOUND { "Not found" } else { "This cannot be done" };
        response = match () {
            () if is_api => problem.into_response(),
            () if is_script => (problem.status, format!("This cannot be done: {words}.")).into_response(),
            () => (problem.status, frame.message(title, words)).into_response(),
        };
    }
    let is_challenge = is_api && response.status() == StatusCode::UNAUTHORIZED;
    let headers = response.headers_mut();
    headers.extend(is_challenge.then_some((header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))));
    headers.extend(trodden_studio::HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value))));
    headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    response
}

/// Studio's script sends its forms itself, and shows a refusal as the text that it is.
fn is_from_script(method: &Method, headers: &HeaderMap) -> bool {
    method == Method::POST && !text_of(headers, header::ACCEPT).is_some_and(|it| it.contains("text/html"))
}

/// In the place of the framework's own refusals, which are a deserialiser's words or none.
fn unread(method: &Method, response: &Response) -> Option<Problem> {
    let is_page = text_of(response.headers(), header::CONTENT_TYPE).is_some_and(|it| it.starts_with("text/html"));
    Some(match response.status() {
        status if is_page || !status.is_client_error() => return None,
        _ if method == Method::GET => Problem::missing("page"),
        status @ StatusCode::PAYLOAD_TOO_LARGE => Problem::new(status, "what was sent is too large"),
        status => Problem::new(status, "what was sent is not what this address takes"),
    })
}

async fn examine(app: &App, request: &mut Request, is_api: bool) -> Result<()> {
    let headers = request.headers();
    let token = match is_api {
        true => text_of(headers, header::AUTHORIZATION).and_then(|it| it.strip_prefix("Bearer ")).map(str::to_owned),
        false => app.read_cookie(headers, cookies::SESSION),
    };
    let is_own =
        |origin: &str| origin == app.url || origin.split_once("://").map(|it| it.1) == text_of(headers, header::HOST);
    if !is_api
        && ![Method::GET, Method::HEAD].contains(request.method())
        && !text_of(headers, header::ORIGIN).is_some_and(is_own)
    {
        return Err(Problem::new(StatusCode::FORBIDDEN, "a form is taken only from this server's own pages"));
    }
    let is_open = request.uri().path().starts_with("/api/sign-in/") || request.uri().path() == "/healthz";
    let identity = match token.filter(|_| !is_open) {
        Some(token) => keys::identify(&app.database, &token, !is_api).await?,
        None => None,
    };
    if is_api && !is_open && identity.is_none() {
        return Err(Problem::new(StatusCode::UNAUTHORIZED, "this needs a valid key"));
    }
    let of_session = identity.as_ref().and_then(|it| Some(people::mark_for(it.person.as_ref()?, &it.key.hash)));
    let marks = of_session.into_iter().chain(app.read_cookie(headers, cookies::BROWSER)).collect();
    let client = Client { address: address_of(app, request), marks };
    request.extensions_mut().insert(client);
    identity.into_iter().for_each(|identity| _ = request.extensions_mut().insert(identity));
    Ok(())
}

fn address_of(app: &App, request: &Request) -> String {
    let forwarded = request.headers().get_all("x-forwarded-for").iter().next_back().filter(|_| app.is_behind_proxy);
    let forwarded = forwarded.and_then(|it| it.to_str().ok()?.rsplit(',').next()?.trim().parse::<IpAddr>().ok());
    let peer = request.extensions().get::<ConnectInfo<SocketAddr>>().map(|it| it.ip());
    match forwarded.or(peer).map(|address| address.to_canonical()) {
        // One machine has a whole network of these.
        Some(IpAddr::V6(address)) => format!("{}/64", std::net::Ipv6Addr::from_bits(address.to_bits() >> 64 << 64)),
        address => address.map(|it| it.to_string()).unwrap_or_default(),
    }
}

/// Around each route, with what it needs and the largest body that it takes.
pub async fn admit(
    State((app, need, limit)): State<(Arc<App>, Need, usize)>,
    request: Request,
    next: Next,
) -> Result<Response> {
    let (mut parts, body) = request.into_parts();
    match (need, parts.extensions.get::<Identity>().cloned()) {
        (Need::Nothing, _) | (Need::SignIn, Some(_)) => {}
        (_, None) if is_from_script(&parts.method, &parts.headers) => {
            return Err(Problem::new(StatusCode::UNAUTHORIZED, "you have been signed out; reload the page to sign in"));
        }
        (_, None) => {
            let back = parts.uri.path_and_query().filter(|_| parts.method == Method::GET).map_or("/", |it| it.as_str());
            let query = url::form_urlencoded::Serializer::new(String::new()).append_pair("next", back).finish();
            return Ok(Redirect::to(&format!("/-/sign-in?{query}")).into_response());
        }
        (Need::Role(least), Some(identity)) => {
            let missing = || Problem::missing("organisation");
            let name = named(&mut parts, "organisation").await.ok_or_else(missing)?;
            let organisation = organisations::named(&app.database, &name).await?.ok_or_else(missing)?;
            let role = organisations::role_of(&app.database, &identity, organisation.id).await?.ok_or_else(missing)?;
            if role < least {
                return Err(Problem::new(
                    StatusCode::FORBIDDEN,
                    format!("that takes the role {least}, and yours is {role}"),
                ));
            }
            parts.extensions.insert(Member { identity, organisation, role });
        }
    }
    if text_of(&parts.headers, header::CONTENT_LENGTH)
        .is_some_and(|it| !it.parse().is_ok_and(|length: usize| length <= limit))
    {
        return Err(Problem::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            format!("the request is larger than the limit of {} KiB", limit >> 10),
        ));
    }
    Ok(next.run(Request::from_parts(parts, body)).await)
}

/// An organisation's or a project's name in the path, if it could be one.
async fn named(parts: &mut Parts, part: &str) -> Option<String> {
    let Path(mut named) = Path::<HashMap<String, String>>::from_request_parts(parts, &()).await.ok()?;
    named.remove(part).filter(|name| is_name(name))
}

impl FromRequestParts<Arc<App>> for Project {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self> {
        let (name, missing) = (named(parts, "project").await, || Problem::missing("project"));
        let (member, name) = parts.extensions.get::<Member>().zip(name).ok_or_else(missing)?;
        projects::named(&app.database, member.organisation.id, &name).await?.map(Self).ok_or_else(missing)
    }
}

impl FromRequestParts<Arc<App>> for Person {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &Arc<App>) -> Result<Self> {
        parts
            .extensions
            .get::<Identity>()
            .and_then(|it| it.person.clone())
            .map(Self)
            .ok_or_else(|| Problem::missing("account"))
    }
}
