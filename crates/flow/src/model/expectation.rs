//! An expectation and a wait as a file writes them: one flat map.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::expect::*;
use super::short::{self, Short};
use super::{Direction, List, RequestCheck, SocketCheck, Target, Text, TextRule, TextTest, Time, is_default};

/// A target with at most one check (the default is `visible`), or one of `url`, `title`, `script`, `download`,
/// `clipboard`, `request`, `socket_sent`, `socket_received` and `page_errors`. `accessible` and `aria` need no target.
/// `title` is the page's when it stands alone.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct Expectation {
    #[serde(flatten)]
    target: Target,
    #[serde(skip_serializing_if = "is_default")]
    visible: Option<bool>,
    /// It is in the document, visible or not.
    #[serde(skip_serializing_if = "is_default")]
    attached: Option<bool>,
    #[serde(skip_serializing_if = "is_default")]
    checked: Option<bool>,
    #[serde(skip_serializing_if = "is_default")]
    enabled: Option<bool>,
    #[serde(skip_serializing_if = "is_default")]
    editable: Option<bool>,
    #[serde(skip_serializing_if = "is_default")]
    focused: Option<bool>,
    /// It has no text, or as a field no value.
    #[serde(skip_serializing_if = "is_default")]
    empty: Option<bool>,
    #[serde(skip_serializing_if = "is_default")]
    in_viewport: Option<bool>,
    /// Its whole text. Runs of white space count as one space.
    #[serde(skip_serializing_if = "is_default")]
    equals: Option<String>,
    /// A part of its text.
    #[serde(skip_serializing_if = "is_default")]
    contains: Option<String>,
    /// A JavaScript regular expression that its text matches.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(extend("format" = "regex"))]
    pattern: Option<String>,
    /// For `equals`, `contains` and `pattern`.
    #[serde(skip_serializing_if = "is_default")]
    ignore_case: bool,
    /// More flags for `pattern`: any of m, s and u.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(extend("format" = "regex-flags"))]
    flags: String,
    /// Its text as it is drawn, in which every space and line break counts.
    #[serde(skip_serializing_if = "is_default")]
    inner_text: Option<Text>,
    /// The texts of all the target's matches, in order.
    #[serde(skip_serializing_if = "is_default")]
    texts: Option<Vec<Text>>,
    /// The texts of all the target's matches go this way, as numbers, dates or words. At least two must differ.
    #[serde(skip_serializing_if = "is_default")]
    sorted: Option<SortOrder>,
    #[serde(skip_serializing_if = "is_default")]
    value: Option<Text>,
    /// The values chosen in a select that takes several.
    #[serde(skip_serializing_if = "is_default")]
    values: Option<Vec<Text>>,
    #[serde(skip_serializing_if = "is_default")]
    count: Option<Count>,
    #[serde(skip_serializing_if = "is_default")]
    attribute: Option<NamedValue>,
    /// A computed CSS property.
    #[serde(skip_serializing_if = "is_default")]
    style: Option<NamedValue>,
    /// Classes that it has, separated by spaces.
    #[serde(skip_serializing_if = "is_default")]
    class: Option<String>,
    /// The page's address. A plain one is the whole address, and may be a path of the app.
    #[serde(skip_serializing_if = "is_default")]
    url: Option<Text>,
    /// A JavaScript expression that is truthy, or a function that returns so when given `with`.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(extend("format" = "script"))]
    script: Option<String>,
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    with: IndexMap<String, String>,
    #[serde(skip_serializing_if = "is_default")]
    download: Option<DownloadCheck>,
    /// The clipboard's text.
    #[serde(skip_serializing_if = "is_default")]
    clipboard: Option<Text>,
    #[serde(with = "short", skip_serializing_if = "is_default")]
    #[schemars(with = "Short<RequestCheck>")]
    request: Option<RequestCheck>,
    #[serde(with = "short", skip_serializing_if = "is_default")]
    #[schemars(with = "Short<SocketCheck>")]
    socket_sent: Option<SocketCheck>,
    #[serde(with = "short", skip_serializing_if = "is_default")]
    #[schemars(with = "Short<SocketCheck>")]
    socket_received: Option<SocketCheck>,
    /// An ARIA snapshot, as Playwright writes it. The page may have more than it lists.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(extend("format" = "aria"))]
    aria: Option<String>,
    /// axe-core finds no violation.
    #[serde(skip_serializing_if = "is_default")]
    accessible: Option<bool>,
    /// For `accessible`: only the rules with any of these, such as wcag2aa.
    #[serde(skip_serializing_if = "is_default")]
    tags: List<String>,
    /// `false`: no page has thrown an uncaught error so far.
    #[serde(skip_serializing_if = "is_default")]
    page_errors: Option<bool>,
    /// For `page_errors`: an error does not count if its first line contains one of these. For `accessible`: a rule's
    /// id, which a CSS selector for the elements that may break it can follow.
    #[serde(skip_serializing_if = "is_default")]
    except: List<String>,
    /// Expect the opposite.
    #[serde(skip_serializing_if = "is_default")]
    not: bool,
}

impl Expectation {
    fn states(&mut self) -> [(ElementState, &mut Option<bool>); 8] {
        [
            (ElementState::Visible, &mut self.visible),
            (ElementState::Attached, &mut self.attached),
            (ElementState::Checked, &mut self.checked),
            (ElementState::Enabled, &mut self.enabled),
            (ElementState::Editable, &mut self.editable),
            (ElementState::Focused, &mut self.focused),
            (ElementState::Empty, &mut self.empty),
            (ElementState::InViewport, &mut self.in_viewport),
        ]
    }

    /// Each check that is written, and whether it is written as `false`.
    fn element_checks(&mut self) -> Vec<(ElementCheck, bool)> {
        let states = self.states().map(|(state, wanted)| wanted.map(|wanted| (ElementCheck::Is(state), !wanted)));
        let text =
            |test| ElementCheck::Text(TextRule { test, ignore_case: self.ignore_case, flags: self.flags.clone() });
        let others = [
            self.equals.clone().map(TextTest::Equals).map(text),
            self.contains.clone().map(TextTest::Contains).map(text),
            self.pattern.clone().map(TextTest::Pattern).map(text),
            self.inner_text.take().map(ElementCheck::InnerText),
            self.texts.take().map(ElementCheck::Texts),
            self.sorted.map(ElementCheck::Sorted),
            self.value.take().map(ElementCheck::Value),
            self.values.take().map(ElementCheck::Values),
            self.count.map(ElementCheck::Count),
            self.attribute.take().map(ElementCheck::Attribute),
            self.style.take().map(ElementCheck::Style),
            self.class.take().map(ElementCheck::Class),
        ];
        states.into_iter().flatten().chain(others.into_iter().flatten().map(|check| (check, false))).collect()
    }
}

impl TryFrom<Expectation> for Expect {
    type Error = String;

    fn try_from(mut written: Expectation) -> Result<Self, String> {
        let checks = written.element_checks();
        if (written.ignore_case || !written.flags.is_empty()) && !matches!(checks[..], [(ElementCheck::Text(_), _), ..])
        {
            return Err("`ignore_case` and `flags` go beside `equals`, `contains` or `pattern`".into());
        }
        if !written.with.is_empty() && written.script.is_none() {
            return Err("`with` goes beside `script`".into());
        }
        if !written.except.is_empty() && written.page_errors.is_none() && written.accessible.is_none() {
            return Err("`except` goes beside `page_errors` or `accessible`".into());
        }
        if !written.tags.is_empty() && written.accessible.is_none() {
            return Err("`tags` goes beside `accessible`".into());
        }
        if written.except.iter().any(|text| text.trim().is_empty()) {
            return Err("an empty text in `except` would let any error pass".into());
        }
        let target = written.target;
        let accessibility = AccessibilityCheck { tags: written.tags.0, except: written.except.to_vec() };
        let has_taken_target = written.accessible.is_some() || written.aria.is_some();
        let mut conditions: Vec<_> = [
            written.accessible.map(|wanted| (Condition::Accessible(target.clone(), accessibility), !wanted)),
            written.aria.map(|snapshot| (Condition::Aria(target.clone(), snapshot), false)),
            written.socket_sent.map(|check| (Condition::Socket(Direction::Sent, check), false)),
            written.socket_received.map(|check| (Condition::Socket(Direction::Received, check), false)),
            written.url.map(|url| (Condition::Url(url), false)),
            written.script.map(|script| (Condition::Script { script, with: written.with }, false)),
            written.download.map(|download| (Condition::Download(download), false)),
            written.clipboard.map(|text| (Condition::Clipboard(text), false)),
            written.request.map(|request| (Condition::Request(request), false)),
            written.page_errors.map(|wanted| (Condition::PageErrors { except: written.except.0 }, !wanted)),
        ]
        .into_iter()
        .flatten()
        .collect();
        match page_title(&target) {
            _ if has_taken_target && checks.is_empty() => {}
            Some(title) if checks.is_empty() => conditions.push((Condition::Title(title.clone()), false)),
            _ if checks.is_empty() && !target.is_empty() => conditions.push((Self::visible(target).condition, false)),
            _ => conditions
                .extend(checks.into_iter().map(|(check, off)| (Condition::Element(target.clone(), check), off))),
        }
        match <[_; 1]>::try_from(conditions) {
            Ok([(condition, off)]) => Ok(Self { condition, negated: off != written.not }),
            Err(none) if none.is_empty() => {
                Err("nothing is expected here; give a target, `url`, `title` or `script`".into())
            }
            Err(_) => Err("several things are expected here; give each a step of its own".into()),
        }
    }
}

fn page_title(target: &Target) -> Option<&Text> {
    target.title.as_ref().filter(|_| *target == Target { title: target.title.clone(), ..Target::default() })
}

impl From<Expect> for Expectation {
    fn from(Expect { condition, negated }: Expect) -> Self {
        let mut written = Self { not: negated, ..Self::default() };
        match condition {
            Condition::Url(url) => written.url = Some(url),
            Condition::Title(title) => written.target.title = Some(title),
            Condition::Script { script, with } => (written.script, written.with) = (Some(script), with),
            Condition::Download(download) => written.download = Some(download),
            Condition::Clipboard(text) => written.clipboard = Some(text),
            Condition::Request(request) => written.request = Some(request),
            Condition::Socket(Direction::Sent, check) => written.socket_sent = Some(check),
            Condition::Socket(Direction::Received, check) => written.socket_received = Some(check),
            Condition::Aria(target, snapshot) => (written.target, written.aria) = (target, Some(snapshot)),
            Condition::Accessible(target, AccessibilityCheck { tags, except }) => {
                (written.target, written.tags, written.except) = (target, List(tags), List(except));
                (written.accessible, written.not) = (Some(!negated), false);
            }
            Condition::PageErrors { except } => {
                (written.page_errors, written.except, written.not) = (Some(!negated), List(except), false)
            }
            Condition::Element(target, check) => {
                match check {
                    ElementCheck::Is(ElementState::Visible) if !negated && page_title(&target).is_none() => {}
                    ElementCheck::Is(state) => {
                        written.not = false;
                        for (_, field) in written.states().into_iter().filter(|(each, _)| *each == state) {
                            *field = Some(!negated);
                        }
                    }
                    ElementCheck::Text(rule) => {
                        (written.ignore_case, written.flags) = (rule.ignore_case, rule.flags);
                        match rule.test {
                            TextTest::Equals(text) => written.equals = Some(text),
                            TextTest::Contains(text) => written.contains = Some(text),
                            TextTest::Pattern(text) => written.pattern = Some(text),
                        }
                    }
                    ElementCheck::InnerText(text) => written.inner_text = Some(text),
                    ElementCheck::Texts(texts) => written.texts = Some(texts),
                    ElementCheck::Sorted(order) => written.sorted = Some(order),
                    ElementCheck::Value(value) => written.value = Some(value),
                    ElementCheck::Values(values) => written.values = Some(values),
                    ElementCheck::Count(count) => written.count = Some(count),
                    ElementCheck::Attribute(attribute) => written.attribute = Some(attribute),
                    ElementCheck::Style(style) => written.style = Some(style),
                    ElementCheck::Class(class) => written.class = Some(class),
                }
                written.target = target;
            }
        }
        written
    }
}

/// Anything that can be expected, or one of `time` and `load`.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct Waiting {
    #[serde(flatten)]
    until: Expectation,
    /// A fixed pause.
    #[serde(skip_serializing_if = "is_default")]
    time: Option<Time>,
    #[serde(skip_serializing_if = "is_default")]
    load: Option<LoadState>,
}

impl TryFrom<Waiting> for Wait {
    type Error = String;

    fn try_from(written: Waiting) -> Result<Self, String> {
        match (written.time, written.load, is_default(&written.until)) {
            (None, None, _) => written.until.try_into().map(Self::Until),
            (Some(time), None, true) => Ok(Self::Time(time)),
            (None, Some(load), true) => Ok(Self::Load(load)),
            _ => Err("several things are awaited here; give each a step of its own".into()),
        }
    }
}

impl From<Wait> for Waiting {
    fn from(wait: Wait) -> Self {
        match wait {
            Wait::Until(expect) => Self { until: expect.into(), ..Self::default() },
            Wait::Time(time) => Self { time: Some(time), ..Self::default() },
            Wait::Load(load) => Self { load: Some(load), ..Self::default() },
        }
    }
}
