//! The writes that the user has vouched for in trodden.yaml.

use std::str::FromStr;

use url::Url;

use crate::Parsed;

#[derive(Clone, Debug, PartialEq)]
pub enum Allowance {
    /// A machine other than this one that is there for testing.
    Site(String),
    /// A request that may go out although it is for no record of Trodden's. `*` stands for a part of the path.
    Request { method: String, path: Vec<String>, operation: String },
}

impl FromStr for Allowance {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        let site = Url::parse(written.trim()).ok().filter(|url| url.scheme().starts_with("http") && url.path() == "/");
        match (site, &Vec::from_iter(written.split_whitespace())[..]) {
            (Some(url), [_]) => Ok(Self::Site(url.origin().ascii_serialization())),
            (_, [method, path, operation @ ..]) if path.starts_with('/') => Ok(Self::Request {
                method: method.to_uppercase(),
                path: parts_of(path).map(str::to_owned).collect(),
                operation: operation.join(" "),
            }),
            _ => Err("this must be a site such as https://api.staging.test, or a request such as POST /cart/*".into()),
        }
    }
}

impl Allowance {
    pub(crate) fn is_for_site_of(&self, sent: &Parsed) -> bool {
        matches!(self, Self::Site(site) if *site == sent.site())
    }

    pub(crate) fn is_for_request(&self, sent: &Parsed) -> bool {
        let (Self::Request { method, path, operation }, Ok(url)) = (self, Url::parse(&sent.message.url)) else {
            return false;
        };
        let parts = Vec::from_iter(parts_of(url.path()));
        *method == sent.message.method
            && (operation.is_empty() || *operation == sent.operation)
            && parts.len() == path.len()
            && path.iter().zip(parts).all(|(wanted, part)| wanted == "*" || wanted == part)
    }
}

fn parts_of(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|part| !part.is_empty())
}
