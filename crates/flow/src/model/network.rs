//! Steps about requests: the page's own, and plain HTTP calls.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::short::Shorthand;
use super::{Text, TextRule, TextTest, Time, is_default};

/// Which of the page's requests are meant.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Requests {
    /// A path on any site, or a whole address. `*` stands for anything but a slash and `**` for anything. The query
    /// counts only if one is written. A rule is tested against the whole address.
    pub url: Text,
    #[serde(default, skip_serializing_if = "is_default")]
    pub method: Option<Method>,
    /// The name of a GraphQL operation, or of the first field that it asks for.
    #[serde(default, skip_serializing_if = "is_default")]
    pub operation: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum Method {
    #[default]
    Get,
    Post,
    Put,
    Patch,
    Delete,
    Head,
    Options,
}

/// Answers matching requests from here on, in place of the server. A later `mock` or `block` comes before an earlier.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Mock {
    #[serde(flatten)]
    pub requests: Requests,
    /// The default is 200.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(range(min = 200, max = 599))]
    pub status: Option<u16>,
    #[serde(flatten)]
    pub message: Message,
    /// A file to answer with, from the flow's folder.
    #[serde(default, skip_serializing_if = "is_default")]
    pub file: Option<String>,
    /// Answer from this HAR file, from the flow's folder. A request that it lacks fails.
    #[serde(default, skip_serializing_if = "is_default")]
    pub har: Option<String>,
    /// Ask the server, and merge this into its JSON. A null removes a key.
    #[serde(default, skip_serializing_if = "is_default")]
    pub patch: Option<Value>,
    /// Wait so long first. With nothing to answer with, the server then answers.
    #[serde(default, skip_serializing_if = "is_default")]
    pub delay: Option<Time>,
    /// Answer only this many requests.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(range(min = 1))]
    pub times: Option<u32>,
}

/// The headers and the body of a request or a response.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Message {
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub headers: IndexMap<String, String>,
    #[serde(skip_serializing_if = "is_default")]
    pub body: Option<String>,
    /// Unquoted numbers, true, false and null are what they are in JSON. All else is text.
    #[serde(skip_serializing_if = "is_default")]
    pub json: Option<Value>,
}

/// A request that the page made, since the last action began, and that has been answered.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RequestCheck {
    #[serde(flatten)]
    pub requests: Requests,
    /// Without it, any status below 400.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(range(min = 100, max = 599))]
    pub status: Option<u16>,
    /// Headers that it has sent.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub headers: IndexMap<String, Text>,
    /// The body that it has sent.
    #[serde(default, skip_serializing_if = "is_default")]
    pub body: Option<Text>,
    /// The JSON that it has sent. Its objects may have more keys; its lists must have just these items.
    #[serde(default, skip_serializing_if = "is_default")]
    pub json: Option<Value>,
    /// Fields that it has sent, in a form or in its query.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub form: IndexMap<String, Text>,
    /// Names to keep values of the JSON reply under, each with its path, such as `items.0.id`.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    #[schemars(extend("propertyNames" = { "format": "variable" }))]
    pub store: IndexMap<String, String>,
}

impl RequestCheck {
    /// True if it asks for more than the address, the method and the status.
    pub fn looks_inside(&self) -> bool {
        let requests = Requests { operation: None, ..self.requests.clone() };
        *self != Self { requests, status: self.status, ..Self::default() }
    }
}

impl Mock {
    /// True if the request still goes to the app.
    pub fn asks_server(&self) -> bool {
        let has_answer =
            self.status.is_some() || !is_default(&self.message) || self.file.is_some() || self.har.is_some();
        self.patch.is_some() || (self.delay.is_some() && !has_answer)
    }
}

/// `username` and `password`, or else `bearer`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Auth {
    #[serde(skip_serializing_if = "is_default")]
    pub username: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub password: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub bearer: Option<String>,
}

/// A plain HTTP call, with the cookies of the person who acts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Request {
    #[serde(default, skip_serializing_if = "is_default")]
    pub method: Method,
    pub url: String,
    #[serde(flatten)]
    pub message: Message,
    /// Fields to send as a form would.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub form: IndexMap<String, String>,
    /// Fields to send as multipart/form-data.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub multipart: IndexMap<String, String>,
    /// More such fields, each with the path of a file from the flow's folder.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub files: IndexMap<String, String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub auth: Option<Auth>,
    /// Send it again and again, until `expect` holds or the step's time is over.
    #[serde(default, skip_serializing_if = "is_default")]
    pub poll: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub expect: ResponseCheck,
    /// Names to keep values of the JSON reply under, each with its path, such as `items.0.id`.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    #[schemars(extend("propertyNames" = { "format": "variable" }))]
    pub store: IndexMap<String, String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ResponseCheck {
    /// Without it, any status from 200 to 299.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(range(min = 100, max = 599))]
    pub status: Option<u16>,
    /// The reply's JSON. Its objects may have more keys; its lists must have just these items.
    #[serde(skip_serializing_if = "is_default")]
    pub json: Option<Value>,
    /// A JSON Schema (draft 2020-12) that the reply must meet. It holds no placeholders, and `format` is not checked.
    #[serde(skip_serializing_if = "is_default")]
    pub schema: Option<Value>,
    #[serde(skip_serializing_if = "is_default")]
    pub body: Option<Text>,
}

/// What a flow needs the browser to allow. Its steps switch these on by themselves; `clipboard` has to be listed only
/// if the app uses the clipboard and no step does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Capability {
    Uploads,
    Downloads,
    Clipboard,
    Network,
}

impl Method {
    /// In any case.
    pub fn named(name: &str) -> Option<Self> {
        let all = [Self::Get, Self::Post, Self::Put, Self::Patch, Self::Delete, Self::Head, Self::Options];
        all.into_iter().find(|method| method.as_str().eq_ignore_ascii_case(name))
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Get => "GET",
            Self::Post => "POST",
            Self::Put => "PUT",
            Self::Patch => "PATCH",
            Self::Delete => "DELETE",
            Self::Head => "HEAD",
            Self::Options => "OPTIONS",
        }
    }
}

impl Text {
    /// The rule that a request's whole address must meet.
    pub fn url_rule(&self) -> TextRule {
        let Self::Plain(glob) = self else { return self.rule() };
        let literal = |part: &str| part.split('*').map(regress::escape).collect::<Vec<_>>().join("[^/?]*");
        let body = glob.split("**").map(literal).collect::<Vec<_>>().join(".*");
        let site = if glob.starts_with('/') { "[a-z]+://[^/]+" } else { "" };
        let query = if glob.contains('?') { "" } else { r"(\?.*)?" };
        TextTest::Pattern(format!("^{site}{body}{query}$")).into()
    }
}

impl Requests {
    /// Whatever its operation.
    pub fn matches(&self, method: &str, url: &str) -> bool {
        self.method.is_none_or(|wanted| wanted.as_str() == method) && self.url.url_rule().matches(url)
    }
}

impl Shorthand for Requests {
    fn expand(url: String) -> Result<Self, String> {
        Ok(Self { url: url.into(), ..Self::default() })
    }

    fn abbreviation(&self) -> Option<String> {
        self.url.as_plain().map(str::to_owned)
    }
}

impl Shorthand for RequestCheck {
    fn expand(url: String) -> Result<Self, String> {
        Requests::expand(url).map(|requests| Self { requests, ..Self::default() })
    }

    fn abbreviation(&self) -> Option<String> {
        self.requests.abbreviation()
    }
}

impl Shorthand for Request {
    fn expand(url: String) -> Result<Self, String> {
        Ok(Self { url, ..Self::default() })
    }

    fn abbreviation(&self) -> Option<String> {
        Some(self.url.clone())
    }
}

/// One of the app's cookies. It is checked, then stored, then changed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CookieStep {
    pub name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub expect: CookieCheck,
    /// Keep its value, which is masked like a secret.
    #[serde(default, rename = "as", skip_serializing_if = "is_default")]
    #[schemars(extend("format" = "variable"))]
    pub variable: Option<String>,
    /// Give it this value. It need not be there yet.
    #[serde(default, skip_serializing_if = "is_default")]
    pub value: Option<String>,
    /// Change one character near its end, where a signature would be.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tamper: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CookieCheck {
    #[serde(skip_serializing_if = "is_default")]
    pub http_only: Option<bool>,
    #[serde(skip_serializing_if = "is_default")]
    pub secure: Option<bool>,
    /// It has `SameSite=None`.
    #[serde(skip_serializing_if = "is_default")]
    pub cross_site: Option<bool>,
}
