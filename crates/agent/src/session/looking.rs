//! Telling an agent what is on the page, in as few bytes as will do.

use std::fmt::Write;

use trodden_browser::{Deadline, Page, RequestRecord, SnapshotScope};
use trodden_common::{Error, Result};

use crate::session::view::{Shown, show_all, show_matches};
use crate::session::{AgentSession, Reply};
use crate::steps;
use crate::untrusted::untrusted;

const MOST_NEW_ERRORS: usize = 3;
const MOST_LOG_LINES: usize = 30;

/// What to look at.
#[derive(Clone, Copy, Debug)]
pub enum LookKind<'a> {
    /// The page, or the element of a ref or a selector. With a text to find, only the lines that have it.
    Snapshot {
        within: Option<&'a str>,
        find: Option<&'a str>,
        part: usize,
    },
    /// So many pixels wide at most.
    Picture(f64),
    Console {
        find: Option<&'a str>,
    },
    Network {
        find: Option<&'a str>,
    },
    Journal,
    Tabs,
}

impl AgentSession {
    pub async fn look(&mut self, snapshot: LookKind<'_>) -> Result<Reply> {
        let page = self.page()?;
        if matches!(snapshot, LookKind::Snapshot { .. } | LookKind::Picture(_)) {
            _ = page.come_to_rest(&self.live.deadline()).await;
        }
        self.note_writes();
        self.live.learn_credentials().await;
        let text = match snapshot {
            LookKind::Snapshot { within, find, part } => self.snapshot(within, find, part).await?,
            LookKind::Picture(width) => {
                let picture = self.live.picture(width).await.map_err(|error| self.refusal(error))?;
                return Ok(Reply { picture: Some(picture), ..untrusted(&self.place().await).into() });
            }
            LookKind::Console { find } => {
                let log = self.live.context().map(|context| context.log()).unwrap_or_default();
                let thrown = log.uncaught_errors.iter().map(|error| format!("uncaught: {error}"));
                self.latest(log.console.into_iter().chain(thrown), find)
            }
            LookKind::Network { find } => {
                self.latest(self.requests.iter().cloned().chain(self.latest_requests()), find)
            }
            LookKind::Journal => self.live.mask(self.journal.listing()).to_string(),
            LookKind::Tabs => {
                let open = self.live.tabs().into_iter().filter(|(_, tab)| !tab.is_closed());
                let line = |(name, tab): (_, &Page)| {
                    let mark = if tab.id() == page.id() { " (current)" } else { "" };
                    format!("{name}{mark}: {}", self.shorten(&tab.url().unwrap_or_default()))
                };
                self.latest(open.map(line), None)
            }
        };
        Ok(untrusted(&text).into())
    }

    async fn snapshot(&mut self, within: Option<&str>, find: Option<&str>, part: usize) -> Result<String> {
        let (place, target, element);
        let scope = match within.map(|within| (within, steps::ref_number(within))) {
            None => SnapshotScope::Page,
            Some((_, Some(number))) => {
                element = self
                    .view
                    .element(number)
                    .cloned()
                    .ok_or(Error::Request(format!("no snapshot has had e{number}")))?;
                SnapshotScope::Element { id: element.0, frame: element.1.as_ref() }
            }
            Some((selector, None)) => {
                target = trodden_convert::read_target(selector).map_err(Error::Request)?;
                SnapshotScope::Target(&target)
            }
        };
        let lines = self.lines(scope, within.is_some() || find.is_some()).await?;
        place = self.place().await;
        let unique = |name: &str| self.live.value(name).filter(|_| name == trodden_flow::template::UNIQUE);
        let find = find.map(|text| {
            trodden_flow::template::fill_text(text, trodden_flow::template::Context::Plain, &unique)
                .unwrap_or(text.into())
        });
        let text = match (find, within) {
            (Some(text), _) => show_matches(&lines, &text, part),
            (None, Some(_)) => show_all(&lines, part),
            (None, None) => self.view.show(place.clone(), lines, part),
        };
        Ok(format!("{place}\n{text}"))
    }

    pub(super) async fn renew_refs(&mut self) {
        if let Ok(page) = self.page() {
            _ = page.come_to_rest(&self.live.deadline()).await;
            _ = self.lines(SnapshotScope::Page, false).await;
        }
    }

    async fn lines(&mut self, scope: SnapshotScope<'_>, is_whole: bool) -> Result<Vec<Shown>> {
        let lines = self.page()?.snapshot(scope, is_whole, &self.snapshot_options, &self.live.deadline()).await;
        let lines = lines.map_err(|error| self.refusal(error))?;
        Ok(self.view.label(&lines, &|text| self.live.mask(text).to_string()))
    }

    /// What has gone wrong in the page and what is different on it, since the agent was last told.
    pub(super) async fn changes(&mut self) -> Result<String> {
        let Some(log) = self.live.context().map(|context| context.log()) else { return Ok(String::new()) };
        self.live.learn_credentials().await;
        let first_line = |text: &String| text.lines().next().unwrap_or_default().to_owned();
        let dismissed = log.unplanned_dialogs.iter().enumerate().map(|(at, dialog)| {
            (
                at,
                format!(
                    r#"dismissed: {dialog}; to accept it, put {{"dialog":"accept"}} before the step that opens it"#
                ),
            )
        });
        let errors = log.uncaught_errors.iter().map(|error| format!("uncaught: {}", first_line(error)));
        let errors = errors.chain(log.console_errors.iter().map(|error| format!("console: {}", first_line(error))));
        let failed = log
            .failed_requests
            .iter()
            .map(|it| format!("request: {} {} → {}", it.method, self.shorten(&it.url), it.outcome));
        let all = Vec::from_iter(dismissed.chain(errors.chain(failed).map(|line| (0, line))));
        let new = Vec::from_iter(all.into_iter().filter(|(at, line)| self.told.insert(format!("{at} {line}"))));
        let mut text = String::from_iter(new.iter().take(MOST_NEW_ERRORS).map(|(_, line)| self.log_line(line)));
        if new.len() > MOST_NEW_ERRORS {
            _ = writeln!(text, "{} more errors: look at the console and the network", new.len() - MOST_NEW_ERRORS);
        }
        let place = self.place().await;
        match self.lines(SnapshotScope::Page, false).await {
            Ok(lines) => Ok(format!("{text}{place}\n{}", self.view.show_changes(place.clone(), lines))),
            Err(error) if error.is_bad_input() => Ok(text + "(there is no page to show)"),
            Err(error) => Err(error),
        }
    }

    /// Who is at which address.
    async fn place(&self) -> String {
        let Some(page) = self.live.page() else { return String::new() };
        let briefly = Deadline::new(Default::default(), std::time::Duration::from_secs(1));
        let address = page.address(&briefly).await.ok().or(page.url()).unwrap_or_default();
        let title = serde_json::Value::from(trodden_common::shorten(&page.title(&briefly).await.unwrap_or_default()));
        let person = self.acting().map(|person| format!(" as {person}")).unwrap_or_default();
        let tab = self.live.tabs().into_iter().find(|(name, tab)| tab.id() == page.id() && *name != "main");
        let tab = tab.map(|(name, _)| format!(" in tab {name}")).unwrap_or_default();
        self.live.mask(format!("page {} {title}{person}{tab}", self.shorten(&address))).to_string()
    }

    /// An address of the app as its path.
    pub(crate) fn shorten(&self, address: &str) -> String {
        let own = url::Url::parse(address).ok().filter(|_| self.live.environment().is_app(address));
        trodden_common::shorten(own.as_ref().map_or(address, |url| &url[url::Position::BeforePath..]))
    }

    /// Since the last action began. Scripts, styles and pictures that came are left out.
    pub(super) fn latest_requests(&self) -> Vec<String> {
        let sent = self.live.context().map(|context| context.exchanges()).unwrap_or_default();
        sent.into_iter().filter(RequestRecord::is_telling).map(|it| it.line(self.shorten(&it.url))).collect()
    }

    fn latest(&self, lines: impl Iterator<Item = String>, find: Option<&str>) -> String {
        let find = find.unwrap_or_default().to_lowercase();
        let found =
            Vec::from_iter(lines.map(|line| self.log_line(&line)).filter(|line| line.to_lowercase().contains(&find)));
        match found.len().saturating_sub(MOST_LOG_LINES) {
            _ if found.is_empty() => "(nothing)".into(),
            0 => found.concat(),
            earlier => format!("({earlier} earlier lines; narrow them with \"find\")\n{}", found[earlier..].concat()),
        }
    }

    fn log_line(&self, line: &str) -> String {
        let masked = self.live.mask(line).replace('\n', " ");
        format!("{}\n", &masked[..masked.floor_char_boundary(240)])
    }
}
