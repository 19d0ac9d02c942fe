//! What a probe has found.

use serde::{Deserialize, Serialize};
use trodden_flow::{Priority, Step};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    #[default]
    Low,
    Medium,
    High,
    Critical,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Weakness {
    ReflectedScript,
    StoredScript,
    DomScript,
    SqlInjection,
    Crash,
    OpenPage,
    OtherRole,
    SignOutIgnored,
    SessionReplayed,
    SessionForged,
    CookieForScripts,
    CookieForOtherSites,
    CookieInTheClear,
    OpenRedirect,
    PageError,
    FailedRequest,
}

#[derive(Clone, Debug)]
pub struct Vulnerability {
    pub weakness: Weakness,
    pub severity: Severity,
    /// The page's template.
    pub route: String,
    /// A parameter, a field, a cookie or a person.
    pub parameter: Option<String>,
    pub evidence: String,
    pub console_errors: Vec<String>,
    /// Who is signed in when the steps begin.
    pub person: Option<String>,
    /// The steps sign in by themselves, with that person's account.
    pub signs_in: bool,
    /// They fail until it is fixed. None, if no expectation can tell.
    pub steps: Vec<Step>,
    pub cleanup: Vec<Step>,
}

impl Weakness {
    /// Its category, its number in the Common Weakness Enumeration, its usual severity, and what is wrong.
    fn facts(self) -> (&'static str, u32, Severity, &'static str) {
        use Severity::{Critical, High, Low, Medium};
        match self {
            Self::ReflectedScript => ("xss", 79, High, "The server puts a script from the address into the page"),
            Self::StoredScript => ("xss", 79, Critical, "A script that was saved in a record runs when it is shown"),
            Self::DomScript => ("xss", 79, High, "The page's own code runs a script that it was given"),
            Self::SqlInjection => ("injection", 89, Critical, "Input becomes a part of an SQL statement"),
            Self::Crash => ("crash", 20, Medium, "Unusual input gives a server error"),
            Self::OpenPage => ("auth", 306, High, "A page opens without signing in"),
            Self::OtherRole => ("auth", 862, High, "A page opens for a role that it is not offered to"),
            Self::SignOutIgnored => ("auth", 613, High, "The session goes on after signing out"),
            Self::SessionReplayed => ("auth", 613, Medium, "A copy of the session cookie works after signing out"),
            Self::SessionForged => ("auth", 565, High, "The session cookie works after it was altered"),
            Self::CookieForScripts => ("cookie", 1004, Medium, "Scripts can read the session cookie"),
            Self::CookieForOtherSites => ("cookie", 1275, Low, "The session cookie goes with other sites' requests"),
            Self::CookieInTheClear => ("cookie", 614, Medium, "The session cookie is also sent without TLS"),
            Self::OpenRedirect => ("redirect", 601, Medium, "A link to the app can lead on to any site"),
            Self::PageError => ("error", 248, Low, "The page has a script error"),
            Self::FailedRequest => ("error", 755, Low, "A request of the page's fails"),
        }
    }

    /// What is true once it is fixed.
    pub(super) fn wish(self) -> &'static str {
        match self {
            Self::ReflectedScript | Self::DomScript => "A script is not run",
            Self::StoredScript => "A saved script is not run",
            Self::SqlInjection => "SQL is taken as text",
            Self::Crash => "Unusual input gives no server error",
            Self::OpenPage => "A visitor is refused",
            Self::OtherRole => "Another role is refused",
            Self::SignOutIgnored => "Signing out ends the session",
            Self::SessionReplayed => "The old cookie is refused after signing out",
            Self::SessionForged => "An altered cookie is refused",
            Self::CookieForScripts => "The session cookie is HttpOnly",
            Self::CookieForOtherSites => "The session cookie stays on the site",
            Self::CookieInTheClear => "The session cookie is Secure",
            Self::OpenRedirect => "A foreign address is not followed",
            Self::PageError => "No script fails",
            Self::FailedRequest => "No request fails",
        }
    }

    pub fn category(self) -> &'static str {
        self.facts().0
    }

    pub fn cwe(self) -> u32 {
        self.facts().1
    }

    pub fn words(self) -> &'static str {
        self.facts().3
    }

    pub fn name(self) -> String {
        trodden_flow::yaml::inline(&self)
    }
}

impl Vulnerability {
    pub(super) fn new(weakness: Weakness, route: &str, parameter: Option<&str>, evidence: String) -> Self {
        let (severity, route, parameter) = (weakness.facts().2, route.to_owned(), parameter.map(str::to_owned));
        let (console_errors, person, signs_in, steps, cleanup) = Default::default();
        Self { weakness, severity, route, parameter, evidence, console_errors, person, signs_in, steps, cleanup }
    }

    /// The same in each audit.
    pub fn key(&self) -> String {
        format!("{} {} {}", self.weakness.name(), self.route, self.parameter.as_deref().unwrap_or_default())
    }
}

impl From<Severity> for Priority {
    fn from(severity: Severity) -> Self {
        [Self::Low, Self::Medium, Self::High, Self::Critical][severity as usize]
    }
}

trodden_flow::display_as_written!(Severity);
