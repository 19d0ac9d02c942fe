//! Addresses as people type them, and clients for them.

use trodden_flow::{digest, template};
use trodden_traffic::is_loopback;
use url::Url;

/// An address as people type it. Without a scheme, it is http on this machine or with a port, and https otherwise.
pub fn parse_address(typed: &str) -> Result<Url, String> {
    let typed = typed.trim();
    let parsed = if typed.contains("://") {
        Url::parse(typed)
    } else {
        let plain = Url::parse(&format!("http://{typed}"));
        plain.and_then(|url| {
            if is_loopback(&url) || url.port().is_some() { Ok(url) } else { Url::parse(&format!("https://{typed}")) }
        })
    };
    let is_web =
        |url: &Url| matches!(url.scheme(), "http" | "https") && !typed.starts_with('/') && !typed.contains("{{");
    parsed.ok().filter(is_web).ok_or_else(|| "the app's address must be one such as http://localhost:3000".to_owned())
}

/// The address, if it has a password in it.
pub fn with_password(typed: &str) -> Option<Url> {
    parse_address(typed).ok().filter(|url| url.password().is_some())
}

/// As it may be shown and written down: with no user name or password, and no slash after a bare site.
pub fn plain_address(url: &Url) -> String {
    let mut url = url.clone();
    _ = (url.set_username(""), url.set_password(None));
    let origin = url.origin().ascii_serialization();
    if url.as_str() == format!("{origin}/") { origin } else { url.into() }
}

/// The name of a secret that is for one site alone. Since the name says which, no later edit can send it to another.
/// `recipient` tells apart those who share the site.
pub(crate) fn secret_for_site(prefix: &str, url: &Url, recipient: &str) -> String {
    let mark = digest(format!("{} {recipient}", url.origin().ascii_serialization()));
    template::environment_name(&format!("{prefix} {} {}", url.host_str().unwrap_or_default(), &mark[..6]))
}

/// A client for `url` that follows no redirect and, as browsers do, uses no proxy for this machine.
pub fn http_client(url: &Url) -> reqwest::ClientBuilder {
    let client = reqwest::Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .timeout(std::time::Duration::from_secs(30));
    // Loading the system's certificates takes longer than most requests, and fails where there are none.
    let client = if url.scheme() == "http" { client.tls_certs_only([]) } else { client };
    if is_loopback(url) { client.no_proxy() } else { client }
}
