//! GitHub's REST API, as far as comments need it.

use std::time::Duration;

use chrono::Utc;
use reqwest::header::HeaderMap;
use reqwest::{Method, StatusCode};
use serde_json::{Value, json};
use trodden_common::{Error, Result};
use trodden_project::{http_client, parse_address};
use trodden_store::RunReport;
use url::Url;

use super::{marker, render};
use crate::github_site::{PullRequest, Site};

/// Follows the marker, with the time of the run that the comment tells of.
const BEGAN: &str = " <!-- began ";
const TRIES: u32 = 4;
/// For all the waits of one call together.
const PATIENCE: Duration = Duration::from_secs(150);
const MOST_PAGES: usize = 100;

pub struct GitHub {
    web: Url,
    api: Url,
    token: String,
    http: reqwest::Client,
    patience: Duration,
}

struct Answer {
    status: StatusCode,
    headers: HeaderMap,
    body: Value,
}

impl GitHub {
    pub fn new(site: &Site, token: String) -> Result<Self> {
        let parse = |address| {
            parse_address(address).map_err(|_| Error::Request(format!("{address} is no address of GitHub's")))
        };
        let (web, api) = (parse(&site.web)?, parse(&format!("{}/", site.api.trim_end_matches('/')))?);
        let http = http_client(&api).user_agent(concat!("trodden/", env!("CARGO_PKG_VERSION"))).build();
        Ok(Self { web, api, token, http: http.map_err(|error| Error::Team(error.to_string()))?, patience: PATIENCE })
    }

    /// For a caller whose own caller will not wait for long.
    pub fn with_patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    /// Gives the comment's address.
    pub async fn comment(
        &self,
        on: &PullRequest,
        topic: &str,
        report: &RunReport,
        link: Option<&str>,
    ) -> Result<String> {
        let own = self.web.origin().ascii_serialization();
        if on.site != own {
            return Err(Error::Request(format!(
                "the token is for {own}, not {}; GITHUB_SERVER_URL names another",
                on.site
            )));
        }
        let began = report.run.started.timestamp_millis();
        let body = json!({ "body": format!("{}{BEGAN}{began} -->\n{}", marker(topic), render(report, topic, link)) });
        let comments = self.url(&format!("repos/{}/issues/{}/comments", on.repository, on.number))?;
        for tried in 1.. {
            let answer = match self.find(comments.clone(), &marker(topic)).await? {
                // A time that has yet to come is a wrong clock's, and would keep every run off.
                Some((_, Some(other))) if other > began && other <= Utc::now().timestamp_millis() => {
                    return Err(Error::Request("a run that began later has commented already".into()));
                }
                Some((id, _)) => {
                    let url = self.url(&format!("repos/{}/issues/comments/{id}", on.repository))?;
                    self.call(Method::PATCH, url, Some(&body)).await?
                }
                None => self.call(Method::POST, comments.clone(), Some(&body)).await?,
            };
            // A comment may have been made although the answer is an error, so the next try looks for it first.
            if tried == TRIES || !answer.status.is_server_error() {
                let id = answer.require()?.body["id"].as_u64().unwrap_or_default();
                return Ok(format!("{on}#issuecomment-{id}"));
            }
        }
        unreachable!("the last try returns")
    }

    /// Anybody can write the marker, so the author counts too. The token of an app or of Actions cannot ask who it is.
    /// Gives the comment's id, and when its run began.
    async fn find(&self, mut page: Url, marker: &str) -> Result<Option<(u64, Option<i64>)>> {
        let me = self.call(Method::GET, self.url("user")?, None).await?;
        let is_ours =
            |user: &Value| if me.status.is_success() { user["id"] == me.body["id"] } else { user["type"] == "Bot" };
        page.set_query(Some("per_page=100"));
        for _ in 0..MOST_PAGES {
            let Answer { headers, body, .. } = self.call(Method::GET, page, None).await?.require()?;
            let is_it =
                |it: &&Value| it["body"].as_str().is_some_and(|text| text.starts_with(marker)) && is_ours(&it["user"]);
            let began = |text: &str| text.strip_prefix(marker)?.strip_prefix(BEGAN)?.split(' ').next()?.parse().ok();
            let found = body.as_array().into_iter().flatten().find(is_it);
            let found = found.and_then(|it| Some((it["id"].as_u64()?, it["body"].as_str().and_then(began))));
            let links = headers.get("link").and_then(|it| parse_link_header::parse_with_rel(it.to_str().ok()?).ok());
            match links.and_then(|links| self.url(&links.get("next")?.raw_uri).ok()) {
                Some(next) if found.is_none() => page = next,
                _ => return Ok(found),
            }
        }
        Ok(None)
    }

    fn url(&self, written: &str) -> Result<Url> {
        let url = self.api.join(written).ok().filter(|url| url.origin() == self.api.origin());
        url.ok_or_else(|| Error::Team("GitHub's answer leads to another site".into()))
    }

    async fn call(&self, method: Method, mut url: Url, body: Option<&Value>) -> Result<Answer> {
        let (mut tried, mut waited) = (0, Duration::ZERO);
        loop {
            let request = self.http.request(method.clone(), url.clone()).bearer_auth(&self.token);
            let request =
                request.header("accept", "application/vnd.github+json").header("x-github-api-version", "2022-11-28");
            let sent = if let Some(body) = body { request.json(body) } else { request }.send().await;
            let response =
                sent.map_err(|error| Error::Team(format!("GitHub cannot be reached: {}", error.without_url())))?;
            let (status, headers) = (response.status(), response.headers().clone());
            let answer = Answer { status, headers, body: response.json().await.unwrap_or_default() };
            tried += 1;
            match (answer.pause(&method, tried), answer.header("location")) {
                _ if tried == TRIES => return Ok(answer),
                // The repository has been renamed.
                (_, Some(moved)) if status.is_redirection() => url = self.url(moved)?,
                (Some(pause), _) if waited + pause > self.patience => {
                    return Err(Error::Team(format!("GitHub's rate limit lasts for another {}s", pause.as_secs())));
                }
                (Some(pause), _) => {
                    waited += pause;
                    tokio::time::sleep(pause).await;
                }
                (None, _) => return Ok(answer),
            }
        }
    }
}

impl Answer {
    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    fn message(&self) -> String {
        self.body["message"].as_str().unwrap_or_default().chars().filter(|it| !it.is_control()).take(200).collect()
    }

    /// How long to wait before the call is made again, in the order of GitHub's documentation.
    fn pause(&self, method: &Method, tried: u32) -> Option<Duration> {
        let number = |name| self.header(name)?.parse::<u32>().ok().map(u64::from);
        let seconds = match self.status.as_u16() {
            403 | 429 if number("retry-after").is_some() => number("retry-after")?,
            403 | 429 if number("x-ratelimit-remaining") == Some(0) => {
                number("x-ratelimit-reset")?.saturating_sub(chrono::Utc::now().timestamp() as u64) + 1
            }
            403 | 429 if self.status == 429 || self.message().contains("rate limit") => 30 << tried,
            500.. if method == Method::GET => tried.into(),
            _ => return None,
        };
        Some(Duration::from_secs(seconds))
    }

    fn require(self) -> Result<Self> {
        let help = match self.status.as_u16() {
            200..300 => return Ok(self),
            401 => "; the token is wrong, or has expired",
            403 | 404 => "; the token must be able to write to pull requests, which that of a fork's workflow is not",
            _ => "",
        };
        Err(Error::Team(format!("GitHub answered {} ({}){help}", self.status.as_u16(), self.message())))
    }
}
