//! A text to look for: plain, or by a rule.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::is_default;

/// A text, or a rule that a text must meet.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Text {
    /// In a target, a part of the text in any case (all of it with `exact`). In an expectation, all of it.
    Plain(String),
    // Boxed, since a target has room for ten, and a project has many targets.
    Rule(Box<TextRule>),
}

/// One of `equals`, `contains` and `pattern`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TextRule {
    #[serde(flatten)]
    pub test: TextTest,
    #[serde(default, skip_serializing_if = "is_default")]
    pub ignore_case: bool,
    /// More flags for `pattern`: any of m, s and u.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(extend("format" = "regex-flags"))]
    pub flags: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TextTest {
    /// The whole text.
    Equals(String),
    /// A part of the text.
    Contains(String),
    /// A JavaScript regular expression, found anywhere in the text.
    Pattern(#[schemars(extend("format" = "regex"))] String),
}

impl Text {
    /// The rule that this text stands for in an expectation.
    pub fn rule(&self) -> TextRule {
        match self {
            Self::Plain(text) => TextTest::Equals(text.clone()).into(),
            Self::Rule(rule) => (**rule).clone(),
        }
    }

    pub fn as_plain(&self) -> Option<&str> {
        match self {
            Self::Plain(text) => Some(text),
            Self::Rule(_) => None,
        }
    }
}

impl TextRule {
    /// The JavaScript flags of a pattern.
    pub fn regex_flags(&self) -> String {
        format!("{}{}", if self.ignore_case { "i" } else { "" }, self.flags)
    }

    /// As a JavaScript pattern, for [`Self::regex_flags`].
    pub fn to_pattern(&self) -> String {
        match &self.test {
            TextTest::Equals(text) => format!("^{}$", regress::escape(text)),
            TextTest::Contains(text) => regress::escape(text),
            TextTest::Pattern(pattern) => pattern.clone(),
        }
    }

    pub fn matches(&self, actual: &str) -> bool {
        let fold = |text: &str| if self.ignore_case { text.to_lowercase() } else { text.to_owned() };
        match &self.test {
            TextTest::Equals(text) => fold(actual) == fold(text),
            TextTest::Contains(text) => fold(actual).contains(&fold(text)),
            TextTest::Pattern(pattern) => regress::Regex::with_flags(pattern, self.regex_flags().as_str())
                .is_ok_and(|regex| regex.find(actual).is_some()),
        }
    }
}

/// What a JavaScript pattern picks out of a text: its first group, or else the whole match.
pub fn capture<'a>(pattern: &str, text: &'a str) -> Option<&'a str> {
    let found = regress::Regex::new(pattern).ok()?.find(text)?;
    Some(&text[found.group(1).unwrap_or_else(|| found.range())])
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Self::Plain(text.to_owned())
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        Self::Plain(text)
    }
}

impl From<TextTest> for TextRule {
    fn from(test: TextTest) -> Self {
        Self { test, ignore_case: false, flags: String::new() }
    }
}

impl From<TextTest> for Text {
    fn from(test: TextTest) -> Self {
        Self::Rule(Box::new(test.into()))
    }
}

impl Default for Text {
    fn default() -> Self {
        Self::Plain(String::new())
    }
}
