//! Answering and blocking the page's requests as `mock` and `block` steps say.

use parking_lot::Mutex;
use trodden_browser::{Interception, Interceptor};
use trodden_flow::{Mock, Requests};
use trodden_traffic::{Message, Reply};

#[derive(Debug, Default)]
pub struct Mocks(Mutex<Vec<Route>>);

#[derive(Debug)]
struct Route {
    requests: Requests,
    /// Absent for a block.
    reply: Option<Reply>,
    remaining: Option<u32>,
}

impl Mocks {
    pub fn clear(&self) {
        self.0.lock().clear();
    }

    pub fn block(&self, requests: &Requests) {
        self.0.lock().push(Route { requests: requests.clone(), reply: None, remaining: None });
    }

    /// `file` is the content of the mock's file, if it names one.
    pub fn mock(&self, mock: &Mock, file: Option<Vec<u8>>) {
        let message = &mock.message;
        let kind = match (&message.json, &mock.file) {
            (Some(_), _) => "application/json",
            (None, Some(file)) => mime_guess::from_path(file).first_raw().unwrap_or("application/octet-stream"),
            (None, None) => "text/plain; charset=utf-8",
        };
        let mut reply = Reply {
            status: mock.status.unwrap_or(200),
            headers: message.headers.clone().into_iter().collect(),
            body: file.unwrap_or_else(|| {
                message.json.as_ref().map(ToString::to_string).or(message.body.clone()).unwrap_or_default().into()
            }),
        };
        set_default(&mut reply, "content-type", kind);
        self.0.lock().push(Route { requests: mock.requests.clone(), reply: Some(reply), remaining: mock.times });
    }
}

impl Interceptor for Mocks {
    fn decide(&self, request: &Message) -> Interception {
        // The browser asks before it sends some requests to another site, and the mock has to agree.
        let asked_about = request.header("access-control-request-method").filter(|_| request.method == "OPTIONS");
        let mut routes = self.0.lock();
        let applies = |route: &&mut Route| {
            route.remaining != Some(0) && route.requests.matches(asked_about.unwrap_or(&request.method), &request.url)
        };
        let Some(route) = routes.iter_mut().rfind(applies) else { return Interception::Send };
        let Some(mut reply) = route.reply.clone() else { return Interception::Block };
        match asked_about {
            Some(method) => {
                reply = Reply { status: 204, ..Reply::default() };
                set_default(&mut reply, "access-control-allow-methods", method);
                set_default(
                    &mut reply,
                    "access-control-allow-headers",
                    request.header("access-control-request-headers").unwrap_or("*"),
                );
            }
            None => route.remaining = route.remaining.map(|count| count - 1),
        }
        if let Some(origin) = request.header("origin") {
            set_default(&mut reply, "access-control-allow-origin", origin);
            set_default(&mut reply, "access-control-allow-credentials", "true");
        }
        Interception::Answer(reply)
    }
}

fn set_default(reply: &mut Reply, name: &str, value: &str) {
    if !reply.headers.iter().any(|(given, _)| given.eq_ignore_ascii_case(name)) {
        reply.headers.push((name.to_owned(), value.to_owned()));
    }
}
