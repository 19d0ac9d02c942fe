//! Requests, their replies and their failures, whatever the protocol.

use trodden_traffic::{Channel, Reply};

use super::Handle;
use crate::NetworkError;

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

/// What a context's requests are held for.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Interceptions {
    pub requests: PausedRequests,
    /// What a service worker answers by itself would never come by.
    pub bypasses_service_workers: bool,
    /// What the browser cannot show has to be prevented, or told of as unseen.
    pub is_strict: bool,
    /// It has to be prevented.
    pub holds_writes: bool,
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
    /// False for what a page only takes in.
    pub fn is_message(self) -> bool {
        matches!(self, Self::Document | Self::Fetch | Self::Beacon | Self::Other)
    }

    pub fn channel(self) -> Channel {
        match self {
            Self::Document => Channel::Document,
            Self::Beacon => Channel::Beacon,
            Self::Script | Self::Stylesheet | Self::Font | Self::Image => Channel::File,
            Self::Fetch | Self::EventSource | Self::Media | Self::Other => Channel::Fetch,
        }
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
