//! Short ways to write steps in code. Texts are as a flow writes them, so a page's own must be escaped first.

use std::time::Duration;

use super::*;

impl Action {
    pub fn goto(url: impl Into<String>) -> Self {
        Self::Goto(Goto { url: url.into(), status: None })
    }

    pub fn click(target: &Target) -> Self {
        Self::Click(Click { target: target.clone(), ..Click::default() })
    }

    pub fn fill(target: &Target, value: impl Into<String>) -> Self {
        Self::Fill(Fill { target: target.clone(), value: value.into() })
    }

    /// On whatever has the focus.
    pub fn press(key: &str) -> Self {
        Self::Press(Press { target: Target::default(), key: key.to_owned() })
    }

    pub fn select(target: &Target, option: Choice) -> Self {
        Self::Select(Select { target: target.clone(), option: List(vec![option]) })
    }

    pub fn store_text(target: &Target, variable: &str) -> Self {
        Self::Store(Store::text(target, variable))
    }

    pub fn wait_for(expect: Expect) -> Self {
        Self::WaitFor(Wait::Until(expect))
    }

    pub fn pause(time: Duration) -> Self {
        Self::WaitFor(Wait::Time(Time(time)))
    }

    pub fn as_person(person: impl Into<String>) -> Self {
        Self::As(As { person: person.into(), ..As::default() })
    }
}

impl Store {
    pub fn text(target: &Target, variable: &str) -> Self {
        Self { target: target.clone(), variable: variable.to_owned(), ..Self::default() }
    }
}

impl FillForm {
    /// By label if every field is found by a label of its own.
    pub fn of(fields: Vec<Fill>) -> Self {
        let by_label = |field: &Fill| {
            let label = field.target.label.as_ref()?.as_plain()?;
            (field.target == Target::by_label(label)).then(|| (label.to_owned(), field.value.clone()))
        };
        let short = fields.iter().map(by_label).collect::<Option<indexmap::IndexMap<_, _>>>();
        short.filter(|short| short.len() == fields.len()).map_or(Self::ByTarget(fields), Self::ByLabel)
    }
}

impl Step {
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(Time(timeout)), ..self }
    }
}

impl From<Expect> for Step {
    fn from(expect: Expect) -> Self {
        Action::Expect(expect).into()
    }
}

impl Target {
    pub fn first(&self) -> Self {
        self.nth(0)
    }

    pub fn nth(&self, index: usize) -> Self {
        Self { nth: Some(index.try_into().unwrap_or(i32::MAX)), ..self.clone() }
    }

    pub fn exact(&self) -> Self {
        Self { exact: true, ..self.clone() }
    }

    pub fn has_text(&self, text: impl Into<Text>) -> Self {
        Self { has_text: Some(text.into()), ..self.clone() }
    }

    pub fn has_not_text(&self, text: impl Into<Text>) -> Self {
        Self { has_not_text: Some(text.into()), ..self.clone() }
    }

    pub fn within(&self, container: &Self) -> Self {
        Self { within: Some(Box::new(container.clone())), ..self.clone() }
    }
}

impl Text {
    pub fn pattern(pattern: impl Into<String>) -> Self {
        TextTest::Pattern(pattern.into()).into()
    }
}

impl Expect {
    pub fn element(target: &Target, check: ElementCheck) -> Self {
        Self::that(Condition::Element(target.clone(), check))
    }

    pub fn state(target: &Target, state: ElementState, is_wanted: bool) -> Self {
        Self { negated: !is_wanted, ..Self::element(target, ElementCheck::Is(state)) }
    }

    pub fn count(target: &Target, count: u32) -> Self {
        Self::element(target, ElementCheck::Count(Count::Exactly(count)))
    }

    pub fn at_least(target: &Target, min: u32) -> Self {
        Self::element(target, ElementCheck::Count(Count::Between { min: Some(min), max: None }))
    }

    /// `with` are the script's arguments, by name.
    pub fn script(script: impl Into<String>, with: &[(&str, &str)]) -> Self {
        let with = with.iter().map(|(name, value)| ((*name).to_owned(), (*value).to_owned())).collect();
        Self::that(Condition::Script { script: script.into(), with })
    }

    /// That the page has sent such a request. A method that flows cannot name stands for any.
    pub fn request(method: &str, url: impl Into<Text>) -> Self {
        let requests = Requests { url: url.into(), method: Method::named(method), operation: None };
        Self::that(Condition::Request(RequestCheck { requests, ..RequestCheck::default() }))
    }

    pub fn no_page_errors(except: Vec<String>) -> Self {
        Self::that(Condition::PageErrors { except }).negate()
    }

    pub fn negate(self) -> Self {
        Self { negated: !self.negated, ..self }
    }
}
