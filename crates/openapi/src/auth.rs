//! What an operation's security schemes ask of a request. Each credential is a secret whose name starts with `TEST_`.

use indexmap::IndexMap;
use serde_json::Value;
use trodden_flow::{Method, Request, template};

use crate::document::Api;
use crate::operation::Operation;

/// One scheme's part in a request.
#[derive(Default)]
pub(super) struct Credential {
    pub header: Option<(String, String)>,
    pub query: Option<(String, String)>,
    /// Fetches a token. Its address may be relative to the API's.
    pub sign_in: Option<Request>,
    secrets: Vec<String>,
}

impl Api {
    /// Those of the first way in whose secrets are all set.
    pub(super) fn credentials(
        &self,
        operation: &Operation<'_>,
        is_set: &dyn Fn(&str) -> bool,
    ) -> Result<Vec<Credential>, String> {
        let ways = operation.written["security"].as_array().or(self.root["security"].as_array());
        let mut lacks = Vec::new();
        for way in ways.into_iter().flatten().filter_map(Value::as_object) {
            let all = Vec::from_iter(way.iter().map(|(name, scopes)| self.credential(name, scopes, is_set)));
            let unset =
                Vec::from_iter(all.iter().flat_map(|it| &it.secrets).filter(|name| !is_set(name)).map(String::as_str));
            if unset.is_empty() {
                return Ok(all);
            }
            lacks.push(unset.join(" and "));
        }
        if lacks.is_empty() {
            Ok(Vec::new())
        } else {
            Err(format!("it needs {}, in the environment, .env or the vault", lacks.join(", or ")))
        }
    }

    /// The addresses at which tokens are given out.
    pub(super) fn token_addresses(&self) -> Vec<&str> {
        self.schemes()
            .as_object()
            .into_iter()
            .flatten()
            .filter_map(|(_, scheme)| Some(token_flow(self.resolve(scheme))?.1))
            .collect()
    }

    fn schemes(&self) -> &Value {
        self.root.get("securityDefinitions").unwrap_or(&self.root["components"]["securitySchemes"])
    }

    fn credential(&self, name: &str, scopes: &Value, is_set: &dyn Fn(&str) -> bool) -> Credential {
        let scheme = self.resolve(&self.schemes()[name]);
        let words = trodden_common::pattern("([a-z])([A-Z])").replace_all(name, "$1 $2");
        let own = template::environment_name(&format!("test {words}"));
        let with_header = |key: &str, value: String| Credential {
            header: Some((key.to_owned(), value)),
            secrets: vec![own.clone()],
            ..Credential::default()
        };
        let (secret, key) = (template::placeholder(&own), scheme["name"].as_str().unwrap_or_default());
        let is_basic =
            scheme["type"] == "basic" || scheme["scheme"].as_str().is_some_and(|it| it.eq_ignore_ascii_case("basic"));
        match (scheme["type"].as_str(), scheme["in"].as_str(), token_flow(scheme).filter(|_| !is_set(&own))) {
            (Some("apiKey"), Some("query"), _) => {
                Credential { query: Some((key.to_owned(), secret)), secrets: vec![own], ..Credential::default() }
            }
            (Some("apiKey"), Some("cookie"), _) => with_header("Cookie", format!("{}={secret}", template::escape(key))),
            (Some("apiKey"), ..) => with_header(key, secret),
            _ if is_basic => with_header("Authorization", format!("Basic {secret}")),
            (_, _, Some((grant, address))) => {
                let fields =
                    if grant == "password" { ["username", "password"] } else { ["client_id", "client_secret"] };
                let secrets = fields.map(|field| template::environment_name(&format!("test {field}")));
                let mut form = IndexMap::from([("grant_type".to_owned(), grant.to_owned())]);
                form.extend(
                    fields.iter().zip(&secrets).map(|(field, name)| (field.to_string(), template::placeholder(name))),
                );
                let scope = Vec::from_iter(scopes.as_array().into_iter().flatten().filter_map(Value::as_str)).join(" ");
                form.extend((!scope.is_empty()).then(|| ("scope".to_owned(), template::escape(&scope))));
                let store = IndexMap::from([("token".to_owned(), "access_token".to_owned())]);
                let sign_in = Some(Request {
                    method: Method::Post,
                    url: template::escape(address),
                    form,
                    store,
                    ..Request::default()
                });
                Credential {
                    sign_in,
                    secrets: secrets.into(),
                    ..with_header("Authorization", "Bearer {{token}}".into())
                }
            }
            _ => with_header("Authorization", format!("Bearer {secret}")),
        }
    }
}

/// The grant, and the address, of an OAuth flow that needs no browser.
fn token_flow(scheme: &Value) -> Option<(&'static str, &str)> {
    [("password", "password", "password"), ("client_credentials", "clientCredentials", "application")]
        .into_iter()
        .find_map(|(grant, new, old)| {
            let flow = if scheme["flow"] == old { scheme } else { &scheme["flows"][new] };
            Some((grant, flow["tokenUrl"].as_str()?))
        })
}
