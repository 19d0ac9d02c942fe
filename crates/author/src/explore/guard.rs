//! What may leave the browser while the app is explored. It is judged by where each request goes.

use parking_lot::Mutex;
use trodden_browser::{Decision, Interceptor, Outgoing, Reply};
use trodden_engine::{changes_data, is_loopback};
use url::{Origin, Url};

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Permit {
    #[default]
    Nothing,
    /// Wherever it goes.
    SigningIn,
    /// Writes that name one of these, in a part of their address or in their body.
    Naming(Vec<String>),
    Writing,
}

#[derive(Clone, Debug)]
pub struct Write {
    id: String,
    pub method: String,
    pub url: String,
    pub is_navigation: bool,
    pub fate: Fate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Sent,
    Answered(u16),
    HeldBack,
    /// It would have gone to another machine.
    Remote,
}

#[derive(Debug)]
pub struct Guard {
    app: Origin,
    allows_remote_writes: bool,
    /// While the app is probed: the other machines that may get a probe.
    probed_origins: Option<Vec<Origin>>,
    /// The origins whose requests were blocked for being foreign.
    pub foreign: Mutex<std::collections::BTreeSet<String>>,
    pub permit: Mutex<Permit>,
    pub writes: Mutex<Vec<Write>>,
}

impl Guard {
    pub fn new(app: Origin, allows_remote_writes: bool, probed_origins: Option<Vec<Origin>>) -> Self {
        let (foreign, permit, writes) = Default::default();
        Self { app, allows_remote_writes, probed_origins, foreign, permit, writes }
    }

    /// A probe may travel on in any request, so a foreign site is asked only for the page's plain files.
    fn is_foreign(&self, request: &Outgoing, url: &Url) -> bool {
        let is_own = |listed: &Vec<Origin>| is_loopback(url) || listed.contains(&url.origin());
        let is_file =
            matches!(&*request.kind, "Script" | "Stylesheet" | "Font" | "Image") && url.query().is_none_or(is_version);
        (request.kind == "Document" && url.origin() != self.app)
            || self.probed_origins.as_ref().is_some_and(|listed| !is_own(listed) && !is_file)
    }
}

/// Such as `v=1.2.3`.
fn is_version(query: &str) -> bool {
    query.len() <= 24 && query.starts_with('v') && query.chars().all(|c| c.is_ascii_alphanumeric() || "=.".contains(c))
}

impl Interceptor for Guard {
    fn decide(&self, request: &Outgoing) -> Decision {
        let Ok(url) = Url::parse(&request.url) else { return Decision::Block };
        let permit = self.permit.lock().clone();
        if self.is_foreign(request, &url) {
            self.foreign.lock().insert(url.origin().ascii_serialization());
            // A probe for redirects names a host that cannot exist, and the step that leads there is to succeed.
            let is_made_up =
                self.probed_origins.is_some() && url.domain().is_some_and(|host| host.ends_with(".invalid"));
            return if is_made_up {
                Decision::Answer(Reply { status: 200, body: b"Elsewhere".into(), ..Reply::default() })
            } else {
                Decision::Block
            };
        } else if permit == Permit::SigningIn || !changes_data(request) {
            return Decision::Send;
        }
        let body = String::from_utf8_lossy(&request.body);
        let is_named = |name: &String| {
            [&*request.url, &*body]
                .iter()
                .any(|text| text.split(|c: char| !c.is_alphanumeric() && c != '-').any(|word| word == name))
        };
        let fate = match permit {
            Permit::Naming(names) if !names.iter().any(is_named) => Fate::HeldBack,
            Permit::Nothing => Fate::HeldBack,
            _ if !is_loopback(&url) && !self.allows_remote_writes => Fate::Remote,
            _ => Fate::Sent,
        };
        let Outgoing { id, method, url, .. } = request.clone();
        self.writes.lock().push(Write { id, method, url, is_navigation: request.kind == "Document", fate });
        if fate == Fate::Sent { Decision::Follow { body: None } } else { Decision::Block }
    }

    fn answered(&self, id: &str, reply: Reply) {
        if let Some(write) = self.writes.lock().iter_mut().rfind(|write| write.id == id) {
            write.fate = Fate::Answered(reply.status);
        }
    }
}
