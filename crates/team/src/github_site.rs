//! Where GitHub is, and the pull requests there.

use std::fmt;
use std::str::FromStr;

use trodden_common::Result;
use trodden_project::parse_address;
use url::Url;

use crate::variable;

/// GitHub, or a company's own.
#[derive(Clone)]
pub struct Site {
    pub web: String,
    pub api: String,
}

#[derive(Clone, Debug)]
pub struct PullRequest {
    pub(crate) site: String,
    pub(crate) repository: String,
    pub(crate) number: u64,
}

impl Site {
    /// By the variables that Actions sets. A pull request's address never decides where a token goes.
    pub fn of_this_machine() -> Self {
        let web = variable("GITHUB_SERVER_URL").unwrap_or("https://github.com".into()).trim_end_matches('/').to_owned();
        let usual = if web == "https://github.com" { "https://api.github.com".into() } else { format!("{web}/api/v3") };
        Self { web, api: variable("GITHUB_API_URL").unwrap_or(usual) }
    }
}

impl FromStr for PullRequest {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let is_name =
            |name: &str| !name.is_empty() && name.bytes().all(|it| it.is_ascii_alphanumeric() || b"-_.".contains(&it));
        let parse = |url: Url| match Vec::from_iter(url.path_segments()?)[..] {
            [owner, name, "pull", number, ..] if is_name(owner) && is_name(name) => Some(Self {
                site: url.origin().ascii_serialization().replace("://www.", "://"),
                repository: format!("{owner}/{name}"),
                number: number.parse().ok()?,
            }),
            _ => None,
        };
        parse_address(text)
            .ok()
            .and_then(parse)
            .ok_or("give an address such as https://github.com/acme/shop/pull/12".into())
    }
}

impl fmt::Display for PullRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}/pull/{}", self.site, self.repository, self.number)
    }
}
