//! Reading mail from Mailpit's HTTP API.

use serde::de::DeserializeOwned;
use serde_json::Value;
use trodden_project::{http_client, parse_address};
use url::Url;

use crate::content::Mail;

pub struct Mailpit {
    pub url: Url,
    client: reqwest::Client,
}

impl Mailpit {
    pub fn new(address: &str) -> Result<Self, String> {
        let url =
            parse_address(address).map_err(|_| "`mailpit` must be a web address such as http://localhost:8025")?;
        Ok(Self { client: http_client(&url).build().map_err(|error| error.to_string())?, url })
    }

    pub async fn ids(&self, address: &str) -> Result<Vec<String>, String> {
        let mut url = self.endpoint(&["search"]);
        url.query_pairs_mut().append_pair("query", &format!("addressed:\"{}\"", address.replace('"', "")));
        let found: Value = self.get(url).await?;
        // The search matches parts of addresses, so ann@ would find joann@'s mail too.
        let is_for = |message: &&Value| {
            let mut recipients =
                ["To", "Cc", "Bcc"].into_iter().filter_map(|field| message[field].as_array()).flatten();
            recipients.any(|each| each["Address"].as_str().is_some_and(|each| each.eq_ignore_ascii_case(address)))
        };
        let messages = found["messages"].as_array().into_iter().flatten().filter(is_for);
        Ok(messages.filter_map(|message| message["ID"].as_str().map(str::to_owned)).collect())
    }

    pub async fn read(&self, id: &str) -> Result<Mail, String> {
        self.get(self.endpoint(&["message", id])).await
    }

    fn endpoint(&self, path: &[&str]) -> Url {
        let mut url = self.url.clone();
        url.path_segments_mut().expect("it is a web address").pop_if_empty().extend(["api", "v1"]).extend(path);
        url
    }

    async fn get<T: DeserializeOwned>(&self, url: Url) -> Result<T, String> {
        let reply = async { self.client.get(url).send().await?.error_for_status()?.json().await };
        reply.await.map_err(|error: reqwest::Error| {
            let why = if error.is_connect() { "is it running?".to_owned() } else { error.without_url().to_string() };
            format!("cannot read mail from Mailpit at {}; {why}", self.url.origin().ascii_serialization())
        })
    }
}
