//! Addresses as people type them, and clients for them.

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

/// A client for `url` that follows no redirect and, as browsers do, uses no proxy for this machine.
pub fn http_client(url: &Url) -> reqwest::ClientBuilder {
    let client = reqwest::Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .timeout(std::time::Duration::from_secs(30));
    // Loading the system's certificates takes longer than most requests, and fails where there are none.
    let client = if url.scheme() == "http" { client.tls_certs_only([]) } else { client };
    if is_loopback(url) { client.no_proxy() } else { client }
}
