//! Every address of the server's, with who may ask for it.

use std::sync::Arc;

use axum::extract::DefaultBodyLimit;
use axum::handler::Handler;
use axum::http::{Method, header};
use axum::routing::{MethodRouter, on};
use axum::{Router, middleware};
use trodden_studio::{ASSETS, SharedProject};
use trodden_team::wire::{LARGEST_BLOB, LARGEST_JSON, Role};

use crate::access::{self, Need};
use crate::pages::{STYLES, account, device, entrance, organisation, project, project_settings, review};
use crate::problem::Problem;
use crate::{App, api, sequel};

const LARGEST_FORM: usize = 16 << 10;

struct Route {
    method: Method,
    path: String,
    need: Need,
    limit: usize,
    handler: MethodRouter<Arc<App>>,
}

fn route<T: 'static>(method: Method, path: impl Into<String>, need: Need, handler: impl Handler<T, Arc<App>>) -> Route {
    let handler = on(method.clone().try_into().expect("it is a usual method"), handler);
    Route { method, path: path.into(), need, limit: LARGEST_FORM, handler }
}

fn table() -> Vec<Route> {
    let (anybody, signed_in) = (Need::Nothing, Need::SignIn);
    let [viewer, member, admin] = [Role::Viewer, Role::Member, Role::Admin].map(Need::Role);
    let of_project = |rest: &str| format!("/api/organisations/{{organisation}}/projects/{{project}}{rest}");
    let page = |rest: &str| format!("/{{organisation}}/{{project}}{rest}");
    let large = |route: Route| Route { limit: LARGEST_JSON, ..route };
    let mut routes = vec![
        route(Method::GET, "/healthz", anybody, api::health),
        route(Method::POST, "/api/sign-in/device", anybody, api::begin_device),
        route(Method::POST, "/api/sign-in/token", anybody, api::poll_device),
        route(Method::GET, "/api/me", signed_in, api::me),
        route(Method::DELETE, "/api/me", signed_in, api::sign_out),
        route(Method::PUT, "/api/organisations/{organisation}/github-token", admin, api::set_github_token),
        route(Method::GET, "/api/organisations/{organisation}/projects", viewer, api::projects),
        route(Method::GET, of_project(""), viewer, api::project),
        route(Method::PUT, of_project(""), member, api::create_project),
        route(Method::GET, of_project("/suites"), viewer, api::suites),
        route(Method::GET, of_project("/flows"), viewer, api::flows),
        route(Method::GET, of_project("/files"), viewer, api::revisions),
        large(route(Method::POST, of_project("/files"), member, api::push)),
        large(route(Method::POST, of_project("/blobs"), member, api::missing_blobs)),
        route(Method::GET, of_project("/blobs/{key}"), viewer, api::blob),
        Route { limit: LARGEST_BLOB, ..route(Method::PUT, of_project("/blobs/{key}"), member, api::put_blob) },
        large(route(Method::PUT, of_project("/uploads/{key}"), member, api::upload)),
        large(route(Method::PUT, of_project("/audits/{key}"), member, api::upload_audit)),
        route(Method::GET, of_project("/review"), viewer, api::review),
        route(Method::GET, of_project("/runs"), viewer, api::runs),
        route(Method::GET, of_project("/runs/{id}"), viewer, api::run),
        route(Method::GET, of_project("/runs/{id}/report"), viewer, api::report),
        route(Method::POST, of_project("/runs/{id}/cancel"), member, api::cancel),
        route(Method::POST, of_project("/runs/{id}/comment"), member, api::comment),
        route(Method::GET, "/-/sign-in", anybody, entrance::show_sign_in),
        route(Method::POST, "/-/sign-in", anybody, entrance::sign_in),
        route(Method::GET, "/-/join/{token}", anybody, entrance::show_invitation),
        route(Method::POST, "/-/join/{token}", anybody, entrance::accept),
        route(Method::POST, "/-/sign-out", signed_in, entrance::sign_out),
        route(Method::GET, "/-/device", signed_in, device::show),
        route(Method::POST, "/-/device", signed_in, device::decide),
        route(Method::GET, "/", signed_in, account::home),
        route(Method::POST, "/-/organisations", signed_in, account::create_organisation),
        route(Method::GET, "/-/account", signed_in, account::show),
        route(Method::POST, "/-/account/password", signed_in, account::change_password),
        route(Method::GET, "/-/account/revoke", signed_in, account::ask_to_revoke),
        route(Method::POST, "/-/account/revoke", signed_in, account::revoke),
        route(Method::GET, "/{organisation}", viewer, organisation::show),
        route(Method::POST, "/{organisation}", admin, organisation::change),
        route(Method::GET, "/-/ask/{organisation}", admin, organisation::ask),
        route(Method::GET, page("/settings"), admin, project_settings::show),
        route(Method::POST, page("/rename"), admin, project_settings::rename),
        route(Method::POST, page("/delete"), admin, project_settings::delete),
        route(Method::POST, page("/review/decide"), member, review::decide),
        route(Method::POST, page("/review/take-back"), member, review::undo),
        route(Method::GET, page(""), viewer, project::enter),
        route(Method::GET, page("/audit"), viewer, project::audit),
        route(Method::GET, page("/picture"), viewer, project::picture),
        route(Method::GET, page("/events"), viewer, project::events),
        route(Method::POST, page("/run/cancel"), member, project::cancel),
    ];
    for name in SharedProject::PAGES {
        let show = move |app, member, project, address| project::show(app, member, project, address, name);
        routes.push(route(Method::GET, page(&format!("/{name}")), viewer, show));
    }
    for (name, kind, text) in ASSETS.into_iter().chain([("server.css", "text/css", STYLES)]) {
        let serve =
            async move || ([(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, "private, max-age=300")], text);
        routes.push(route(Method::GET, format!("/-/{name}"), anybody, serve));
        routes.push(route(Method::GET, page(&format!("/{name}")), viewer, serve));
    }
    routes
}

/// Each route's method and path.
pub fn addresses() -> Vec<(Method, String)> {
    table().into_iter().map(|route| (route.method, route.path)).collect()
}

pub(crate) fn all(app: Arc<App>) -> Router {
    let add = |router: Router<_>, Route { path, need, limit, handler, .. }| {
        let admit = middleware::from_fn_with_state((Arc::clone(&app), need, limit), access::admit);
        router.route(&path, handler.route_layer(DefaultBodyLimit::max(limit)).route_layer(admit))
    };
    let routed = table()
        .into_iter()
        .fold(Router::new(), add)
        .fallback(async || Problem::missing("page"))
        .layer(middleware::from_fn_with_state(Arc::clone(&app), sequel::carry))
        .with_state(Arc::clone(&app));
    // Around the routing itself, so that a wrong method is not told from a wrong key.
    Router::new().fallback_service(routed).layer(middleware::from_fn_with_state(app, access::identify))
}
