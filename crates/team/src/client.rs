//! Calls to a team's server.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use reqwest::{Method, RequestBuilder, StatusCode};
use serde::Serialize;
use serde::de::DeserializeOwned;
use trodden_common::{Error, Result, stored};
use trodden_flow::digest;
use trodden_project::http_client;
use url::Url;

use crate::blob::Blob;
use crate::wire::{LARGEST_BLOB, Listed, MOST_AT_ONCE, Refusal};

/// How many requests one piece of work has under way.
pub(crate) const AT_ONCE: usize = 8;

#[derive(Clone)]
pub struct Api {
    /// With no slash at its end.
    pub server: String,
    key: Option<String>,
    http: reqwest::Client,
}

/// One project on a server.
#[derive(Clone)]
pub struct Team {
    pub api: Api,
    pub organisation: String,
    pub project: String,
}

impl Api {
    pub fn new(server: &Url, key: Option<String>) -> Result<Self> {
        // A server that is down must not hold up the end of a run. One that is slow to send is given its time.
        let builder = http_client(server).connect_timeout(Duration::from_secs(3)).read_timeout(Duration::from_secs(20));
        let http = builder.timeout(Duration::from_secs(600)).build().map_err(|error| Error::Team(error.to_string()))?;
        Ok(Self { server: server.origin().ascii_serialization(), key, http })
    }

    /// Its key is that of `TRODDEN_KEY`, and not of a `login`.
    pub(crate) fn has_key_of_ci(&self) -> bool {
        self.key.is_some() && self.key == crate::variable("TRODDEN_KEY")
    }

    pub(crate) fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.http.request(method, format!("{}/{path}", self.server));
        if let Some(key) = &self.key { request.bearer_auth(key) } else { request }
    }

    /// The status and the body, whatever they are.
    pub(crate) async fn exchange(&self, request: RequestBuilder) -> Result<(StatusCode, Vec<u8>)> {
        let unreachable = |error: reqwest::Error| {
            let cause = std::iter::successors(Some(&error as &dyn std::error::Error), |it| it.source()).last();
            Error::Team(format!("{} cannot be reached: {}", self.server, cause.unwrap_or(&error)))
        };
        let (mut response, mut body) = (request.send().await.map_err(unreachable)?, Vec::new());
        while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
            body.extend(chunk);
            if body.len() > 4 * LARGEST_BLOB {
                return Err(Error::Team(format!("{} answers without end", self.server)));
            }
        }
        Ok((response.status(), body))
    }

    /// A refusal that would be made again is bad input. Anything else may pass.
    pub(crate) async fn bytes(&self, request: RequestBuilder) -> Result<Vec<u8>> {
        let (status, body) = self.exchange(request).await?;
        let said = self.parse(&body).ok().map(|Refusal { error }| error);
        match (status.as_u16(), said) {
            (200..300, _) => Ok(body),
            (401, _) if self.has_key_of_ci() => Err(Error::Team(format!(
                "{} does not take the key in TRODDEN_KEY, which has been revoked or is another server's; an admin \
                 makes a new one on the organisation's page",
                self.server
            ))),
            (401, _) => Err(Error::Team(format!("{0} does not take this key; run `trodden login {0}`", self.server))),
            (400 | 403 | 404 | 409 | 413 | 422, Some(why)) => Err(Error::Request(why)),
            (404, None) => {
                Err(Error::Team(format!("{} answered {status}; check that it is a Trodden server", self.server)))
            }
            (_, why) => Err(Error::Team(format!("{} answered {}", self.server, why.unwrap_or(status.to_string())))),
        }
    }

    pub(crate) fn parse<T: DeserializeOwned>(&self, body: &[u8]) -> Result<T> {
        let parsed = serde_json::from_slice(body).and_then(stored::from_foreign);
        parsed.map_err(|_| Error::Team(format!("{} does not answer as this version of Trodden does", self.server)))
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.parse(&self.bytes(self.request(Method::GET, path)).await?)
    }

    pub(crate) async fn send<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: &impl Serialize,
    ) -> Result<T> {
        self.parse(&self.bytes(self.request(method, path).json(body)).await?)
    }

    /// Its version.
    pub async fn health(&self) -> Result<String> {
        let health: serde_json::Value = self.get("healthz").await?;
        Ok(health["version"].as_str().unwrap_or("unknown").chars().take(20).collect())
    }

    pub async fn projects(&self, organisation: &str) -> Result<Vec<String>> {
        self.get(&format!("api/organisations/{organisation}/projects")).await
    }
}

impl Team {
    /// Of its pages.
    pub fn address(&self) -> String {
        format!("{}/{}/{}", self.api.server, self.organisation, self.project)
    }

    pub(crate) fn path(&self, rest: &str) -> String {
        let path = format!("api/organisations/{}/projects/{}/{rest}", self.organisation, self.project);
        path.trim_end_matches('/').to_owned()
    }

    pub(crate) async fn get<T: DeserializeOwned>(&self, rest: &str) -> Result<T> {
        self.api.get(&self.path(rest)).await
    }

    pub(crate) async fn send<T: DeserializeOwned>(
        &self,
        method: Method,
        rest: &str,
        body: &impl Serialize,
    ) -> Result<T> {
        self.api.send(method, &self.path(rest), body).await
    }

    pub async fn suites(&self) -> Result<Vec<Listed>> {
        self.get("suites").await
    }

    pub async fn flows(&self, suite: Option<&str>) -> Result<Vec<Listed>> {
        self.get(&with_query("flows", suite.map(|suite| ("suite", suite)))).await
    }

    /// Sends those that the server lacks.
    pub(crate) async fn store(&self, blobs: &BTreeMap<String, Blob>) -> Result<()> {
        for some in Vec::from_iter(blobs.keys()).chunks(MOST_AT_ONCE) {
            let missing: HashSet<String> = self.send(Method::POST, "blobs", &some).await?;
            let put = async |name: &String| {
                let request = self.api.request(Method::PUT, &self.path(&format!("blobs/{name}")));
                self.api.bytes(request.body(blobs[name].read()?)).await.map(drop)
            };
            let puts = Vec::from_iter(some.iter().filter(|name| missing.contains(**name)).map(|name| put(name)));
            stream::iter(puts).buffer_unordered(AT_ONCE).try_collect::<()>().await?;
        }
        Ok(())
    }

    pub(crate) async fn fetch(&self, name: &str) -> Result<Vec<u8>> {
        let wrong = || Error::Team(format!("{} has a damaged file", self.api.server));
        if !crate::is_digest(name) {
            return Err(wrong());
        }
        let bytes = self.api.bytes(self.api.request(Method::GET, &self.path(&format!("blobs/{name}")))).await?;
        if digest(&bytes) == name { Ok(bytes) } else { Err(wrong()) }
    }
}

pub(crate) fn with_query<'a>(path: &str, pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    format!("{path}?{}", url::form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish())
}
