//! The `request` step: a plain HTTP call that shares the acting person's cookies.

use std::time::Duration;

use reqwest::Method;
use reqwest::header::{CONTENT_TYPE, COOKIE, HeaderMap, HeaderValue, LOCATION, SET_COOKIE};
use serde_json::Value;
use trodden_browser::{
    ContextOptions, Deadline, Error, Interceptor, NetworkError, NetworkErrorKind, NewCookie, Result,
};
use trodden_common::shorten;
use trodden_flow::{Auth, BrowserSettings, HttpAuth, Request};
use trodden_project::passwords;
use trodden_traffic::{Message, Reply};
use url::Url;

use super::json::{difference, text_at};
use super::request_body::{authorization, encode, header_map};
use crate::execution::Execution;
use crate::gate::Delivery;

const MOST_REDIRECTS: usize = 10;
/// Between the tries of a request that is polled.
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
const LARGEST_REPLY: usize = 32 << 20;

/// With `is_limited`, no redirect may lead away from the app.
pub async fn request(
    execution: &mut Execution<'_>,
    request: &Request,
    is_limited: bool,
    deadline: &Deadline,
) -> Result<()> {
    let written = request.message.headers.iter().filter(|(name, _)| name.eq_ignore_ascii_case("authorization"));
    let values = written.map(|(_, value)| value.clone()).chain(request.auth.as_ref().map(authorization));
    let secrets = values.filter_map(|value| value.split(' ').next_back().map(str::to_owned));
    let password =
        request.auth.as_ref().and_then(|it| it.password.clone()).filter(|it| it.len() >= passwords::SHORTEST_SOUGHT);
    execution.masker.add_credentials(&Vec::from_iter(secrets.chain(password)));
    let keys = request.message.headers.iter().filter(|(name, value)| trodden_common::is_key(name, value));
    execution.masker.add_credentials(&Vec::from_iter(keys.map(|(_, value)| value.clone())));
    let mut pause = FIRST_PAUSE;
    loop {
        let reply = send(execution, request, is_limited, deadline).await?;
        match check(execution, request, reply) {
            Err(_) if request.poll && !deadline.is_over() => {}
            Err(why) if request.poll => return Err(Error::waiting(why.to_string())),
            outcome => return outcome,
        }
        tokio::time::sleep_until(deadline.instant().min(tokio::time::Instant::now() + pause)).await;
        pause = LONGEST_PAUSE.min(2 * pause);
    }
}

fn check(execution: &mut Execution<'_>, request: &Request, Reply { status, body: bytes, .. }: Reply) -> Result<()> {
    let (body, wanted) = (String::from_utf8_lossy(&bytes), &request.expect);
    let refused = |what: String| {
        Error::Refused(format!("{what}: {}", shorten(&body.split_whitespace().collect::<Vec<_>>().join(" "))))
    };
    let has_wanted_status = wanted.status.map_or((200..300).contains(&status), |wanted| wanted == status);
    let json = serde_json::from_str::<Value>(&body).ok();
    let mut unfound = None;
    // Before the checks, so that cleanup can delete what was created. An unforeseen 200 may be about an older record.
    for (name, path) in request.store.iter().filter(|_| has_wanted_status || status == 201) {
        match json.as_ref().and_then(|json| text_at(json, path)) {
            Some(found) => execution.store(name, found),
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
    if let Some(difference) = wanted.json.as_ref().and_then(|wanted| difference(wanted, &json, "the reply")) {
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
    let (mut headers, mut body) = encode(request).await?;
    for _ in 0..=MOST_REDIRECTS {
        let reply = exchange(execution, (&method, &url), &headers, body.clone(), deadline).await?;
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
            (method, body) = (Method::GET, Vec::new());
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
    body: Vec<u8>,
    deadline: &Deadline,
) -> Result<Reply> {
    let id = trodden_common::unique();
    let message = Message {
        id: id.clone(),
        method: method.to_string(),
        url: url.to_string(),
        headers: pairs(headers),
        body: body.clone(),
        ..Message::default()
    };
    match execution.gate.as_ref().map_or(Delivery::Open, |gate| gate.pass(&message)) {
        Delivery::Open => {}
        Delivery::Answered(reply) => return Ok(reply),
        Delivery::Closed(why) => return Err(Error::Refused(why)),
    }
    let options = execution.user_context().context.options();
    let client = execution.app.http_client(url, options).map_err(Error::Service)?;
    let client = client.timeout(execution.app.navigation_timeout.max(deadline.timeout())).build();
    let mut call = client.map_err(|error| Error::Service(error.to_string()))?.request(method.clone(), url.clone());
    call = call.headers(of_settings(options, url)?);
    let cookies = execution.user_context().page.cookie_header(url.as_str(), deadline).await?;
    if !cookies.is_empty() {
        call = call.header(COOKIE, cookies);
    }
    let (client, call) = call.headers(headers.clone()).body(body).build_split();
    let (call, began) = (call.map_err(|error| failed(url, &error))?, std::time::Instant::now());
    let request_headers = pairs(call.headers());
    let mut response = client.execute(call).await.map_err(|error| failed(url, &error))?;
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
    if let Some(recorder) = &execution.trace_recorder {
        let traced = trodden_trace::Request {
            method: message.method,
            url: message.url,
            kind: "fetch".into(),
            status: Some(reply.status),
            media_type: reply.header("content-type").and_then(|it| it.split(';').next()).unwrap_or_default().into(),
            size: Some(reply.body.len() as u64),
            request_headers,
            response_headers: reply.headers.clone(),
            ..Default::default()
        };
        recorder.note_request(traced, [&message.body, &reply.body], began.elapsed());
    }
    execution.gate.iter().for_each(|gate| gate.answered(&id, reply.clone()));
    Ok(reply)
}

/// What the browser would add. The step's own headers come before these.
fn of_settings(options: &ContextOptions, url: &Url) -> Result<HeaderMap> {
    let BrowserSettings { locale, user_agent, headers, http_auth, .. } = options.settings.clone();
    let basic =
        |it: HttpAuth| authorization(&Auth { username: Some(it.username), password: Some(it.password), bearer: None });
    let own = http_auth.map(|it| ("authorization".to_owned(), basic(it))).into_iter().chain(headers);
    let open = [("accept-language", locale), ("user-agent", user_agent)];
    let open = open.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?)));
    header_map(open.chain(own.filter(|_| options.is_own(url.as_str()))))
}

fn pairs(headers: &HeaderMap) -> Vec<(String, String)> {
    headers.iter().map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into())).collect()
}

/// As a browser's failure, so that an app that is down is told apart in the same way.
fn failed(url: &Url, error: &reqwest::Error) -> Error {
    let reason = match error {
        _ if error.is_timeout() => NetworkError::no_answer(),
        _ if error.is_connect() => NetworkError::new(NetworkErrorKind::Broken, "the connection failed"),
        _ => NetworkError::new(NetworkErrorKind::Broken, "the request failed"),
    };
    Error::Navigation { url: url.to_string(), reason }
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
