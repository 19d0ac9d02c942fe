//! Expectations and waits.

use trodden_flow::template::Context;
use trodden_flow::*;

use super::code::{Js, Statement};
use super::values::{Spaces, keyword, milliseconds};
use super::writer::Writer;

/// A matcher's name and arguments, without its options.
type Matcher = (&'static str, Vec<Js>);

impl Writer<'_> {
    pub fn wait(&mut self, wait: &Wait) -> Statement {
        match wait {
            // The current tab may have closed itself.
            Wait::Time(time) if self.part.is_some() || self.has_tabs() => {
                self.support("pause").call([milliseconds(time.0)]).wait()
            }
            Wait::Time(time) => self.page().method("waitForTimeout", [milliseconds(time.0)]).wait(),
            Wait::Load(state) => self.page().method("waitForLoadState", [keyword(state), self.timed([])]).wait(),
            Wait::Until(expect) => self.own_wait(expect).map_or_else(|| self.expectation(expect, true), Js::wait),
        }
    }

    /// The waits that Playwright has a method for.
    fn own_wait(&mut self, Expect { condition, negated }: &Expect) -> Option<Js> {
        let (target, state) = match (condition, negated) {
            (Condition::Element(target, ElementCheck::Is(ElementState::Visible)), _) => {
                (target, negated.then_some("hidden"))
            }
            (Condition::Element(target, ElementCheck::Is(ElementState::Attached)), _) => {
                (target, Some(if *negated { "detached" } else { "attached" }))
            }
            (Condition::Url(url), false) => {
                let address = match url.rule().test {
                    // `waitForURL` would read these as wildcards.
                    TextTest::Equals(whole) if whole.contains(['*', '{', '}', '\\']) || url.rule().ignore_case => {
                        return None;
                    }
                    TextTest::Equals(whole) => self.plain(&whole),
                    _ => self.regex(&url.rule(), Spaces::Verbatim),
                };
                return Some(self.page().method("waitForURL", [address, self.timed([])]));
            }
            _ => return None,
        };
        Some(self.locator(target).method("waitFor", [self.timed([("state", state.map(Js::string))])]))
    }

    pub fn expectation(&mut self, Expect { condition, negated }: &Expect, is_wait: bool) -> Statement {
        let (expect, timeout) = match is_wait {
            true => (self.support("waitUntil"), self.support_timeout()),
            false => (self.playwright("expect"), self.timeout()),
        };
        let retried = |subject: Js, negated, (name, arguments): Matcher, ignore_case| {
            let options = Js::options([("ignoreCase", Js::flag(ignore_case)), timeout.clone()]);
            matched(expect.clone().call([subject]), negated, (name, [arguments, vec![options]].concat())).wait()
        };
        let polled = |reading: Js, negated, matcher| {
            let options = Js::options([timeout.clone()]);
            matched(expect.clone().method("poll", [reading.deferred(), options]), negated, matcher).wait()
        };
        let (negated, is) = (*negated, |wanted: bool| ("toBe", vec![Js::word(wanted)]));
        match condition {
            Condition::Element(target, ElementCheck::Count(Count::Between { min, max })) => {
                let matcher = match (min.map(Js::word), max.map(Js::word)) {
                    (Some(min), Some(max)) => ("toEqual", vec![self.support("between").call([min, max])]),
                    (None, Some(max)) => ("toBeLessThanOrEqual", vec![max]),
                    (min, None) => ("toBeGreaterThanOrEqual", vec![min.unwrap_or(Js::word(0))]),
                };
                polled(self.locator(target).method("count", []), negated, matcher)
            }
            Condition::Element(target, ElementCheck::InnerText(text)) => {
                polled(self.locator(target).method("innerText", []), negated, self.string_matcher(text))
            }
            Condition::Element(target, ElementCheck::Sorted(order)) => {
                let arguments = [self.locator(target), keyword(order)];
                polled(self.support("isSorted").call(arguments), false, is(!negated))
            }
            Condition::Element(target, ElementCheck::Is(ElementState::Visible)) if negated => {
                retried(self.locator(target), false, ("toBeHidden", Vec::new()), false)
            }
            Condition::Element(target, ElementCheck::Is(ElementState::Enabled)) if negated => {
                retried(self.locator(target), false, ("toBeDisabled", Vec::new()), false)
            }
            Condition::Element(target, check) => {
                let ignore_case = matches!(check, ElementCheck::Text(rule) if needs_ignore_case(rule));
                retried(self.locator(target), negated, self.element_matcher(check), ignore_case)
            }
            Condition::Url(url) => {
                let (address, ignore_case) = match (url, url.rule().test) {
                    (Text::Plain(whole), _) => (self.text(whole, Context::Url), false),
                    (Text::Rule(rule), TextTest::Equals(whole)) => (self.plain(&whole), rule.ignore_case),
                    (Text::Rule(rule), _) => (self.regex(rule, Spaces::Verbatim), false),
                };
                retried(self.page(), negated, ("toHaveURL", vec![address]), ignore_case)
            }
            Condition::Title(title) => retried(
                self.page(),
                negated,
                ("toHaveTitle", vec![self.whole_or_regex(title, Spaces::Squeezed)]),
                false,
            ),
            Condition::Script { script, with } => {
                let arguments = [self.page(), Js::script(script), Js::options([("values", self.texts(with))])];
                polled(self.support("scriptHolds").call(arguments), false, is(!negated))
            }
            Condition::Download(check) => {
                let (subject, matcher) = self.download_matcher(check);
                Statement::Do(matched(expect.clone().call([subject]), negated, matcher))
            }
            Condition::Clipboard(text) => polled(self.clipboard_text(), negated, self.string_matcher(text)),
            Condition::Socket(direction, SocketCheck { url, body, json, .. }) => {
                let direction = Js::string(if *direction == Direction::Sent { "sent" } else { "received" });
                let wanted =
                    [("url", url.as_ref().map(|it| self.address(it)))].into_iter().chain(self.content(body, json));
                polled(self.watcher().method("hasMessage", [direction, Js::options(wanted)]), false, is(!negated))
            }
            Condition::Accessible(target, AccessibilityCheck { tags, except }) => {
                let mut list = |texts: &[String]| {
                    (!texts.is_empty()).then(|| Js::Array(texts.iter().map(|it| self.plain(it)).collect()))
                };
                let options = Js::options([("tags", list(tags)), ("except", list(except))]);
                let found = self.support("violations").call([self.locator_or_page(target), options]);
                polled(found, negated, ("toEqual", vec![Js::Array(Vec::new())]))
            }
            Condition::Aria(target, snapshot) => {
                let root = if target.is_empty() { Target::by_css("body") } else { target.clone() };
                let written = self.constant(snapshot).map_or_else(|| self.plain(snapshot), |it| Js::script(&it));
                retried(self.locator(&root), negated, ("toMatchAriaSnapshot", vec![written]), false)
            }
            Condition::Request(RequestCheck { requests, status, headers, form, body, json, .. }) => {
                let details = [
                    ("status", status.map(Js::word)),
                    ("headers", self.wanted_texts(headers)),
                    ("form", self.wanted_texts(form)),
                ];
                let wanted =
                    Js::options(self.requests(requests).into_iter().chain(details).chain(self.content(body, json)));
                let method = if negated { "wasRequested" } else { "wasAnswered" };
                polled(self.watcher().method(method, [wanted]), false, is(!negated))
            }
            Condition::PageErrors { except } => {
                let except =
                    (!except.is_empty()).then(|| Js::Array(except.iter().map(|text| self.plain(text)).collect()));
                polled(
                    self.watcher().method("pageErrors", [Js::options([("except", except)])]),
                    !negated,
                    ("toEqual", vec![Js::Array(Vec::new())]),
                )
            }
        }
    }

    pub fn string_matcher(&mut self, text: &Text) -> Matcher {
        match text.rule() {
            TextRule { test: TextTest::Equals(whole), ignore_case: false, .. } => ("toBe", vec![self.plain(&whole)]),
            TextRule { test: TextTest::Contains(part), ignore_case: false, .. } => {
                ("toContain", vec![self.plain(&part)])
            }
            rule => ("toMatch", vec![self.regex(&rule, Spaces::Verbatim)]),
        }
    }

    fn element_matcher(&mut self, check: &ElementCheck) -> Matcher {
        let mut each = |texts: &[Text], spaces| {
            vec![Js::Array(texts.iter().map(|text| self.whole_or_regex(text, spaces)).collect())]
        };
        match check {
            ElementCheck::Is(state) => (state_matcher(*state), Vec::new()),
            ElementCheck::Texts(texts) => ("toHaveText", each(texts, Spaces::Squeezed)),
            ElementCheck::Sorted(_) | ElementCheck::InnerText(_) => {
                unreachable!("Playwright has no matcher for it, so it is polled")
            }
            ElementCheck::Values(values) => ("toHaveValues", each(values, Spaces::Verbatim)),
            ElementCheck::Text(rule) => match &rule.test {
                TextTest::Equals(whole) => ("toHaveText", vec![self.plain(whole)]),
                TextTest::Contains(part) => ("toContainText", vec![self.plain(part)]),
                TextTest::Pattern(_) => ("toHaveText", vec![self.regex(rule, Spaces::Verbatim)]),
            },
            ElementCheck::Value(value) => ("toHaveValue", vec![self.whole_or_regex(value, Spaces::Verbatim)]),
            ElementCheck::Count(count) => ("toHaveCount", vec![Js::word(count)]),
            ElementCheck::Attribute(named) => ("toHaveAttribute", self.named_value(named)),
            ElementCheck::Style(named) => ("toHaveCSS", self.named_value(named)),
            ElementCheck::Class(classes) => ("toContainClass", vec![self.plain(classes)]),
        }
    }

    fn named_value(&mut self, NamedValue { name, value }: &NamedValue) -> Vec<Js> {
        let value = value.as_ref().map(|value| self.whole_or_regex(value, Spaces::Verbatim));
        [self.plain(name)].into_iter().chain(value).collect()
    }

    /// The name and the content are one check, so that negated it fails only if both match.
    fn download_matcher(&mut self, DownloadCheck { name, content }: &DownloadCheck) -> (Js, Matcher) {
        if self.download.is_none() {
            self.refuse_part("there is no `download` step before this one");
        }
        let download = Js::word(self.download.as_deref().unwrap_or_default());
        if let (Some(name), None) = (name, content) {
            return (download.method("suggestedFilename", []), self.string_matcher(name));
        }
        let wanted = Js::options([("name", name), ("content", content)].map(|(key, text)| {
            let wanted = text.as_ref().map(|text| match self.string_matcher(text) {
                ("toBe", mut whole) => whole.remove(0),
                ("toContain", part) => self.playwright("expect").method("stringContaining", part),
                (_, pattern) => self.playwright("expect").method("stringMatching", pattern),
            });
            (key, wanted)
        }));
        (self.support("readDownload").call([download]).awaited(), ("toMatchObject", vec![wanted]))
    }
}

fn matched(expectation: Js, negated: bool, (name, arguments): Matcher) -> Js {
    if negated { expectation.get("not") } else { expectation }.method(name, arguments)
}

/// A pattern has its own flag.
fn needs_ignore_case(rule: &TextRule) -> bool {
    rule.ignore_case && !matches!(rule.test, TextTest::Pattern(_))
}

fn state_matcher(state: ElementState) -> &'static str {
    match state {
        ElementState::Visible => "toBeVisible",
        ElementState::Attached => "toBeAttached",
        ElementState::Checked => "toBeChecked",
        ElementState::Enabled => "toBeEnabled",
        ElementState::Editable => "toBeEditable",
        ElementState::Focused => "toBeFocused",
        ElementState::Empty => "toBeEmpty",
        ElementState::InViewport => "toBeInViewport",
    }
}
