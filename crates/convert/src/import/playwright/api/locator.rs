//! Locators as targets.
//!
//! A target applies its keys in a fixed order: finder, filters, `and`, `or`, `nth`. A locator that applies them in
//! another order goes on in a new target, which finds `:scope` in the old one.

use trodden_flow::{AriaState, Target, Text, TextRule, TextTest};

use super::call::{Argument, Constant};
use super::{Call, Handle, selector};
use crate::import::limits;
use crate::import::playwright::language::Value;
use crate::import::problem::{Problem, Result};

#[derive(Clone)]
pub struct Locator {
    pub tab: String,
    frame: Option<Box<Target>>,
    /// Empty for a whole document.
    found: Target,
}

impl Locator {
    pub fn page(tab: &str) -> Self {
        Self { tab: tab.to_owned(), frame: None, found: Target::default() }
    }

    pub fn target(&self) -> Target {
        Target { frame: self.frame.clone(), ..self.found.clone() }
    }

    /// For the calls that take a selector, such as `page.click`. They settle for the first match.
    pub fn first_of(tab: &str, selector: &str, is_strict: bool, call: &Call) -> Result<Self> {
        let found = selector::apply(Target::default(), selector).map_err(|message| call.problem(message))?;
        let is_id = |css: &str| {
            css.strip_prefix('#').is_some_and(|id| id.chars().all(|c| c.is_alphanumeric() || "-_".contains(c)))
        };
        let is_single = is_strict || found.nth.is_some() || is_id(selector);
        Ok(Self { found: if is_single { found } else { nth(found, 0) }, ..Self::page(tab) })
    }

    /// The locator or frame that a call makes of this one. None if the call does something else.
    pub fn derive(&self, call: &mut Call) -> Result<Option<Value>> {
        let found = self.found.clone();
        let is_document = found.is_empty();
        let found = match call.name.as_str() {
            "locator" => {
                let inner = self.find(call)?;
                self.filter(inner, call)?
            }
            "frameLocator" => return Ok(Some(Handle::Frame(self.with(self.find(call)?, call)?.into()).into())),
            name if name.starts_with("getBy") => inside(found, finder(call)?),
            _ if is_document => return Ok(None),
            "contentFrame" => return Ok(Some(Handle::Frame(self.clone().into()).into())),
            "filter" => self.filter(found, call)?,
            "first" => nth(found, 0),
            "last" => nth(found, -1),
            "nth" => nth(found, call.next()?),
            "and" => {
                let found = if found.and.is_some() { anew(found) } else { open_to_filters(found) };
                Target { and: Some(self.beside(call.next()?, call)?), ..found }
            }
            "or" => Target { or: Some(self.beside(call.next()?, call)?), ..open_to_filters(found) },
            "describe" => call.next::<String>().map(|_| found)?,
            _ => return Ok(None),
        };
        Ok(Some(Handle::Locator(self.with(found, call)?.into()).into()))
    }

    fn with(&self, found: Target, call: &Call) -> Result<Self> {
        let locator = Self { found, ..self.clone() };
        if parts(&locator.target()) > limits::LOCATOR_PARTS {
            return Err(Problem::over_limit("parts in a locator", limits::LOCATOR_PARTS, call.span));
        }
        Ok(locator)
    }

    fn find(&self, call: &mut Call) -> Result<Target> {
        let Some(inner) = call.next_if::<Self>() else {
            let selector = call.next::<String>()?;
            return selector::apply(self.found.clone(), &selector).map_err(|message| call.problem(message));
        };
        let refusal =
            || Problem::unsupported("a locator with `nth`, `and` or `or` as the argument of `locator`", call.span);
        graft(*self.beside(inner, call)?, &self.found).ok_or_else(refusal)
    }

    /// Another locator as a part of this one.
    fn beside(&self, other: Self, call: &Call) -> Result<Box<Target>> {
        if other.tab != self.tab || (other.frame.is_some() && other.frame != self.frame) {
            return Err(call.problem("locators of different pages or frames cannot be joined"));
        }
        Ok(other.found.into())
    }

    fn filter(&self, mut found: Target, call: &mut Call) -> Result<Target> {
        let is_given = |text: &Text| text.as_plain() != Some("");
        if let Some(text) = call.option("hasText")?.filter(is_given) {
            found = open_to_filters(found);
            found = match &found {
                Target { text: None, exact: false, .. } => Target { text: Some(text), ..found },
                Target { has_text: None, .. } => Target { has_text: Some(text), ..found },
                _ => Target { text: Some(text), ..anew(found) },
            };
        }
        if let Some(text) = call.option("hasNotText")?.filter(is_given) {
            found = with_filter(found, |target| &mut target.has_not_text, text);
        }
        if let Some(inner) = call.option("has")? {
            found = with_filter(found, |target| &mut target.has, self.beside(inner, call)?);
        }
        if let Some(inner) = call.option("hasNot")? {
            found = with_filter(found, |target| &mut target.has_not, self.beside(inner, call)?);
        }
        match call.option("visible")? {
            Some(true) => Ok(only_visible(found)),
            Some(false) => Err(Problem::unsupported("`visible: false` as a filter", call.span)),
            None => Ok(found),
        }
    }
}

/// A method of a frame locator, given the locator of its iframe.
pub fn call_frame(iframe: &Locator, call: &mut Call) -> Result<Value> {
    let result = match call.name.as_str() {
        "owner" => Some(Handle::Locator(iframe.clone().into()).into()),
        "first" | "last" | "nth" => match iframe.derive(call)? {
            Some(Value::Handle(Handle::Locator(chosen))) => Some(Handle::Frame(chosen).into()),
            _ => None,
        },
        _ => Locator { frame: Some(iframe.target().into()), ..Locator::page(&iframe.tab) }.derive(call)?,
    };
    result.ok_or_else(|| call.unsupported())
}

/// The support module's `cellsUnder`.
pub fn cells_under(call: &mut Call) -> Result<Value> {
    let scope = match call.next()? {
        Value::Handle(Handle::Page(tab)) => Locator::page(&tab),
        Value::Handle(Handle::Frame(iframe)) => {
            Locator { frame: Some(iframe.target().into()), ..Locator::page(&iframe.tab) }
        }
        other => Locator::read(&other).ok_or_else(|| call.unsupported())?,
    };
    let column = match call.next_if::<String>() {
        Some(header) => Target { column: Some(header.into()), exact: call.flag("exact")?, ..Target::default() },
        None => {
            let test = match (call.option("equals")?, call.option("contains")?) {
                (Some(whole), None) => TextTest::Equals(whole),
                (None, Some(part)) => TextTest::Contains(part),
                _ => return Err(call.unsupported()),
            };
            let rule = TextRule { ignore_case: call.flag("ignoreCase")?, ..test.into() };
            Target { column: Some(Text::Rule(rule.into())), ..Target::default() }
        }
    };
    Ok(Handle::Locator(scope.with(inside(scope.found.clone(), column), call)?.into()).into())
}

fn finder(call: &mut Call) -> Result<Target> {
    let mut target = Target::default();
    let key = match call.name.as_str() {
        "getByRole" => return by_role(call),
        "getByTestId" => return Ok(Target { test_id: Some(call.next()?), ..target }),
        "getByText" => &mut target.text,
        "getByLabel" => &mut target.label,
        "getByPlaceholder" => &mut target.placeholder,
        "getByAltText" => &mut target.alt,
        "getByTitle" => &mut target.title,
        _ => return Err(call.unsupported()),
    };
    let is_plain = key.insert(call.next()?).as_plain().is_some();
    Ok(Target { exact: call.flag("exact")? && is_plain, ..target })
}

fn by_role(call: &mut Call) -> Result<Target> {
    let Constant(role) = call.next()?;
    let name: Option<Text> = call.option("name")?;
    Ok(Target {
        role: Some(role.to_lowercase()),
        exact: call.flag("exact")? && matches!(name, Some(Text::Plain(_))),
        name,
        level: call.option("level")?,
        state: AriaState {
            checked: call.option("checked")?,
            disabled: call.option("disabled")?,
            expanded: call.option("expanded")?,
            pressed: call.option("pressed")?,
            selected: call.option("selected")?,
            include_hidden: call.flag("includeHidden")?,
        },
        ..Target::default()
    })
}

pub fn inside(outer: Target, inner: Target) -> Target {
    Target { within: (!outer.is_empty()).then(|| outer.into()), ..inner }
}

pub fn nth(found: Target, index: i32) -> Target {
    Target { nth: Some(index), ..if found.nth.is_some() { anew(found) } else { found } }
}

pub fn only_visible(found: Target) -> Target {
    Target { only_visible: true, ..open_to_filters(found) }
}

fn anew(found: Target) -> Target {
    inside(found, Target::by_css(":scope"))
}

fn open_to_filters(found: Target) -> Target {
    if found.nth.is_some() || found.or.is_some() { anew(found) } else { found }
}

fn with_filter<T>(found: Target, key: fn(&mut Target) -> &mut Option<T>, value: T) -> Target {
    let mut found = open_to_filters(found);
    if key(&mut found).is_some() {
        found = anew(found);
    }
    *key(&mut found) = Some(value);
    found
}

/// Puts a whole chain inside `outer`. None where it would be applied to each match of `outer` apart.
fn graft(mut inner: Target, outer: &Target) -> Option<Target> {
    if outer.is_empty() {
        return Some(inner);
    }
    if inner.nth.is_some() || inner.and.is_some() || inner.or.is_some() {
        return None;
    }
    let around = inner.within.take().map_or(Some(outer.clone()), |around| graft(*around, outer))?;
    Some(inside(around, inner))
}

fn parts(target: &Target) -> usize {
    let others = [&target.within, &target.has, &target.has_not, &target.and, &target.or, &target.frame];
    1 + others.into_iter().flatten().map(|other| parts(other)).sum::<usize>()
}
