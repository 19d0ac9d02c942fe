//! Signing in by the device flow of RFC 8628, the keys that come of it, and tying a project to a team.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use reqwest::{Method, StatusCode};
use serde::{Deserialize, Serialize};
use trodden_common::{Error, Result, stored};
use trodden_flow::fs::slug;
use trodden_project::{Project, parse_address, vault};
use trodden_traffic::route::is_loopback;
use url::Url;

use crate::wire::{DEVICE_GRANT, DeviceCode, Granted, Me, Refusal, Role};
use crate::{Api, Team, variable};

const CLIENT: &str = "trodden";
/// Not a key of trodden.yaml, which others may have written.
const PLAIN_HOSTS: &str = "TRODDEN_HTTP_HOSTS";
const LONGEST_WAIT: u64 = 30 * 60;

#[derive(Clone, Serialize, Deserialize)]
pub struct Login {
    pub server: String,
    pub me: Me,
    key: String,
}

/// A sign-in that waits for a person to approve it in their browser.
#[derive(Clone)]
pub struct PendingLogin {
    server: Url,
    /// The one that the address has named.
    organisation: Option<String>,
    code: DeviceCode,
    began: Instant,
}

/// A server's address, and the organisation and the project that may follow it.
pub fn parse_place(typed: &str) -> Result<(Url, Vec<String>)> {
    let unfit = || {
        let example = "https://trodden.example.com";
        Error::Request(format!("a team's server has an address such as {example}, and a project {example}/acme/shop"))
    };
    let url = parse_address(typed).map_err(|_| unfit())?;
    if !keeps_secrets(&url, &variable(PLAIN_HOSTS).unwrap_or_default()) {
        let host = url.host_str().unwrap_or_default();
        return Err(Error::Request(format!(
            "plain HTTP would show keys and passwords to the network; use https, or set {PLAIN_HOSTS}={host} if you \
             trust all of the way there"
        )));
    }
    let names = Vec::from_iter(url.path().split('/').filter(|name| !name.is_empty()).map(str::to_owned));
    if names.len() <= 2 && names.iter().all(|name| is_name(name)) { Ok((url, names)) } else { Err(unfit()) }
}

/// `trusted` has hosts, between commas.
fn keeps_secrets(url: &Url, trusted: &str) -> bool {
    let is_it = |host: &str| url.host_str().is_some_and(|own| own.eq_ignore_ascii_case(host.trim()));
    url.scheme() == "https" || is_loopback(url) || trusted.split(',').any(is_it)
}

/// For an organisation or a project.
pub fn is_name(text: &str) -> bool {
    text.is_ascii() && slug(text) == text
}

pub fn name_from(title: &str) -> String {
    slug(&title.replace(|character: char| !character.is_ascii(), " "))
}

pub fn address_of(project: &Project) -> Option<String> {
    variable("TRODDEN_TEAM").or(project.config.team.clone())
}

fn file() -> Result<PathBuf> {
    vault::user_file("logins.json")
}

pub fn all() -> Result<Vec<Login>> {
    Ok(stored::read(&file()?)?.unwrap_or_default())
}

fn keep(logins: &[Login]) -> Result<()> {
    vault::write_private(&file()?, stored::to_text(&logins).as_bytes())
}

fn find(server: &Url, organisation: Option<&str>) -> Result<Option<Login>> {
    Ok(all()?.into_iter().find(|it| it.is_for(server, organisation)))
}

pub(crate) fn key_for(server: &Url, organisation: &str) -> Result<Option<String>> {
    match variable("TRODDEN_KEY") {
        Some(key) => Ok(Some(key)),
        None => Ok(find(server, Some(organisation))?.map(|login| login.key)),
    }
}

/// The one for that server and organisation, if its key still works.
pub async fn current(server: &Url, organisation: Option<&str>) -> Result<Option<Login>> {
    let Some(login) = find(server, organisation)? else { return Ok(None) };
    Ok(login.api()?.get::<Me>("api/me").await.ok().map(|me| Login { me, ..login }))
}

/// The project's team, or else this person's only one. Gives the organisation too.
pub fn organisation_of(project: &Project) -> Result<(Api, String)> {
    match (Team::of(project)?, &all()?[..]) {
        (Some(team), _) => Ok((team.api, team.organisation)),
        (None, [only]) => Ok((only.api()?, only.me.organisation.clone())),
        _ => Team::required(project).map(|team| (team.api, team.organisation)),
    }
}

/// Revokes the keys for that server, or all, and forgets them. One that could not be revoked is given with the reason.
pub async fn sign_out(server: Option<&str>) -> Result<Vec<(Login, Option<Error>)>> {
    let server = server.map(parse_address).transpose().map_err(Error::Request)?;
    let (mut logins, mut ended) = (all()?, Vec::new());
    for login in
        Vec::from_iter(logins.extract_if(.., |it| server.as_ref().is_none_or(|server| it.is_for(server, None))))
    {
        let outcome = login.revoke().await;
        ended.push((login, outcome.err()));
    }
    keep(&logins).map(|()| ended)
}

impl Team {
    /// Absent if the project has none.
    pub fn of(project: &Project) -> Result<Option<Self>> {
        address_of(project).map(|address| Self::at(&address)).transpose()
    }

    pub fn required(project: &Project) -> Result<Self> {
        let alone = || Error::Request("this project has no team; `trodden login SERVER` gives it one".into());
        Self::of(project)?.ok_or_else(alone)
    }

    pub(crate) fn at(address: &str) -> Result<Self> {
        let (server, names) = parse_place(address)?;
        let Ok([organisation, project]) = <[String; 2]>::try_from(names) else {
            return Err(Error::Request(
                "`team` is a project's address, such as https://trodden.example.com/acme/shop".into(),
            ));
        };
        let unknown = || {
            let server = server.origin().ascii_serialization();
            Error::Request(format!(
                "you are not signed in to {organisation}; run `trodden login {server}`, or set TRODDEN_KEY"
            ))
        };
        let key = key_for(&server, &organisation)?.ok_or_else(unknown)?;
        Ok(Self { api: Api::new(&server, Some(key))?, organisation, project })
    }
}

impl Login {
    pub fn api(&self) -> Result<Api> {
        Api::new(&parse_place(&self.server)?.0, Some(self.key.clone()))
    }

    fn is_for(&self, server: &Url, organisation: Option<&str>) -> bool {
        self.server == server.origin().ascii_serialization()
            && organisation.is_none_or(|name| name == self.me.organisation)
    }

    async fn revoke(&self) -> Result<()> {
        let api = self.api()?;
        let (status, body) = api.exchange(api.request(Method::DELETE, "api/me")).await?;
        // The server's own refusal, unlike a proxy's, means that it has been revoked already.
        match status.is_success() || (status == StatusCode::UNAUTHORIZED && api.parse::<Refusal>(&body).is_ok()) {
            true => Ok(()),
            false => Err(Error::Team(format!("{} answered {status}", api.server))),
        }
    }

    /// Ties the project to the team, and says what was done. It leaves a team that it has only for the project that
    /// the address has `named`. With none named, a folder that holds no project stays as it is, unless it has a `title`.
    pub async fn settle(&self, project: &Project, named: Option<&str>, title: Option<&str>) -> Result<String> {
        let Me { name: who, organisation, role } = &self.me;
        let (greeting, own) = (format!("Signed in to {organisation} as {who} ({role})."), address_of(project));
        let place = own.as_deref().and_then(|address| parse_place(address).ok());
        let stays = place.is_some_and(|(server, names)| {
            self.is_for(&server, names.first().map(String::as_str))
                && named.is_none_or(|name| names.get(1).is_some_and(|own| own == name))
        });
        let is_project = title.is_some() || project.config_path().exists() || project.flows_folder().is_dir();
        let sequel = match (own, named) {
            _ if stays => return Ok(greeting),
            (None, None) if !is_project => return Ok(greeting),
            (Some(own), None) => {
                format!("This project stays with {own}. To move it, sign in with a project's address.")
            }
            (own, _) => match self.adopt(project, named.or(title)).await {
                Ok(address) => {
                    let former = own.map(|own| format!(" It was {own}.")).unwrap_or_default();
                    let sharing = match role {
                        Role::Viewer => "A viewer can pull, but neither push nor share runs.",
                        _ => "Its runs are shared there.",
                    };
                    format!("This project is now {address}, as trodden.yaml says.{former} {sharing}")
                }
                Err(why) if named.is_none() => format!("This project was not tied to the team: {why}"),
                Err(why) => {
                    return Err(Error::Request(format!(
                        "you are signed in to {organisation}, but this project was not tied to the team: {why}"
                    )));
                }
            },
        };
        Ok(format!("{greeting}\n{sequel}"))
    }

    /// Makes the project on the server if it is new, and names it in trodden.yaml. Gives its address.
    pub async fn adopt(&self, project: &Project, name: Option<&str>) -> Result<String> {
        if variable("TRODDEN_KEY").is_some() {
            return Err(Error::Request(
                "TRODDEN_KEY is set, and would go to that server too; set `team` by hand".into(),
            ));
        }
        if variable("TRODDEN_TEAM").is_some() {
            return Err(Error::Request("TRODDEN_TEAM names its team, whatever trodden.yaml says".into()));
        }
        let name = name_from(name.unwrap_or(&project.name()));
        let team = Team { api: self.api()?, organisation: self.me.organisation.clone(), project: name };
        if team.get::<()>("").await.is_err() {
            team.send::<()>(Method::PUT, "", &()).await?;
        }
        trodden_project::settings::change_settings(project, &[(vec!["team"], Some(team.address().into()))]).await?;
        Ok(team.address())
    }
}

impl PendingLogin {
    /// With no organisation, whoever approves it chooses one.
    pub async fn begin(server: &Url, organisation: Option<&str>) -> Result<Self> {
        let (api, fields) =
            (Api::new(server, None)?, [("client_id", CLIENT), ("scope", organisation.unwrap_or_default())]);
        let request = api.request(Method::POST, "api/sign-in/device").form(&fields);
        let code: DeviceCode = api.parse(&api.bytes(request).await?)?;
        // It is handed to the system, which would open any kind of address.
        match Url::parse(&code.verification_uri_complete).is_ok_and(|url| url.scheme().starts_with("http")) {
            true => Ok(Self {
                server: server.clone(),
                organisation: organisation.map(Into::into),
                code,
                began: Instant::now(),
            }),
            false => Err(Error::Team(format!("{} names no page to sign in at", api.server))),
        }
    }

    pub fn code(&self) -> &str {
        &self.code.user_code
    }

    /// Where it is approved.
    pub fn link(&self) -> &str {
        &self.code.verification_uri_complete
    }

    /// Polls until it is decided, and keeps the key.
    pub async fn wait(&self) -> Result<Login> {
        let (api, mut pause) = (Api::new(&self.server, None)?, self.code.interval.clamp(1, 60));
        let fields = [("grant_type", DEVICE_GRANT), ("device_code", &self.code.device_code), ("client_id", CLIENT)];
        while self.began.elapsed().as_secs() < self.code.expires_in.min(LONGEST_WAIT) {
            tokio::time::sleep(Duration::from_secs(pause)).await;
            let answer = api.exchange(api.request(Method::POST, "api/sign-in/token").form(&fields)).await;
            match answer.ok().filter(|(status, _)| !status.is_server_error()) {
                None => pause = (pause * 2).min(60),
                Some((status, body)) if status.is_success() => return self.accept(api.parse(&body)?).await,
                Some((_, body)) => match &*api.parse::<Refusal>(&body)?.error {
                    "authorization_pending" => {}
                    "slow_down" => pause += 5,
                    "access_denied" => return Err(Error::Request("the sign-in was denied".into())),
                    _ => break,
                },
            }
        }
        Err(Error::Request("the code has expired; sign in again".into()))
    }

    /// A key that is not kept is revoked.
    async fn accept(&self, Granted { access_token: key, .. }: Granted) -> Result<Login> {
        let api = Api::new(&self.server, Some(key.clone()))?;
        let kept = async { self.keep(Login { me: api.get("api/me").await?, server: api.server.clone(), key }).await };
        let kept = kept.await;
        if kept.is_err() {
            _ = api.send::<()>(Method::DELETE, "api/me", &()).await;
        }
        kept
    }

    async fn keep(&self, login: Login) -> Result<Login> {
        let organisation = &login.me.organisation;
        // A server of 0.1 lets whoever approves choose another.
        if let Some(wanted) = self.organisation.as_ref().filter(|wanted| *wanted != organisation) {
            return Err(Error::Request(format!("the sign-in was approved for {organisation}, and not for {wanted}")));
        }
        let mut logins = all()?;
        let replaced = Vec::from_iter(logins.extract_if(.., |it| it.is_for(&self.server, Some(organisation))));
        logins.push(login.clone());
        keep(&logins)?;
        for earlier in replaced {
            _ = earlier.revoke().await;
        }
        Ok(login)
    }
}

#[cfg(test)]
mod tests {
    use super::{keeps_secrets, parse_place};

    #[test]
    fn a_key_goes_in_the_clear_only_to_this_machine_or_a_host_that_is_named() {
        for fit in ["localhost:8080", "http://127.0.0.1:8080/acme/shop/", "http://[::1]", "trodden.example.com"] {
            assert!(parse_place(fit).is_ok(), "{fit}");
        }
        for plain in ["http://server:8080", "http://10.1.2.3", "http://ci.internal", "http://ci.local"] {
            assert!(parse_place(plain).is_err(), "{plain}");
            assert_eq!(keeps_secrets(&plain.parse().unwrap(), "10.1.2.3, Server"), !plain.contains("ci."), "{plain}");
        }
        for unfit in ["http://trodden.example.com", "https://x.example/a/b/c", "https://x.example/%41"] {
            assert!(parse_place(unfit).is_err(), "{unfit}");
        }
    }
}
