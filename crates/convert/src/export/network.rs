//! Mocks, blocks and plain HTTP calls.

use serde_json::Value;
use trodden_flow::template::Context;
use trodden_flow::*;

use super::code::{Js, Statement};
use super::events::{checks_traffic, condition};
use super::values::{Spaces, milliseconds};
use super::writer::Writer;

impl Writer<'_> {
    /// The options that say which requests are meant. The support module reads a string's wildcards as a flow does.
    pub fn requests(&mut self, Requests { url, method, operation }: &Requests) -> [(&'static str, Option<Js>); 3] {
        [
            ("url", Some(self.address(url))),
            ("method", method.map(|method| Js::string(method.as_str()))),
            ("operation", operation.as_ref().map(|name| self.plain(name))),
        ]
    }

    pub fn address(&mut self, url: &Text) -> Js {
        match url {
            Text::Plain(glob) => self.text(glob, Context::Url),
            Text::Rule(rule) => self.regex(rule, Spaces::Verbatim),
        }
    }

    pub fn content(&mut self, body: &Option<Text>, json: &Option<Value>) -> [(&'static str, Option<Js>); 2] {
        [
            ("body", body.as_ref().map(|it| self.whole_or_regex(it, Spaces::Verbatim))),
            ("json", json.as_ref().map(|it| self.json(it))),
        ]
    }

    /// What a check of a request or a message keeps.
    pub fn store_found(&mut self, action: &Action) -> Vec<Statement> {
        let Some(Condition::Request(RequestCheck { store, .. }) | Condition::Socket(_, SocketCheck { store, .. })) =
            condition(action)
        else {
            return Vec::new();
        };
        let keep = |(name, path): (&String, &String)| {
            let value = self.watcher().method("foundValue", [self.plain(path)]).awaited();
            self.store(name, value)
        };
        store.iter().map(keep).collect()
    }

    pub fn mock_socket(&mut self, MockSocket { url, on, body, json }: &MockSocket) -> Js {
        let options = Js::options([
            ("url", Some(self.address(url))),
            ("on", on.as_ref().map(|it| self.whole_or_regex(it, Spaces::Verbatim))),
            ("body", body.as_ref().map(|it| self.plain(it))),
            ("json", json.as_ref().map(|it| self.json(it))),
        ]);
        self.watcher().method("mockSocket", [options])
    }

    pub fn mock(&mut self, mock: &Mock) -> Js {
        let answer = [
            ("status", mock.status.map(Js::word)),
            ("headers", self.texts(&mock.message.headers)),
            ("body", mock.message.body.as_ref().map(|body| self.plain(body))),
            ("json", mock.message.json.as_ref().map(|json| self.json(json))),
            ("path", mock.file.as_ref().map(|file| self.file(file))),
            ("har", mock.har.as_ref().map(|file| self.file(file))),
            ("patch", mock.patch.as_ref().map(|json| self.json(json))),
            ("delay", mock.delay.map(|time| milliseconds(time.0))),
            ("times", mock.times.map(Js::word)),
        ];
        let options = Js::options(self.requests(&mock.requests).into_iter().chain(answer));
        self.support("mockRequests").call([self.first_page(), options])
    }

    pub fn cookie(&mut self, CookieStep { name, expect, variable, value, tamper }: &CookieStep) -> Statement {
        let options = [
            ("httpOnly", expect.http_only.map(Js::word)),
            ("secure", expect.secure.map(Js::word)),
            ("crossSite", expect.cross_site.map(Js::word)),
            ("value", value.as_ref().map(|value| self.plain(value))),
            ("tamper", tamper.then(|| Js::word(true))),
        ];
        let call =
            self.support("useCookie").call([self.first_page(), self.plain(name), Js::options(options)]).awaited();
        match variable {
            Some(variable) => self.store(variable, call),
            None => Statement::Do(call),
        }
    }

    pub fn block(&mut self, requests: &Requests) -> Js {
        self.support("blockRequests").call([self.first_page(), Js::options(self.requests(requests))])
    }

    /// A check of requests counts those since the last action began, so that action starts the count.
    pub fn forget_requests(&mut self) -> Option<Statement> {
        let planned = self.planned();
        let theirs = self.plan.steps[self.index + 1..].iter().filter(|later| later.person == planned.person);
        let mut until_next = theirs.map(|later| &later.step.action).take_while(|action| !action.acts());
        let is_counted = planned.step.action.acts() && until_next.any(checks_traffic);
        is_counted.then(|| Statement::Do(self.watcher().method("forgetRequests", [])))
    }

    pub fn request(&mut self, request: &Request) -> Vec<Statement> {
        let response = || Js::word("response");
        let json = || response().method("json", []).awaited();
        let expect = self.playwright("expect");
        let check = |subject, (name, arguments)| Js::Call(expect.clone().call([subject]).get(name).into(), arguments);

        let mut statements = vec![Statement::constant("response", self.send(request).awaited())];
        statements.push(match request.expect.status {
            Some(status) => Statement::Do(check(response().method("status", []), ("toBe", vec![Js::word(status)]))),
            None => check(response(), ("toBeOK", Vec::new())).wait(),
        });
        if let Some(wanted) = &request.expect.json {
            let matcher = if wanted.is_object() || wanted.is_array() { "toMatchObject" } else { "toBe" };
            statements.push(Statement::Do(check(json(), (matcher, vec![self.json(wanted)]))));
        }
        if let Some(schema) = &request.expect.schema {
            statements
                .push(Statement::Do(self.support("expectSchema").call([json(), Js::string(&schema.to_string())])));
        }
        if let Some(wanted) = &request.expect.body {
            statements.push(Statement::Do(check(response().method("text", []).awaited(), self.string_matcher(wanted))));
        }
        for (variable, path) in &request.store {
            let value = self.support("valueAt").call([json(), self.plain(path)]);
            statements.push(self.store(variable, value));
        }
        if request.poll {
            let arguments = [Js::AsyncArrow("()".into(), statements), Js::options([self.support_timeout()])];
            return vec![self.support("untilItHolds").call(arguments).wait()];
        }
        statements
    }

    fn send(&mut self, Request { method, url, message, form, multipart, files, auth, .. }: &Request) -> Js {
        let mut headers = message.headers.clone();
        let is_typed = headers.keys().any(|name| name.eq_ignore_ascii_case("content-type"));
        let data = match (&message.body, &message.json) {
            // Under a JSON content type, Playwright would put quotes around a string that is not JSON.
            (Some(body), _) if is_typed => Some(Js::word("Buffer").method("from", [self.plain(body)])),
            (Some(body), _) => Some(self.plain(body)),
            // It sends a string as it is.
            (None, Some(Value::String(text))) => {
                headers.extend((!is_typed).then(|| ("content-type".to_owned(), "application/json".to_owned())));
                Some(Js::word("JSON").method("stringify", [self.plain(text)]))
            }
            (None, json) => json.as_ref().map(|json| self.json(json)),
        };
        let function = match method {
            Method::Get => "get",
            Method::Post => "post",
            Method::Put => "put",
            Method::Patch => "patch",
            Method::Delete => "delete",
            Method::Head => "head",
            Method::Options => "fetch",
        };
        let is_plain = multipart.is_empty() && files.is_empty() && auth.is_none() && self.browser().headers.is_empty();
        let login = |Auth { username, password, bearer }: &Auth| {
            let parts = [("username", username), ("password", password), ("bearer", bearer)];
            Js::options(parts.map(|(key, text)| (key, text.as_ref().map(|it| self.plain(it)))))
        };
        let auth = auth.as_ref().map(login);
        let options = [
            ("auth", auth),
            ("method", (function == "fetch" || !is_plain).then(|| Js::string(method.as_str()))),
            ("headers", self.texts(&headers)),
            ("data", data),
            ("form", self.texts(form)),
            ("multipart", self.texts(multipart)),
            (
                "files",
                (!files.is_empty()).then(|| Js::record(files.iter().map(|(name, path)| (name, self.file(path))))),
            ),
        ];
        if !is_plain {
            return self.support("sendRequest").call([
                self.first_page(),
                self.text(url, Context::Url),
                self.timed(options),
            ]);
        }
        self.first_page().get("request").method(function, [self.text(url, Context::Url), self.timed(options)])
    }
}
