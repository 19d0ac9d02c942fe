//! `expect` on a locator or a page.

use trodden_flow::*;

use super::call::Constant;
use super::{Call, Handle};
use crate::import::playwright::Interpreter;
use crate::import::playwright::language::Value;
use crate::import::problem::{Problem, Result};

/// `expect(subject)`, before its matcher.
#[derive(Clone)]
pub struct Assertion {
    pub(super) subject: Value,
    pub(super) negated: bool,
    /// From `expect.poll`, so that the check waits.
    pub(super) is_polled: bool,
    /// From the support module's `waitUntil`.
    pub(super) is_wait: bool,
    pub(super) is_soft: bool,
    pub(super) timeout: Option<Time>,
    pub(super) message: Option<String>,
}

impl Assertion {
    pub fn new(call: &mut Call) -> Result<Self> {
        Self::about(call.next()?, call)
    }

    fn about(subject: Value, call: &mut Call) -> Result<Self> {
        let message = call.next_if::<Constant>().or(call.option("message")?);
        let message = message.map(|message| message.0);
        Ok(Self {
            subject,
            negated: false,
            is_polled: false,
            is_wait: false,
            is_soft: call.name == "expect.soft",
            timeout: None,
            message,
        })
    }

    /// The step for a condition, or for its opposite.
    pub(super) fn action(&self, condition: Condition, is_opposite: bool) -> Action {
        let expect = Expect { condition, negated: self.negated != is_opposite };
        if self.is_wait { Action::WaitFor(Wait::Until(expect)) } else { Action::Expect(expect) }
    }

    pub fn opposite(&self) -> Self {
        Self { negated: !self.negated, ..self.clone() }
    }
}

impl Interpreter<'_> {
    pub(super) fn poll(&mut self, call: &mut Call) -> Result<Assertion> {
        let assertion = Assertion::about(self.read_repeatedly(call)?, call)?;
        call.option::<Value>("intervals")?;
        Ok(Assertion { is_polled: true, timeout: call.timeout()?, ..assertion })
    }

    pub(super) fn call_matcher(&mut self, assertion: &Assertion, call: &mut Call) -> Result<Value> {
        (call.receiver, call.outer_timeout) = (assertion.subject.kind(), assertion.timeout);
        let outer = self.run.intent.clone();
        self.run.intent = assertion.message.clone().or(outer.clone());
        let was_soft = self.run.is_soft;
        self.run.is_soft |= assertion.is_soft;
        let result = match &assertion.subject {
            Value::Handle(Handle::Locator(locator)) => {
                self.expect_of(&locator.tab, Some(locator.target()), assertion, call)
            }
            Value::Handle(Handle::Page(tab)) => self.expect_of(tab, None, assertion, call),
            Value::Handle(Handle::Reply(reply)) => self.expect_reply(reply, assertion, call).map(|()| Value::Undefined),
            _ => self.expect_value(assertion, call).map(|()| Value::Undefined),
        };
        (self.run.intent, self.run.is_soft) = (outer, was_soft);
        result
    }

    /// Of the page, if there is no target.
    fn expect_of(
        &mut self,
        tab: &str,
        target: Option<Target>,
        assertion: &Assertion,
        call: &mut Call,
    ) -> Result<Value> {
        let negated = assertion.negated;
        let (condition, is_opposite) = match (target, call.name.as_str()) {
            (target, "toHaveScreenshot") if !negated => {
                self.warn(
                    call.problem("Playwright's baseline is not carried over; the flow starts with a new picture"),
                );
                let screenshot = self.screenshot(tab, target, call)?;
                return self.defer(tab, vec![screenshot], call);
            }
            (target, "toMatchAriaSnapshot") => {
                let root = target.filter(|it| *it != Target::by_css("body")).unwrap_or_default();
                (Condition::Aria(root, unindented(&call.next::<String>()?)), false)
            }
            (Some(target), _) => {
                let (check, is_opposite) = self.element_check(negated, call)?;
                (Condition::Element(target, check), is_opposite)
            }
            (None, "toHaveTitle") => (Condition::Title(call.next()?), false),
            (None, "toHaveURL") => (self.expected_address(call)?, false),
            _ => return Err(call.unsupported()),
        };
        self.defer(tab, vec![assertion.action(condition, is_opposite)], call)
    }

    fn expected_address(&mut self, call: &mut Call) -> Result<Condition> {
        match call.next_if() {
            Some(test) => self.address_script(&test),
            None => match self.address_is(call.next()?, call) {
                Condition::Url(address) => Ok(Condition::Url(with_case(address, call.option("ignoreCase")?))),
                other => Ok(other),
            },
        }
    }

    /// The check, and whether the matcher means its opposite.
    fn element_check(&mut self, negated: bool, call: &mut Call) -> Result<(ElementCheck, bool)> {
        if let Some((state, is_opposite, option)) = state_of(&call.name) {
            let is_wanted = option.map_or(Ok(None), |key| call.option(key))?.unwrap_or(true);
            return Ok((ElementCheck::Is(state), is_opposite == is_wanted));
        }
        let named = |name: &str, value| NamedValue { name: name.to_owned(), value: Some(value) };
        let check = match call.name.as_str() {
            "toHaveText" | "toContainText" => self.text_check(negated, call)?,
            "toHaveValue" => ElementCheck::Value(call.next()?),
            "toHaveValues" => ElementCheck::Values(call.next()?),
            "toHaveCount" => ElementCheck::Count(Count::Exactly(call.next()?)),
            "toHaveId" => ElementCheck::Attribute(named("id", call.next()?)),
            "toHaveClass" => ElementCheck::Attribute(named("class", call.next()?)),
            "toContainClass" => ElementCheck::Class(call.next()?),
            "toHaveCSS" => ElementCheck::Style(named(&call.next::<String>()?, call.next()?)),
            "toHaveAttribute" => {
                let (name, value, ignore_case) = (call.next()?, call.next_if(), call.option("ignoreCase")?);
                ElementCheck::Attribute(NamedValue { name, value: value.map(|value| with_case(value, ignore_case)) })
            }
            _ => return Err(call.unsupported()),
        };
        Ok((check, false))
    }

    fn text_check(&mut self, negated: bool, call: &mut Call) -> Result<ElementCheck> {
        let (is_list, is_part) = (matches!(call.peek(), Some(Value::List(_))), call.name == "toContainText");
        let (texts, ignore_case) = (call.next::<Vec<Text>>()?, call.option("ignoreCase")?);
        let texts: Vec<_> =
            texts.into_iter().map(|text| with_case(if is_part { part(text) } else { text }, ignore_case)).collect();
        if !is_list {
            return Ok(ElementCheck::Text(texts[0].rule()));
        }
        if is_part && negated {
            return Err(Problem::unsupported("`not.toContainText` with an array", call.span));
        }
        if is_part {
            self.warn(call.problem("the flow expects exactly these elements, where Playwright allows more among them"));
        }
        Ok(ElementCheck::Texts(texts))
    }
}

/// The state, whether the matcher means its opposite, and the option that can turn it round.
fn state_of(matcher: &str) -> Option<(ElementState, bool, Option<&'static str>)> {
    Some(match matcher {
        "toBeVisible" => (ElementState::Visible, false, Some("visible")),
        "toBeHidden" => (ElementState::Visible, true, None),
        "toBeAttached" => (ElementState::Attached, false, Some("attached")),
        "toBeChecked" => (ElementState::Checked, false, Some("checked")),
        "toBeEnabled" => (ElementState::Enabled, false, Some("enabled")),
        "toBeDisabled" => (ElementState::Enabled, true, None),
        "toBeEditable" => (ElementState::Editable, false, Some("editable")),
        "toBeFocused" => (ElementState::Focused, false, None),
        "toBeEmpty" => (ElementState::Empty, false, None),
        "toBeInViewport" => (ElementState::InViewport, false, None),
        _ => return None,
    })
}

fn part(text: Text) -> Text {
    match text {
        Text::Plain(text) => TextTest::Contains(text).into(),
        rule => rule,
    }
}

/// The option overrides a regular expression's own flag.
fn with_case(text: Text, ignore_case: Option<bool>) -> Text {
    match ignore_case {
        Some(ignore_case) if ignore_case != text.rule().ignore_case => {
            Text::Rule(TextRule { ignore_case, ..text.rule() }.into())
        }
        _ => text,
    }
}

fn unindented(text: &str) -> String {
    let lines = Vec::from_iter(text.lines().filter(|line| !line.trim().is_empty()));
    let margin = lines.iter().map(|line| line.len() - line.trim_start_matches([' ', '\t']).len()).min().unwrap_or(0);
    lines.iter().flat_map(|line| [&line[margin..], "\n"]).collect()
}
