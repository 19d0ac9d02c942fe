//! The pages that an app's sitemaps list.

use std::io::Read;
use std::time::Duration;

use flate2::read::GzDecoder;
use indexmap::IndexSet;
use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::Event;
use reqwest::Client;
use reqwest::header::LOCATION;
use trodden_project::Environment;
use url::Url;

const MOST_PAGES: usize = 1000;
const MOST_SITEMAPS: usize = 20;
const MOST_REDIRECTS: usize = 3;
/// Of each file. What comes after is not read.
const MOST_BYTES: usize = 4 << 20;
const TIME_LIMIT: Duration = Duration::from_secs(10);

/// The pages of /sitemap.xml and of the sitemaps that robots.txt names, in their order and without credentials.
///
/// Sitemaps name the production host, so each address is moved to the app's origin, and no other is ever asked.
pub async fn from_sitemap(environment: &Environment) -> Vec<Url> {
    let mut pages = IndexSet::new();
    if let (Some(app), Some(client)) = (&environment.url, environment.client()) {
        // What has been found by then is kept.
        _ = tokio::time::timeout(TIME_LIMIT, Site { app, client }.collect(&mut pages)).await;
    }
    pages.into_iter().collect()
}

struct Site<'a> {
    app: &'a Url,
    client: Client,
}

#[derive(Default)]
struct Listing {
    pages: Vec<String>,
    sitemaps: Vec<String>,
}

impl Site<'_> {
    async fn collect(&self, pages: &mut IndexSet<Url>) -> Option<()> {
        let robots = self.fetch(self.address("/robots.txt")?).await.unwrap_or_default();
        let named = robots.lines().filter_map(|line| line.split_once(':'));
        let named = named.filter(|(key, _)| key.trim().eq_ignore_ascii_case("sitemap")).map(|(_, address)| address);
        let mut sitemaps: IndexSet<_> =
            ["/sitemap.xml"].into_iter().chain(named).filter_map(|address| self.address(address)).collect();
        for at in 0..MOST_SITEMAPS {
            let listing = Listing::read(&self.fetch(sitemaps.get_index(at)?.clone()).await.unwrap_or_default());
            sitemaps.extend(listing.sitemaps.iter().filter_map(|address| self.address(address)).take(MOST_SITEMAPS));
            for mut page in listing.pages.iter().filter_map(|address| self.address(address)) {
                _ = (page.set_username(""), page.set_password(None));
                pages.insert(page);
                if pages.len() == MOST_PAGES {
                    return None;
                }
            }
        }
        None
    }

    /// The same path and query on the app.
    fn address(&self, listed: &str) -> Option<Url> {
        let listed = self.app.join(listed).ok().filter(|_| !listed.trim().is_empty())?;
        let mut url = self.app.clone();
        url.set_path(listed.path());
        url.set_query(listed.query());
        url.set_fragment(None);
        matches!(listed.scheme(), "http" | "https").then_some(url)
    }

    async fn fetch(&self, mut url: Url) -> Option<String> {
        for _ in 0..=MOST_REDIRECTS {
            let mut response = self.client.get(url.clone()).send().await.ok()?.error_for_status().ok()?;
            if response.status().is_redirection() {
                url = self.address(url.join(response.headers().get(LOCATION)?.to_str().ok()?).ok()?.as_str())?;
                continue;
            }
            let mut body = Vec::new();
            while body.len() < MOST_BYTES
                && let Ok(Some(chunk)) = response.chunk().await
            {
                body.extend_from_slice(&chunk);
            }
            return Some(String::from_utf8_lossy(&unzipped(body)).into_owned());
        }
        None
    }
}

fn unzipped(body: Vec<u8>) -> Vec<u8> {
    if !body.starts_with(&[0x1f, 0x8b]) {
        return body;
    }
    let mut plain = Vec::new();
    _ = GzDecoder::new(&body[..]).take(MOST_BYTES as u64).read_to_end(&mut plain);
    plain
}

impl Listing {
    /// As far as it is well formed. A page of HTML, which many apps give for any path, lists nothing.
    fn read(xml: &str) -> Self {
        let (mut listing, mut reader) = (Self::default(), Reader::from_str(xml));
        let mut open: Vec<String> = Vec::new();
        let mut text = String::new();
        loop {
            match reader.read_event() {
                Ok(Event::Start(tag)) => {
                    open.push(String::from_utf8_lossy(tag.local_name().as_ref()).into_owned());
                    text.clear();
                }
                Ok(Event::Text(part)) => text += &part.decode().unwrap_or_default(),
                Ok(Event::CData(part)) => text += &part.decode().unwrap_or_default(),
                Ok(Event::GeneralRef(name)) => {
                    text += &unescape(&format!("&{};", name.decode().unwrap_or_default())).unwrap_or_default();
                }
                Ok(Event::End(_)) => {
                    if open == ["urlset", "url", "loc"] {
                        listing.pages.push(text.clone());
                    } else if open == ["sitemapindex", "sitemap", "loc"] {
                        listing.sitemaps.push(text.clone());
                    }
                    open.pop();
                }
                Ok(Event::Eof) | Err(_) => return listing,
                Ok(_) => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use axum::Router;
    use axum::response::Redirect;
    use axum::routing::get;
    use flate2::write::GzEncoder;
    use tokio::net::TcpListener;
    use trodden_project::Config;

    use super::*;

    async fn paths_of(routes: Router) -> Vec<String> {
        #[allow(deprecated, reason = "it is the provider that the binary uses")]
        let provider = rustls::crypto::ring::default_provider();
        _ = provider.install_default();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let app = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, routes).into_future());
        let pages = from_sitemap(&Environment::choose(&Config::default(), None, Some(&app)).unwrap()).await;
        pages.iter().map(|page| page.as_str().strip_prefix(&app).expect("it is on the app").to_owned()).collect()
    }

    #[tokio::test]
    async fn sitemaps_are_followed_on_the_app_whatever_host_they_name() {
        let index = "<sitemapindex><sitemap><loc>http://localhost:1/moved.xml</loc></sitemap>
            <sitemap><loc>/sitemap.xml</loc></sitemap><sitemap><loc>/gone.xml</loc></sitemap></sitemapindex>";
        let pages = "<?xml version='1.0'?><urlset xmlns='http://www.sitemaps.org/schemas/sitemap/0.9'>
            <url><loc> http://localhost:1/a?x=1&amp;y=2#top </loc><i:image><i:loc>/a.png</i:loc></i:image></url>
            <url><loc><![CDATA[http://localhost:1//b]]></loc></url><url><loc>mailto:ann</loc></url><url><loc></loc></url>
            <url><loc>/cut";
        let mut zipped = GzEncoder::new(Vec::new(), flate2::Compression::fast());
        zipped.write_all(b"<urlset><url><loc>/news</loc></url><url><loc>/news</loc></url></urlset>").unwrap();
        let routes = Router::new()
            .route("/robots.txt", get("User-agent: *\r\nSITEMAP: http://localhost:1/news.xml.gz\r\n"))
            .route("/sitemap.xml", get(index))
            .route("/moved.xml", get(Redirect::permanent("http://localhost:1/pages.xml")))
            .route("/pages.xml", get(pages))
            .route("/news.xml.gz", get(zipped.finish().unwrap()));
        assert_eq!(paths_of(routes).await, ["/news", "/a?x=1&y=2", "//b"]);
    }

    #[tokio::test]
    async fn what_is_no_sitemap_lists_nothing() {
        assert!(paths_of(Router::new().fallback("<!doctype html><p>App<br><loc>/a</loc>")).await.is_empty());
        assert!(paths_of(Router::new().fallback(Redirect::temporary("/again"))).await.is_empty());
    }

    #[tokio::test]
    async fn a_long_sitemap_is_cut_short() {
        let pages: String = (0..2 * MOST_PAGES).map(|number| format!("<url><loc>/{number}</loc></url>")).collect();
        let routes = Router::new().route("/sitemap.xml", get(format!("<urlset>{pages}</urlset>")));
        assert_eq!(paths_of(routes).await.len(), MOST_PAGES);
    }
}
