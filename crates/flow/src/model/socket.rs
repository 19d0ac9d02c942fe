//! Steps about a page's WebSockets.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::short::Shorthand;
use super::{Text, TextTest, is_default};

/// A WebSocket message since the last action began. A string is a part of its text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SocketCheck {
    /// The socket's address, written as a request's. Without it, any.
    #[serde(skip_serializing_if = "is_default")]
    pub url: Option<Text>,
    #[serde(skip_serializing_if = "is_default")]
    pub body: Option<Text>,
    /// Its objects may have more keys; its lists must have just these items.
    #[serde(skip_serializing_if = "is_default")]
    pub json: Option<Value>,
    /// Names to keep values of its JSON under, each with its path.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    #[schemars(extend("propertyNames" = { "format": "variable" }))]
    pub store: IndexMap<String, String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Sent,
    Received,
}

/// Takes the server's part for the sockets that pages open to this address from here on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MockSocket {
    /// Written as a request's.
    pub url: Text,
    /// The message answers each of the page's that is so. Without this it is sent now, or to the next socket that opens.
    #[serde(default, skip_serializing_if = "is_default")]
    pub on: Option<Text>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub body: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub json: Option<Value>,
}

impl MockSocket {
    pub fn message(&self) -> Option<String> {
        self.json.as_ref().map(Value::to_string).or(self.body.clone())
    }
}

impl Shorthand for SocketCheck {
    fn expand(part: String) -> Result<Self, String> {
        Ok(Self { body: Some(TextTest::Contains(part).into()), ..Self::default() })
    }

    fn abbreviation(&self) -> Option<String> {
        if let TextTest::Contains(part) = self.body.as_ref()?.rule().test { Some(part) } else { None }
    }
}
