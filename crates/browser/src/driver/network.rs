//! Requests, their replies and their failures, whatever the protocol.

use std::fmt;

use trodden_traffic::{Channel, Reply};

use super::Handle;

pub(crate) type Headers = Vec<(String, String)>;

pub(crate) enum RequestEvent {
    /// A redirect answers one request and sends the next under the same id. A document's has its loader's id.
    Sent(Box<SentRequest>),
    /// As they went over the wire, with cookies. They may come before their request, or after it.
    WireHeaders {
        are_sent: bool,
        headers: Headers,
    },
    Answered {
        frame: String,
        loader: String,
        kind: ResourceKind,
        response: Response,
        body: Handle,
    },
    Finished {
        size: Option<u64>,
    },
    Failed {
        kind: ResourceKind,
        error: NetworkError,
    },
}

pub(crate) struct SentRequest {
    pub method: String,
    pub url: String,
    pub kind: ResourceKind,
    pub frame: String,
    /// Empty for a worker's.
    pub loader: String,
    pub headers: Headers,
    /// Empty if it has one that the browser does not tell.
    pub body: Option<Vec<u8>>,
    /// The browser's own question to another site.
    pub is_preflight: bool,
    pub redirected_by: Option<Response>,
}

#[derive(Clone)]
pub(crate) struct Response {
    pub url: String,
    pub status: u16,
    pub media_type: String,
    pub headers: Headers,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ResourceKind {
    Document,
    Script,
    Stylesheet,
    Image,
    Font,
    /// By `fetch` or an XMLHttpRequest.
    Fetch,
    EventSource,
    Beacon,
    /// Sound, video and whatever else a page only takes in.
    Media,
    Other,
}

/// Why a request got no answer.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NetworkError {
    pub kind: NetworkErrorKind,
    /// The browser's own name for it, which users can look up.
    pub name: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum NetworkErrorKind {
    /// The page, or another navigation, has given it up.
    Cancelled,
    /// An interceptor has held it back.
    Blocked,
    /// An error status with an empty body, for which the browser shows a page of its own.
    EmptyErrorPage,
    /// No server has taken the connection.
    NoConnection,
    UnsafePort,
    Certificate,
    ClientCertificate,
    Tls,
    /// It failed in another way, perhaps after the server had been asked.
    Broken,
    /// It is not known to be the network's fault, as with a bad address or a slow server.
    #[default]
    Other,
}

/// What a context's requests are held for.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Interceptions {
    pub requests: PausedRequests,
    /// What a service worker answers by itself would never come by.
    pub bypasses_service_workers: bool,
    /// What the browser cannot hold must not be sent at all.
    pub is_strict: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum PausedRequests {
    #[default]
    None,
    /// Files such as scripts and images go by unseen, which is much faster.
    AllButFiles,
    All,
}

pub(crate) enum ChallengeAnswer {
    Login(String, String),
    /// The login has been tried, and is wrong.
    Cancel,
    /// There is none.
    Default,
}

#[derive(Clone)]
pub(crate) struct ListedResource {
    /// Without its fragment.
    pub url: String,
    pub kind: ResourceKind,
    pub media_type: String,
    pub size: usize,
    pub handle: Handle,
}

impl ResourceKind {
    pub fn channel(self) -> Channel {
        match self {
            Self::Document => Channel::Document,
            Self::Beacon => Channel::Beacon,
            Self::Script | Self::Stylesheet | Self::Font | Self::Image => Channel::File,
            Self::Fetch | Self::EventSource | Self::Media | Self::Other => Channel::Fetch,
        }
    }
}

impl NetworkError {
    pub fn new(kind: NetworkErrorKind, name: impl Into<String>) -> Self {
        Self { kind, name: name.into() }
    }

    /// True if the server has not been asked anything.
    pub fn comes_before_asking(&self) -> bool {
        use NetworkErrorKind::{Certificate, ClientCertificate, NoConnection, Tls, UnsafePort};
        matches!(self.kind, NoConnection | UnsafePort | Certificate | ClientCertificate | Tls)
    }

    pub fn no_answer() -> Self {
        Self::new(NetworkErrorKind::Other, "the server did not answer in time")
    }
}

impl fmt::Display for NetworkError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// Of what is only read, just data is of interest to an interceptor. A redirect has no body, and a stream has no end.
pub(crate) fn wants_body(method: &str, kind: ResourceKind, reply: &Reply) -> bool {
    let media_type = reply.header("content-type").unwrap_or_default();
    let is_data = kind != ResourceKind::Document
        && (media_type.starts_with("text/html")
            || media_type.split(';').next().is_some_and(|it| it.ends_with("/json") || it.ends_with("+json")));
    (method != "GET" || is_data) && !(300..400).contains(&reply.status) && !media_type.starts_with("text/event-stream")
}
