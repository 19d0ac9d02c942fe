//! `expect` on a value: one read from the page, or one that an event gave.

use trodden_flow::*;

use super::call::Argument;
use super::locator::inside;
use super::matchers::Assertion;
use super::readings::{Quantity, Reading, TextKind};
use super::support::SupportLookup;
use super::{Call, Handle};
use crate::import::playwright::Interpreter;
use crate::import::playwright::language::Value;
use crate::import::problem::{Problem, Result};

/// A matcher with its argument.
pub(super) enum Comparison {
    Equal(Value),
    Contains(Value),
    Matches(Value),
    Truthy(bool),
    Length(u32),
    /// With JavaScript's operator.
    Order(&'static str, f64),
}

impl Comparison {
    pub(super) fn read(call: &mut Call) -> Result<Self> {
        Ok(match call.name.as_str() {
            "toBe" | "toEqual" | "toStrictEqual" => Self::Equal(call.next()?),
            "toBeNull" => Self::Equal(Value::Null),
            "toContain" => Self::Contains(call.next()?),
            "toMatch" => Self::Matches(call.next()?),
            "toBeTruthy" => Self::Truthy(true),
            "toBeFalsy" => Self::Truthy(false),
            "toHaveLength" => Self::Length(call.next()?),
            "toBeGreaterThan" => Self::Order(">", call.next()?),
            "toBeGreaterThanOrEqual" => Self::Order(">=", call.next()?),
            "toBeLessThan" => Self::Order("<", call.next()?),
            "toBeLessThanOrEqual" => Self::Order("<=", call.next()?),
            _ => return Err(call.unsupported()),
        })
    }

    pub(super) fn text(&self) -> Option<Text> {
        match self {
            Self::Equal(Value::Handle(Handle::Matching(text))) => Some(text.clone()),
            Self::Equal(value) => String::read(value).map(Text::Plain),
            Self::Matches(regex @ Value::Regex { .. }) => Text::read(regex),
            Self::Contains(value) | Self::Matches(value) => {
                String::read(value).map(|text| TextTest::Contains(text).into())
            }
            _ => None,
        }
    }

    fn count(&self) -> Option<Count> {
        let between = |min, max| Some(Count::Between { min, max });
        match self {
            Self::Equal(Value::Handle(Handle::Between(min, max))) => between(Some(*min), Some(*max)),
            Self::Equal(value) => u32::read(value).map(Count::Exactly),
            Self::Truthy(true) => between(Some(1), None),
            Self::Truthy(false) => Some(Count::Exactly(0)),
            Self::Order(operator, bound) => match (*operator, u32::read(&Value::Number(*bound))?) {
                (">", bound) => between(Some(bound.checked_add(1)?), None),
                (">=", bound) => between(Some(bound), None),
                ("<", bound) => between(None, Some(bound.checked_sub(1)?)),
                (_, bound) => between(None, Some(bound)),
            },
            _ => None,
        }
    }
}

impl Interpreter<'_> {
    pub(super) fn expect_value(&mut self, assertion: &Assertion, call: &mut Call) -> Result<()> {
        if let Value::Handle(Handle::Finding(finding)) = &assertion.subject {
            return self.expect_finding(finding, assertion, call);
        }
        let (comparison, negated) = (Comparison::read(call)?, assertion.negated);
        let Value::Handle(subject) = &assertion.subject else { return Err(call.unsupported()) };
        let any_error = Condition::PageErrors { except: Vec::new() };
        let condition = match (subject, &comparison) {
            (Handle::Reading(reading), _) => return self.expect_reading(reading, &comparison, assertion, call),
            (Handle::DownloadName(index), _) if self.is_last_download(*index) => comparison
                .text()
                .map(|name| (Condition::Download(DownloadCheck { name: Some(name), content: None }), false)),
            (Handle::PageErrors, Comparison::Length(0)) => Some((any_error, true)).filter(|_| !negated),
            (Handle::PageErrors, Comparison::Equal(Value::List(none))) if none.is_empty() => Some((any_error, true)),
            (Handle::PageErrorCount, _) if comparison.count() == Some(Count::Exactly(0)) && !negated => {
                Some((any_error, true))
            }
            (Handle::ResponseIsOk(index), Comparison::Truthy(true) | Comparison::Equal(Value::Bool(true)))
                if !negated && self.awaited_request(*index).is_some() =>
            {
                self.warn_of_redirects(call);
                return Ok(());
            }
            (Handle::DialogMessage(index) | Handle::ResponseStatus(index), _) if !negated => {
                return self.add_to_step(*index, &comparison).ok_or_else(|| call.unsupported());
            }
            _ => None,
        };
        let (condition, is_opposite) = condition.ok_or_else(|| call.unsupported())?;
        self.emit(None, assertion.action(condition, is_opposite), call).map(drop)
    }

    fn expect_finding(&mut self, finding: &SupportLookup, assertion: &Assertion, call: &mut Call) -> Result<()> {
        let (tab, action) = match (finding, call.name.clone().as_str(), call.next()?) {
            (SupportLookup::Holds { tab, condition, only }, "toBe", Value::Bool(wanted))
                if !assertion.negated && only.is_none_or(|only| only == wanted) =>
            {
                (tab.as_deref(), assertion.action((**condition).clone(), !wanted))
            }
            (SupportLookup::ErrorsExcept(except), "toEqual", Value::List(none)) if none.is_empty() => {
                (None, assertion.action(Condition::PageErrors { except: except.clone() }, true))
            }
            (SupportLookup::Violations(tab, condition), "toEqual", Value::List(none)) if none.is_empty() => {
                (Some(tab.as_str()), assertion.action((**condition).clone(), false))
            }
            (SupportLookup::Download(index), "toMatchObject", Value::Record(mut wanted))
                if self.is_last_download(*index) =>
            {
                let mut part = |key| {
                    wanted.shift_remove(key).map(|it| Comparison::Equal(it).text().ok_or_else(|| call.unsupported()))
                };
                let check = DownloadCheck { name: part("name").transpose()?, content: part("content").transpose()? };
                if !wanted.is_empty() {
                    return Err(call.unsupported());
                }
                (None, assertion.action(Condition::Download(check), false))
            }
            _ => return Err(call.unsupported()),
        };
        self.emit(tab, action, call).map(drop)
    }

    /// Whether a text has the placeholder of a value that is stored only by the step at `index`, or after it.
    pub(super) fn reads_later_value(&self, index: usize, written: &str) -> bool {
        let mut later = self.run.draft.steps[index..].iter().flat_map(|(step, _)| step.action.stores());
        later.any(|name| written.contains(&template::placeholder(name)))
    }

    fn is_last_download(&self, index: usize) -> bool {
        self.run.draft.steps.iter().rposition(|(step, _)| matches!(step.action, Action::Download(_))) == Some(index)
    }

    /// A dialog's message and a page's status are checked by the step that they belong to.
    fn add_to_step(&mut self, index: usize, comparison: &Comparison) -> Option<()> {
        let text = comparison.text().filter(|text| !self.reads_later_value(index, &yaml::inline(text)));
        match (self.run.action_mut(index), comparison) {
            (Action::Dialog(Dialog { message: message @ None, .. }), _) => *message = Some(text?),
            (Action::Goto(Goto { status: status @ None, .. }), Comparison::Equal(wanted)) => {
                *status = Some(u16::read(wanted)?)
            }
            // A flow checks that by itself.
            (Action::Goto(_), Comparison::Order("<", 500.0)) => {}
            (Action::WaitFor(_), Comparison::Equal(wanted)) => {
                self.awaited_request(index).filter(|check| check.status.is_none())?.status = Some(u16::read(wanted)?);
            }
            _ => return None,
        }
        Some(())
    }

    fn expect_reading(
        &mut self,
        reading: &Reading,
        comparison: &Comparison,
        assertion: &Assertion,
        call: &mut Call,
    ) -> Result<()> {
        let negated = assertion.negated;
        let is_fresh = self.run.readings.is_fresh(reading, &self.run.draft);
        let asked = if is_fresh { self.ask_again(reading, comparison, negated, call) } else { None };
        let refusal = match asked.map(|(condition, is_opposite)| Expect { condition, negated: negated != is_opposite })
        {
            // Waiting for an absence would pass on an error message that fades.
            Some(expect) if expect.is_absence() && !assertion.is_polled => {
                Problem::unsupported("a check for absence that does not wait", call.span)
                    .help("write it as `await expect(locator).toBeHidden()` or `.toHaveCount(0)`")
            }
            Some(expect) => {
                if !assertion.is_polled {
                    self.warn(call.problem("Playwright checks this once, but the flow waits for it to hold"));
                }
                let action = assertion.action(expect.condition, expect.negated != negated);
                let index = self.emit(Some(&reading.tab), action, call)?;
                self.run.readings.mark_checked(reading, index);
                return Ok(());
            }
            None if is_fresh => call.unsupported(),
            None => Problem::unsupported("this check of a value that was read before other steps", call.span),
        };
        let condition = compare_stored(reading, comparison).filter(|_| !assertion.is_polled).ok_or(refusal)?;
        self.run.readings.keep_verbatim(reading, &mut self.run.draft);
        let index = self.emit(None, assertion.action(condition, false), call)?;
        self.run.readings.mark_checked(reading, index);
        Ok(())
    }

    /// The comparison as a condition on the page, and whether it means the opposite.
    fn ask_again(
        &mut self,
        reading: &Reading,
        comparison: &Comparison,
        negated: bool,
        call: &Call,
    ) -> Option<(Condition, bool)> {
        let check = match (&reading.quantity, comparison) {
            (Quantity::Url, _) => return Some((self.address_is(comparison.text()?, call), false)),
            (Quantity::Title, _) => return Some((Condition::Title(comparison.text()?), false)),
            (Quantity::Clipboard, _) => return Some((Condition::Clipboard(comparison.text()?), false)),
            (Quantity::Script(step), _) => return self.script_comparison(*step, comparison, negated),
            (
                Quantity::State { state, is_opposite },
                Comparison::Equal(Value::Bool(wanted)) | Comparison::Truthy(wanted),
            ) => {
                return Some((
                    Condition::Element(reading.target.clone(), ElementCheck::Is(*state)),
                    is_opposite == wanted,
                ));
            }
            (Quantity::Text(kind), _) => text_check(*kind, comparison.text()?, reading.is_trimmed),
            (Quantity::Value, _) => ElementCheck::Value(comparison.text()?),
            (Quantity::Attribute(name), _) => {
                ElementCheck::Attribute(NamedValue { name: name.clone(), value: Some(comparison.text()?) })
            }
            (Quantity::Count, _) => ElementCheck::Count(comparison.count()?),
            (Quantity::Texts(kind), Comparison::Contains(text)) => {
                let text = listed_text(*kind, String::read(text)?);
                let exactly = Target { exact: text.as_plain().is_some(), text: Some(text), ..Target::by_css(":scope") };
                let count = if negated { Count::Exactly(0) } else { Count::Between { min: Some(1), max: None } };
                return Some((
                    Condition::Element(inside(reading.target.clone(), exactly), ElementCheck::Count(count)),
                    negated,
                ));
            }
            (Quantity::Texts(_), Comparison::Length(count)) => ElementCheck::Count(Count::Exactly(*count)),
            (Quantity::Texts(kind), Comparison::Equal(texts @ Value::List(_))) => ElementCheck::Texts(
                Vec::<String>::read(texts)?.into_iter().map(|text| listed_text(*kind, text)).collect(),
            ),
            _ => return None,
        };
        Some((Condition::Element(reading.target.clone(), check), false))
    }

    fn script_comparison(&mut self, step: usize, comparison: &Comparison, negated: bool) -> Option<(Condition, bool)> {
        let Action::Evaluate(Evaluate { target, script, with, .. }) = self.run.action_mut(step).clone() else {
            return None;
        };
        let test = match comparison {
            _ if !target.is_empty() => return None,
            Comparison::Truthy(wanted) => return Some((Condition::Script { script, with }, !wanted)),
            // The result might be a promise, which differs from everything.
            _ if negated || script.starts_with("async") => return None,
            Comparison::Equal(Value::List(_) | Value::Record(_)) => return None,
            Comparison::Equal(value) => format!("=== {}", value.json()?),
            Comparison::Order(operator, bound) => format!("{operator} {bound}"),
            _ => return None,
        };
        let script = match (script.contains("=>") || script.starts_with("function"), with.is_empty()) {
            (false, _) => format!("({script}) {test}"),
            (true, true) => format!("({script})() {test}"),
            (true, false) => format!("(values) => ({script})(values) {test}"),
        };
        Some((Condition::Script { script, with }, false))
    }
}

/// Playwright compares a text that has been read with all its white space, and so does a flow's pattern.
fn text_check(kind: TextKind, wanted: Text, is_trimmed: bool) -> ElementCheck {
    let (rule, around) = (wanted.rule(), if is_trimmed { r"\s*" } else { "" });
    let exact = match &rule.test {
        _ if kind == TextKind::Folded => return ElementCheck::Text(rule),
        TextTest::Equals(whole) if is_trimmed || kind == TextKind::Content => {
            TextTest::Pattern(format!("^{around}{}{around}$", as_pattern(whole))).into()
        }
        TextTest::Contains(part) if kind == TextKind::Content && part.contains(char::is_whitespace) => {
            TextTest::Pattern(as_pattern(part)).into()
        }
        TextTest::Pattern(pattern) if is_trimmed => {
            let start = pattern.strip_prefix('^').map_or(pattern.clone(), |rest| format!("^{around}{rest}"));
            let whole = start
                .strip_suffix('$')
                .filter(|rest| !rest.ends_with('\\'))
                .map_or(start.clone(), |rest| format!("{rest}{around}$"));
            Text::Rule(TextRule { test: TextTest::Pattern(whole), ..rule }.into())
        }
        _ => wanted,
    };
    if kind == TextKind::Drawn { ElementCheck::InnerText(exact) } else { ElementCheck::Text(exact.rule()) }
}

/// The markup has white space that is not drawn, so a drawn text on one line can only be compared without.
fn listed_text(kind: TextKind, whole: String) -> Text {
    match kind {
        TextKind::Content => TextTest::Pattern(format!("^{}$", as_pattern(&whole))).into(),
        _ if whole.contains(['\n', '\t']) || whole.contains("  ") => {
            TextTest::Pattern(format!(r"^\s*{}\s*$", as_pattern(&whole))).into()
        }
        _ => Text::Plain(whole),
    }
}

fn as_pattern(written: &str) -> String {
    let escape = |piece| match piece {
        template::Piece::Literal(text) => crate::export::escape_pattern(text).replace('\n', r"\n").replace('\t', r"\t"),
        template::Piece::Variable(name) => template::placeholder(name),
    };
    template::pieces(written).into_iter().map(escape).collect()
}

/// Compares the stored text, for a value that the page may no longer show.
fn compare_stored(reading: &Reading, comparison: &Comparison) -> Option<Condition> {
    let (test, wanted) = match comparison.text()? {
        Text::Plain(wanted) => (" === wanted", wanted),
        Text::Rule(rule) => match rule.test {
            TextTest::Contains(wanted) => (".includes(wanted)", wanted),
            _ => return None,
        },
    };
    let with = [("actual".into(), template::placeholder(reading.variable.as_ref()?)), ("wanted".into(), wanted)];
    Some(Condition::Script {
        script: format!("({{ actual, wanted }}) => actual{}{test}", if reading.is_trimmed { ".trim()" } else { "" }),
        with: with.into(),
    })
}
