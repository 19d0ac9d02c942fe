//! Expectations and waits. They are written as one flat map, and held as one variant for each meaning.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::expectation::{Expectation, Waiting};
use super::short::Shorthand;
use super::{Direction, RequestCheck, SocketCheck, Target, Text, TextRule, Time, is_default};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Expectation", into = "Expectation")]
pub struct Expect {
    pub condition: Condition,
    pub negated: bool,
}

#[allow(clippy::large_enum_variant)]
#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    Element(Target, ElementCheck),
    Url(Text),
    Title(Text),
    /// The expression, or what the function returns for `with`, is truthy.
    Script {
        script: String,
        with: IndexMap<String, String>,
    },
    Download(DownloadCheck),
    Clipboard(Text),
    /// Negated, no such request has been sent at all.
    Request(RequestCheck),
    Socket(Direction, SocketCheck),
    /// axe-core finds no violation in the target, or without one in the page.
    Accessible(Target, AccessibilityCheck),
    /// The target, or without one the page, has what this ARIA snapshot lists.
    Aria(Target, String),
    /// The page has thrown an error that nothing caught. Flows expect this negated.
    PageErrors {
        /// An error does not count if its first line contains one of these.
        except: Vec<String>,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct AccessibilityCheck {
    /// Only the rules with any of these. Without them, those that axe-core has on.
    pub tags: Vec<String>,
    /// Each is a rule's id, which a CSS selector for the elements that may break it can follow.
    pub except: Vec<String>,
}

/// What is asked of an element. The page's script reads this in its serialised form.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", content = "wanted", rename_all = "snake_case")]
pub enum ElementCheck {
    Is(ElementState),
    Text(TextRule),
    /// Its text as it is drawn, with all its white space.
    InnerText(Text),
    /// The texts of all the matches, in order.
    Texts(Vec<Text>),
    /// The texts of all the matches go this way.
    Sorted(SortOrder),
    Value(Text),
    /// The values chosen in a select that takes several.
    Values(Vec<Text>),
    Count(Count),
    Attribute(NamedValue),
    /// A computed CSS property.
    Style(NamedValue),
    /// Each of these classes, separated by spaces.
    Class(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ElementState {
    Visible,
    Attached,
    Checked,
    Enabled,
    Editable,
    Focused,
    Empty,
    InViewport,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SortOrder {
    Ascending,
    Descending,
}

/// A number, or bounds that include their ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Count {
    Exactly(u32),
    Between {
        #[serde(default, skip_serializing_if = "is_default")]
        min: Option<u32>,
        #[serde(default, skip_serializing_if = "is_default")]
        max: Option<u32>,
    },
}

/// Without `value`, it only has to be there.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct NamedValue {
    pub name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub value: Option<Text>,
}

/// About the file that the last `download` step got.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DownloadCheck {
    #[serde(skip_serializing_if = "is_default")]
    pub name: Option<Text>,
    #[serde(skip_serializing_if = "is_default")]
    pub content: Option<Text>,
}

#[allow(clippy::large_enum_variant)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Waiting", into = "Waiting")]
pub enum Wait {
    Until(Expect),
    Time(Time),
    Load(LoadState),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum LoadState {
    DomContentLoaded,
    Load,
    NetworkIdle,
}

impl Expect {
    pub fn that(condition: Condition) -> Self {
        Self { condition, negated: false }
    }

    pub fn visible(target: Target) -> Self {
        Self::that(Condition::Element(target, ElementCheck::Is(ElementState::Visible)))
    }

    pub fn target(&self) -> Option<&Target> {
        match &self.condition {
            Condition::Element(target, _) => Some(target),
            Condition::Accessible(target, _) | Condition::Aria(target, _) => Some(target).filter(|it| !it.is_empty()),
            _ => None,
        }
    }

    /// True if it would hold on a page that has not reacted at all yet.
    pub fn is_absence(&self) -> bool {
        use ElementCheck::*;
        match &self.condition {
            Condition::Element(_, Is(ElementState::Visible | ElementState::Attached)) => self.negated,
            Condition::Element(_, Is(ElementState::Empty) | Count(self::Count::Exactly(0))) => !self.negated,
            Condition::Element(_, Count(self::Count::Between { min: None | Some(0), .. })) => !self.negated,
            // "Disabled", said right after a click, means while the app is busy.
            Condition::Element(_, Is(_) | Count(_)) => false,
            _ => self.negated,
        }
    }
}

impl Shorthand for Expect {
    fn expand(text: String) -> Result<Self, String> {
        Ok(Self::visible(Target::by_text(text)))
    }

    fn abbreviation(&self) -> Option<String> {
        None
    }
}

impl Shorthand for Wait {
    /// A length of time is a pause; anything else is a text to appear.
    fn expand(text: String) -> Result<Self, String> {
        match text.parse() {
            Ok(time) if !text.contains(' ') => Ok(Self::Time(time)),
            _ => Expect::expand(text).map(Self::Until),
        }
    }

    fn abbreviation(&self) -> Option<String> {
        match self {
            Self::Time(time) => Some(time.to_string()),
            _ => None,
        }
    }
}
