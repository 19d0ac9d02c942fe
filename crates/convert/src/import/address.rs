//! Keeps the app's address out of flows. Addresses here are already escaped and may hold placeholders.

use trodden_flow::template::{self, Piece};
use trodden_flow::{Text, TextTest};
use url::{Host, Url};

use super::problem::{Problem, Result, Span};

/// What one file has shown of the app's address.
#[derive(Default)]
pub struct Addresses {
    /// The app's origin, and where it is first named.
    app: Option<(Url, Span)>,
    has_opened_path: bool,
}

impl Addresses {
    /// The address for a `goto`. The first whole one tells the app's origin.
    pub fn open(&mut self, address: &str, span: Span) -> Result<String> {
        match split_origin(address) {
            Some((origin, _)) if !origin.username().is_empty() || origin.password().is_some() => {
                let problem = Problem::unsupported("an address with a user name or password in it", span);
                return Err(Problem { is_sensitive: true, ..problem });
            }
            // A file that has reached the app by a path names other sites by their whole address.
            Some((origin, _)) if self.app.is_none() && (!self.has_opened_path || is_loopback(&origin)) => {
                self.app = Some((origin, span));
            }
            Some(_) => {}
            None => self.has_opened_path |= !address.contains(':') && !address.starts_with("{{"),
        }
        Ok(self.localise(address))
    }

    /// The path, if the address is on the app's origin.
    pub fn localise(&self, address: &str) -> String {
        match (split_origin(address), &self.app) {
            (Some((origin, rest)), Some((app, _))) if origin == *app => match rest {
                _ if rest.starts_with("//") => format!("/.{rest}"),
                _ if rest.starts_with(['/', '{']) => rest.to_owned(),
                _ => format!("/{rest}"),
            },
            _ if address.is_empty() => "./".to_owned(),
            _ => address.to_owned(),
        }
    }

    /// An address that may hold the wildcards `*`, `**` and `{a,b}`.
    pub fn glob(&self, glob: &str) -> Text {
        let address = self.localise(glob);
        let pieces = template::pieces(&address);
        if !pieces.iter().any(|piece| matches!(piece, Piece::Literal(text) if text.contains(['*', '{']))) {
            return address.into();
        }
        let start = match &address {
            path if path.starts_with('/') => "^[^/]+//[^/]+",
            whole if whole.starts_with(['*', '{']) || whole.contains("://") => "^",
            _ => "/",
        };
        let mut in_group = false;
        let pattern = pieces.into_iter().map(|piece| match piece {
            Piece::Literal(text) => glob_to_pattern(text, &mut in_group),
            Piece::Variable(name) => template::placeholder(name),
        });
        let pattern = format!("{start}{}$", pattern.collect::<String>());
        TextTest::Pattern(pattern.strip_prefix("^.*").unwrap_or(&pattern).to_owned()).into()
    }

    /// A pattern cannot be turned into a path without matching more than it did.
    pub fn warning_for_rule(&self, rule: &Text, span: Span) -> Option<Problem> {
        let (TextTest::Equals(text) | TextTest::Contains(text) | TextTest::Pattern(text)) = rule.rule().test;
        let host = self.app.as_ref()?.0.host_str()?;
        (rule.as_plain().is_none() && text.replace('\\', "").contains(host)).then(|| {
            Problem::new(format!("this names the app's host, {host}, so it holds only there"), span)
                .help("take the host out of the flow to run it in other environments")
        })
    }

    pub fn warning(&self) -> Option<Problem> {
        let (app, span) = self.app.as_ref()?;
        let origin = app.origin().ascii_serialization();
        let message = format!("{origin} is taken for the app's address, and the flows hold only its paths");
        Some(Problem::new(message, *span).help(format!("run them against {origin}")))
    }
}

/// Resolves as a browser does, but leaves placeholders and wildcards as they are.
pub fn resolve(address: &str, base: &Url) -> String {
    if address.starts_with('*') || address.starts_with("{{") || Url::parse(address).is_ok() {
        return address.to_owned();
    }
    let (plain, rest) = address.split_at(address.find(['{', '*']).unwrap_or(address.len()));
    base.join(plain).map_or_else(|_| address.to_owned(), |whole| format!("{whole}{rest}"))
}

pub fn is_web_address(text: &str) -> bool {
    split_origin(text).is_some()
}

fn split_origin(address: &str) -> Option<(Url, &str)> {
    let host = address.find("://")? + 3;
    let end = address[host..].find(['/', '?', '#', '{']).map_or(address.len(), |length| host + length);
    let is_whole = !(address[end..].starts_with('{') && address[..end].ends_with([':', '.', '-']));
    let origin = Url::parse(&address[..end]).ok().filter(|url| is_whole && matches!(url.scheme(), "http" | "https"))?;
    Some((origin, &address[end..]))
}

/// Narrower than "on this machine": a name such as `auth.localhost` is as likely another site beside the app.
fn is_loopback(origin: &Url) -> bool {
    match origin.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

fn glob_to_pattern(glob: &str, in_group: &mut bool) -> String {
    let mut pattern = String::new();
    let mut chars = glob.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '*' if chars.next_if_eq(&'*').is_none() => pattern.push_str("[^/]*"),
            // `/**/` also stands for no folder at all.
            '*' if pattern.ends_with('/') && chars.next_if_eq(&'/').is_some() => pattern.push_str("(?:.+/)?"),
            '*' => pattern.push_str(".*"),
            '{' | '}' => {
                *in_group = c == '{';
                pattern.push_str(if *in_group { "(?:" } else { ")" });
            }
            ',' if *in_group => pattern.push('|'),
            _ => {
                let literal = if c == '\\' { chars.next().unwrap_or(c) } else { c };
                pattern.extend(r"\^$.|?*+()[]{}".contains(literal).then_some('\\'));
                pattern.push(literal);
            }
        }
    }
    pattern
}
