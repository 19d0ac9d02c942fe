//! Answers from an HTTP archive.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use trodden_traffic::{Message, Reply};
use url::{Position, Url};

const LARGEST: u64 = 256 << 20;

#[derive(Debug)]
pub struct Archive {
    /// Each with whether it has answered yet.
    entries: Vec<(Sent, Reply, bool)>,
    /// Where the app was when it was recorded.
    home: Option<url::Origin>,
}

#[derive(Deserialize)]
struct File {
    log: Log,
}

#[derive(Deserialize)]
struct Log {
    entries: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    request: Sent,
    response: Answer,
}

#[derive(Debug, Deserialize)]
struct Sent {
    method: String,
    url: Url,
    #[serde(default, rename = "postData")]
    body: Option<Content>,
}

#[derive(Deserialize)]
struct Answer {
    status: i32,
    #[serde(default)]
    headers: Vec<Header>,
    #[serde(default)]
    content: Content,
}

#[derive(Deserialize)]
struct Header {
    name: String,
    value: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Content {
    text: String,
    encoding: String,
    /// Playwright may keep a body in a file beside the archive.
    #[serde(rename = "_file")]
    file: Option<String>,
}

impl Content {
    fn bytes(self, archive: &Path) -> Result<Vec<u8>, String> {
        match self.file {
            Some(name) if name.starts_with('.') || name.contains(['/', '\\']) => {
                Err(format!("`{name}` is not beside it"))
            }
            Some(name) => std::fs::read(archive.with_file_name(&name)).map_err(|error| format!("{name}: {error}")),
            None if self.encoding == "base64" => BASE64_STANDARD.decode(self.text).map_err(|error| error.to_string()),
            None => Ok(self.text.into()),
        }
    }
}

impl Archive {
    pub fn read(path: &Path) -> Result<Self, String> {
        let source = trodden_flow::Source::read(path, LARGEST).map_err(|problem| problem.message)?;
        let file: File =
            serde_json::from_str(&source.text[source.start()..]).map_err(|it| format!("it is no HAR: {it}"))?;
        let (home, mut entries) = (file.log.entries.first().map(|it| it.request.url.origin()), Vec::new());
        // A request that failed has no status, and "not modified" has no body.
        for Entry { request, response } in
            file.log.entries.into_iter().filter(|it| it.response.status >= 200 && it.response.status != 304)
        {
            let headers = response.headers.into_iter().map(|it| (it.name, it.value)).collect();
            let reply = Reply { status: response.status as u16, headers, body: response.content.bytes(path)? };
            entries.push((request, super::decoded(reply), false));
        }
        Ok(Self { entries, home })
    }

    /// A request that was recorded several times gets its answers in order, and then the last again. `app` is where the
    /// app is now, which stands for where it was.
    pub fn answer(&mut self, request: &Message, app: Option<&url::Origin>) -> Option<Reply> {
        let url = Url::parse(&request.url).ok()?;
        let rest = |url: &Url| url[Position::BeforePath..Position::AfterQuery].to_owned();
        let as_json = |body: &[u8]| serde_json::from_slice::<serde_json::Value>(body).ok();
        let is_same = |sent: &Sent| {
            let (then, now) = (sent.url.origin(), url.origin());
            let body = sent.body.as_ref().map_or(&b""[..], |it| it.text.as_bytes());
            // A multipart body has another boundary each time.
            let has_its_body = body.is_empty()
                || body == request.body
                || body.starts_with(b"--")
                || as_json(body).is_some_and(|json| Some(json) == as_json(&request.body));
            sent.method == request.method
                && rest(&sent.url) == rest(&url)
                && (then == now || (Some(then) == self.home && Some(&now) == app))
                && has_its_body
        };
        let mut same = Vec::from_iter(self.entries.iter_mut().filter(|(sent, ..)| is_same(sent)));
        let at = same.iter().position(|(.., has_answered)| !has_answered).or(same.len().checked_sub(1))?;
        same[at].2 = true;
        let mut reply = same[at].1.clone();
        let moved =
            self.home.as_ref().zip(app).map(|(then, now)| (then.ascii_serialization(), now.ascii_serialization()));
        for ((_, value), (then, now)) in reply.headers.iter_mut().zip(moved.iter().cycle()) {
            *value = value.replace(then, now);
        }
        Some(reply)
    }
}
