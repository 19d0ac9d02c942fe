//! The body of a `request` step, and its headers.

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::TryStreamExt;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::multipart::{Form, Part};
use trodden_browser::{Error, Result};
use trodden_flow::{Auth, Request};

/// The paths in `files` are from the current folder.
pub async fn encode(request: &Request) -> Result<(HeaderMap, Vec<u8>)> {
    let (kind, body) = match &request.message.json {
        Some(json) => (Some("application/json".to_owned()), json.to_string().into()),
        None if !request.form.is_empty() => {
            let body = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(&request.form).finish();
            (Some("application/x-www-form-urlencoded".to_owned()), body.into())
        }
        None if request.multipart.len() + request.files.len() > 0 => multipart(request).await?,
        None => (None, request.message.body.clone().unwrap_or_default().into()),
    };
    let implied = [(CONTENT_TYPE, kind), (AUTHORIZATION, request.auth.as_ref().map(authorization))];
    let implied = implied.into_iter().filter_map(|(name, value)| Some((name.to_string(), value?)));
    Ok((header_map(implied.chain(request.message.headers.clone()))?, body))
}

/// A later one takes the place of an earlier one of its name.
pub fn header_map(pairs: impl IntoIterator<Item = (String, String)>) -> Result<HeaderMap> {
    let mut headers = HeaderMap::new();
    for (name, value) in pairs {
        let header = HeaderName::try_from(&name).ok().zip(HeaderValue::try_from(value).ok());
        let unfit = || Error::Refused(format!("the header `{name}` has a character that no header can"));
        header.map(|(name, value)| headers.insert(name, value)).ok_or_else(unfit)?;
    }
    Ok(headers)
}

pub fn authorization(Auth { username, password, bearer }: &Auth) -> String {
    let pair = [username, password].map(|it| it.as_deref().unwrap_or_default()).join(":");
    bearer.as_ref().map_or_else(|| format!("Basic {}", BASE64_STANDARD.encode(pair)), |token| format!("Bearer {token}"))
}

async fn multipart(request: &Request) -> Result<(Option<String>, Vec<u8>)> {
    let mut form =
        request.multipart.clone().into_iter().fold(Form::new(), |form, (name, value)| form.text(name, value));
    for (name, path) in &request.files {
        let unread = |error: &dyn std::fmt::Display| Error::Refused(format!("cannot read {path}: {error}"));
        let part = Part::bytes(std::fs::read(path).map_err(|error| unread(&error))?);
        let part = part.file_name(path.rsplit(['/', '\\']).next().unwrap_or_default().to_owned());
        let kind = mime_guess::from_path(path).first_or_octet_stream();
        form = form.part(name.clone(), part.mime_str(kind.as_ref()).map_err(|error| unread(&error))?);
    }
    let kind = format!("multipart/form-data; boundary={}", form.boundary());
    let chunks: Vec<_> = form.into_stream().try_collect().await.map_err(|error| Error::Service(error.to_string()))?;
    Ok((Some(kind), chunks.concat()))
}
