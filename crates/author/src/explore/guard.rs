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
    pub permit: Mutex<Permit>,
    pub writes: Mutex<Vec<Write>>,
}

impl Guard {
    pub fn new(app: Origin, allows_remote_writes: bool) -> Self {
        Self { app, allows_remote_writes, permit: Mutex::default(), writes: Mutex::default() }
    }
}

impl Interceptor for Guard {
    fn decide(&self, request: &Outgoing) -> Decision {
        let Ok(url) = Url::parse(&request.url) else { return Decision::Block };
        let permit = self.permit.lock().clone();
        if request.kind == "Document" && url.origin() != self.app {
            return Decision::Block;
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
