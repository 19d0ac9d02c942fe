//! Why a request got no answer, whatever the browser.

use std::fmt;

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
