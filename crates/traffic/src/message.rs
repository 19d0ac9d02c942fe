//! Everything that a page sends is a message.

use serde::{Deserialize, Serialize};
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Channel {
    /// A request for a tab's or a frame's document.
    Document,
    #[default]
    Fetch,
    /// A request whose reply the page never sees.
    Beacon,
    /// A request for a script, a style, a font or a picture.
    File,
    /// A WebSocket frame.
    Socket,
    /// A change to local storage or IndexedDB.
    Storage,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Message {
    pub id: String,
    pub channel: Channel,
    /// The tab that sends it, with its document and address at the time. All are empty for a `request` step.
    pub tab: String,
    pub document: String,
    pub address: String,
    /// It asks for the tab's own next document, and not an iframe's.
    pub is_for_tab: bool,
    /// It went out while a banner was being dismissed, so no step of the flow's has caused it.
    #[serde(default)]
    pub is_aside: bool,
    /// For storage, its kind.
    pub method: String,
    /// For storage, the key.
    pub url: String,
    pub headers: Vec<(String, String)>,
    /// Without the content of any files.
    #[serde(with = "as_text")]
    pub body: Vec<u8>,
}

/// For a WebSocket frame, the frames that came next, each on a line of its own, with status 200.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    #[serde(with = "as_text")]
    pub body: Vec<u8>,
}

impl Message {
    pub fn header(&self, name: &str) -> Option<&str> {
        find_header(&self.headers, name)
    }

    pub fn has_safe_method(&self) -> bool {
        ["GET", "HEAD", "OPTIONS"].contains(&&*self.method)
    }

    /// From a line such as `POST /books`, for tests of whatever judges messages. A body is a form's or JSON.
    pub fn example(line: &str, body: &str) -> Self {
        let (method, address) = line.split_once(' ').unwrap_or(("GET", line));
        Self {
            channel: if method == "SEND" { Channel::Socket } else { Channel::Fetch },
            method: method.into(),
            url: if address.starts_with('/') { format!("http://localhost{address}") } else { address.into() },
            headers: vec![("content-type".into(), "application/x-www-form-urlencoded".into())],
            body: body.into(),
            ..Self::default()
        }
    }
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        find_header(&self.headers, name)
    }

    pub fn text(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(&self.body)
    }

    pub fn is_error(&self) -> bool {
        self.status >= 400
    }

    /// True for a list or a piece of a page.
    pub fn brings_data(&self) -> bool {
        fn has_list(json: &serde_json::Value) -> bool {
            json.is_array() || json.as_object().is_some_and(|entries| entries.values().any(has_list))
        }
        let is_markup = || self.body.trim_ascii_start().starts_with(b"<");
        self.status == 200 && serde_json::from_slice(&self.body).map_or_else(|_| is_markup(), |json| has_list(&json))
    }
}

fn find_header<'a>(headers: &'a [(String, String)], name: &str) -> Option<&'a str> {
    headers.iter().find(|(each, _)| each.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
}

/// A body in a recorded trace, where it is to be read by people.
mod as_text {
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(body: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&String::from_utf8_lossy(body))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
        String::deserialize(deserializer).map(String::into_bytes)
    }
}
