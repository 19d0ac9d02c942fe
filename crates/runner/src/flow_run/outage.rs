//! Telling an app that cannot be reached from one that misbehaves.

use std::time::Duration;

use tokio::net::TcpStream;
use trodden_browser::{Error, NetworkErrorKind, PageLog, RequestFailure};

use crate::execution::Execution;

/// Says so if the step failed because the connection to the app did.
pub(super) async fn find(execution: &Execution<'_>, error: &Error, log: &PageLog) -> Option<String> {
    if execution.users.values().any(|user_context| user_context.context.has_been_offline()) {
        return None;
    }
    let environment = &execution.app.environment;
    let opened = match error {
        Error::Navigation { url, reason } => Some((url, reason)),
        _ => None,
    };
    let requested = log.failed_requests.iter().rev().filter_map(|request| match &request.outcome {
        RequestFailure::Error(error) => Some((&request.url, error)),
        RequestFailure::Status(_) => None,
    });
    let is_about_app = |url: &str| environment.url.is_none() || environment.is_app(url);
    let (url, reason) = opened
        .into_iter()
        .chain(requested)
        .find(|(url, reason)| reason.kind != NetworkErrorKind::Other && is_about_app(url))?;
    let url = url::Url::parse(url).ok()?;

    // A connection that broke may be one handler's fault. It is an outage if the app takes no new one either.
    let is_outage = reason.comes_before_asking() || {
        let address = format!("{}:{}", url.host_str()?, url.port_or_known_default()?);
        !tokio::time::timeout(Duration::from_secs(3), TcpStream::connect(address)).await.is_ok_and(|made| made.is_ok())
    };
    let settings = &execution.users.values().next()?.context.options().settings;
    let help = match reason.kind {
        NetworkErrorKind::ClientCertificate => "it asks for a `client_certificate`",
        _ if settings.client_certificate.is_some() => {
            "is it running, is its certificate trusted, and does it take yours?"
        }
        _ if settings.proxy.is_some() => "are it and the `proxy` running?",
        NetworkErrorKind::Certificate => {
            "for a self-signed certificate, set `ignore_certificate_errors` on the environment"
        }
        NetworkErrorKind::Tls => "does it speak https on that port?",
        NetworkErrorKind::UnsafePort => "browsers refuse that port; use another",
        _ => "is it running?",
    };
    is_outage.then(|| format!("cannot reach the app at {} ({reason}); {help}", url.origin().ascii_serialization()))
}
