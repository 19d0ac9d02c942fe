//! The `request` step: a plain HTTP call that shares the acting person's cookies.

use reqwest::Method;
use reqwest::header::{CONTENT_TYPE, COOKIE, HeaderMap, HeaderName, HeaderValue, LOCATION, SET_COOKIE};
use serde_json::Value;
use trodden_browser::{Deadline, Error, Interceptor, NewCookie, Result};
use trodden_common::shorten;
use trodden_flow::Request;
use trodden_traffic::{Message, Reply};
use url::Url;

use crate::execution::Execution;
use crate::gate::Delivery;

const MOST_REDIRECTS: usize = 10;
const LARGEST_REPLY: usize = 32 << 20;

/// With `is_limited`, no redirect may lead away from the app.
pub async fn request(
    execution: &mut Execution<'_>,
    request: &Request,
    is_limited: bool,
    deadline: &Deadline,
) -> Result<()> {
    let authorization = request.message.headers.iter().filter(|(name, _)| name.eq_ignore_ascii_case("authorization"));
    execution.masker.add_credentials(
        &authorization.filter_map(|(_, value)| value.split(' ').next_back().map(str::to_owned)).collect::<Vec<_>>(),
    );

    let keys = request.message.headers.iter().filter(|(name, value)| trodden_common::is_key(name, value));
    execution.masker.add_credentials(&Vec::from_iter(keys.map(|(_, value)| value.clone())));
    let Reply { status, body: bytes, .. } = send(execution, request, is_limited, deadline).await?;
    let (body, wanted) = (String::from_utf8_lossy(&bytes), &request.expect);
    let refused = |what: String| {
        Error::Refused(format!("{what}: {}", shorten(&body.split_whitespace().collect::<Vec<_>>().join(" "))))
    };
    let has_wanted_status = wanted.status.map_or((200..300).contains(&status), |wanted| wanted == status);
    let json = serde_json::from_str::<Value>(&body).ok();
    let mut unfound = None;
    // Before the checks, so that cleanup can delete what was created. An unforeseen 200 may be about an older record.
    for (name, path) in request.store.iter().filter(|_| has_wanted_status || status == 201) {
        let found = json.as_ref().and_then(|json| json.pointer(&format!("/{}", path.replace('.', "/"))));
        match found.filter(|found| !found.is_null() && *found != "") {
            Some(found) => execution.store(name, found.as_str().map_or_else(|| found.to_string(), str::to_owned)),
            None => unfound = unfound.or(Some(path)),
        }
    }
    if !has_wanted_status {
        return Err(refused(format!("the reply has status {status}")));
    }
    if let Some(text) = wanted.body.as_ref().filter(|text| !text.rule().matches(&body)) {
        return Err(refused(format!("expected a body {text}, and it is")));
    }
    if wanted.json.is_none() && wanted.schema.is_none() && request.store.is_empty() {
        return Ok(());
    }
    let json = json.ok_or_else(|| refused("the reply is not JSON".into()))?;
    let mismatch = wanted.schema.as_ref().map(|schema| crate::execution::steps::reply_schema::mismatch(schema, &json));
    if let Some(Ok(Some(why)) | Err(why)) = mismatch {
        return Err(Error::Refused(why));
    }
    if let Some(difference) = wanted.json.as_ref().and_then(|wanted| difference(wanted, Some(&json), "the reply")) {
        return Err(Error::Refused(difference));
    }
    unfound.map_or(Ok(()), |path| Err(refused(format!("the reply has nothing at {path}"))))
}

/// Follows redirects by hand, since each may set cookies that the next needs.
pub(crate) async fn send(
    execution: &Execution<'_>,
    request: &Request,
    is_limited: bool,
    deadline: &Deadline,
) -> Result<Reply> {
    let mut url = execution.app.environment.resolve(&request.url).map_err(Error::Refused)?;
    let mut method: Method = request.method.as_str().parse().expect("each is an HTTP method");
    let (mut headers, mut body) = (HeaderMap::new(), request.message.body.clone());
    if let Some(json) = &request.message.json {
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        body = Some(json.to_string());
    } else if !request.form.is_empty() {
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/x-www-form-urlencoded"));
        body = Some(url::form_urlencoded::Serializer::new(String::new()).extend_pairs(&request.form).finish());
    }
    for (name, value) in &request.message.headers {
        let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
        let (name, value) =
            header.ok_or_else(|| Error::Refused(format!("the header `{name}` has a character that no header can")))?;
        headers.insert(name, value);
    }
    for _ in 0..=MOST_REDIRECTS {
        let reply = exchange(execution, (&method, &url), &headers, body.clone().unwrap_or_default(), deadline).await?;
        let status = reply.status;
        let next = reply.header(LOCATION.as_str()).and_then(|to| url.join(to).ok());
        let Some(next) = next.filter(|_| (300..400).contains(&status) && request.expect.status != Some(status)) else {
            return Ok(reply);
        };
        if is_limited && !execution.app.is_own(next.as_str()) {
            return Err(Error::Refused(format!("it was redirected away from the app, to {}", shorten(next.as_str()))));
        }
        // The flow's headers were meant for the site that it named.
        if next.origin() != url.origin() {
            headers = headers.remove(CONTENT_TYPE).map(|kind| (CONTENT_TYPE, kind)).into_iter().collect();
        }
        if ![307, 308].contains(&status) {
            (method, body) = (Method::GET, None);
        }
        url = next;
    }
    Err(Error::Refused(format!("it was redirected more than {MOST_REDIRECTS} times")))
}

/// One request, which passes the gate as a page's would.
async fn exchange(
    execution: &Execution<'_>,
    (method, url): (&Method, &Url),
    headers: &HeaderMap,
    body: String,
    deadline: &Deadline,
) -> Result<Reply> {
    let id = trodden_common::unique();
    let message = Message {
        id: id.clone(),
        method: method.to_string(),
        url: url.to_string(),
        headers: pairs(headers),
        body: body.clone().into(),
        ..Message::default()
    };
    match execution.gate.as_ref().map_or(Delivery::Open, |gate| gate.pass(&message)) {
        Delivery::Open => {}
        Delivery::Answered(reply) => return Ok(reply),
        Delivery::Closed(why) => return Err(Error::Refused(why)),
    }
    let client =
        execution.app.http_client(url).timeout(execution.app.navigation_timeout.max(deadline.timeout())).build();
    let mut call = client.map_err(|error| Error::Service(error.to_string()))?.request(method.clone(), url.clone());
    let cookies = execution.user_context().page.cookie_header(url.as_str(), deadline).await?;
    if !cookies.is_empty() {
        call = call.header(COOKIE, cookies);
    }
    let mut response = call.headers(headers.clone()).body(body).send().await.map_err(|error| failed(url, &error))?;
    for cookie in response.headers().get_all(SET_COOKIE).iter().filter_map(|header| new_cookie(header, url)) {
        execution.user_context().context.set_cookie(&cookie).await?;
    }
    let mut reply = Reply { status: response.status().as_u16(), headers: pairs(response.headers()), body: Vec::new() };
    while let Some(chunk) =
        response.chunk().await.map_err(|error| Error::Refused(format!("the reply broke off: {error}")))?
    {
        reply.body.extend(chunk);
        if reply.body.len() > LARGEST_REPLY {
            return Err(Error::Refused("the reply is larger than the limit of 32 MiB".into()));
        }
    }
    execution.gate.iter().for_each(|gate| gate.answered(&id, reply.clone()));
    Ok(reply)
}

fn pairs(headers: &HeaderMap) -> Vec<(String, String)> {
    headers.iter().map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into())).collect()
}

/// In the browser's words, so that an app that is down is told apart in the same way.
fn failed(url: &Url, error: &reqwest::Error) -> Error {
    let reason = match error {
        _ if error.is_timeout() => "the server did not answer in time",
        _ if error.is_connect() => "net::ERR_CONNECTION_FAILED",
        _ => "net::ERR_FAILED",
    };
    Error::Navigation { url: url.to_string(), reason: reason.to_owned() }
}

fn new_cookie(header: &HeaderValue, url: &Url) -> Option<NewCookie> {
    let cookie = cookie::Cookie::parse(header.to_str().ok()?).ok()?;
    let by_age = cookie.max_age().map(|age| chrono::Utc::now().timestamp().saturating_add(age.whole_seconds()));
    Some(NewCookie {
        name: cookie.name().to_owned(),
        value: cookie.value().to_owned(),
        url: url.to_string(),
        domain: cookie
            .domain()
            .filter(|domain| {
                domain.contains('.')
                    && url.domain().is_some_and(|host| format!(".{host}").ends_with(&format!(".{domain}")))
            })
            .map(|domain| format!(".{domain}")),
        path: cookie.path().map(str::to_owned),
        secure: cookie.secure().unwrap_or_default(),
        http_only: cookie.http_only().unwrap_or_default(),
        same_site: cookie.same_site().map(|rule| rule.to_string()),
        expires: by_age.or(cookie.expires_datetime().map(|time| time.unix_timestamp())).map(|time| time.max(1)),
    })
}

/// The first way in which `actual` is not as `wanted`. Its objects may have more keys.
fn difference(wanted: &Value, actual: Option<&Value>, place: &str) -> Option<String> {
    let at =
        |key: &dyn std::fmt::Display| if place == "the reply" { key.to_string() } else { format!("{place}.{key}") };
    match (wanted, actual) {
        (_, None) => Some(format!("the reply has no {place}")),
        (Value::Object(wanted), Some(Value::Object(actual))) => {
            wanted.iter().find_map(|(key, value)| difference(value, actual.get(key), &at(key)))
        }
        (Value::Array(wanted), Some(Value::Array(actual))) if wanted.len() == actual.len() => {
            wanted.iter().enumerate().find_map(|(index, item)| difference(item, actual.get(index), &at(&index)))
        }
        (Value::Number(wanted), Some(Value::Number(actual)))
            if (wanted.is_f64() || actual.is_f64()) && wanted.as_f64() == actual.as_f64() =>
        {
            None
        }
        (wanted, Some(actual)) => {
            (wanted != actual).then(|| format!("{place} is {}, not {wanted}", shorten(&actual.to_string())))
        }
    }
}
