//! What each kind of step takes.

use indexmap::IndexMap;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};

use super::short::Shorthand;
use super::{List, Point, Target, Text, Time, is_default};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Goto {
    pub url: String,
    /// The HTTP status that the page must have. Without it, any below 500 will do.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(range(min = 200, max = 599))]
    pub status: Option<u16>,
}

/// Where and how the pointer meets an element.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Aim {
    /// From the top left corner of the element's padding box. The default is its middle.
    #[serde(skip_serializing_if = "is_default")]
    pub position: Option<Point>,
    /// Keys held meanwhile.
    #[serde(skip_serializing_if = "is_default")]
    pub modifiers: List<Modifier>,
    /// Go ahead even if the element is covered, disabled or moving.
    #[serde(skip_serializing_if = "is_default")]
    pub force: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Modifier {
    Alt,
    Control,
    ControlOrMeta,
    Meta,
    Shift,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Click {
    #[serde(flatten)]
    pub target: Target,
    #[serde(skip_serializing_if = "is_default")]
    pub button: Button,
    /// 2 for a double click.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(range(min = 1, max = 3))]
    pub clicks: Option<u8>,
    #[serde(flatten)]
    pub aim: Aim,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Button {
    #[default]
    Left,
    Right,
    Middle,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Hover {
    #[serde(flatten)]
    pub target: Target,
    #[serde(flatten)]
    pub aim: Aim,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Toggle {
    #[serde(flatten)]
    pub target: Target,
    #[serde(flatten)]
    pub aim: Aim,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Fill {
    #[serde(flatten)]
    pub target: Target,
    pub value: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum FillForm {
    /// Each field's label and its value.
    ByLabel(IndexMap<String, String>),
    ByTarget(Vec<Fill>),
}

impl FillForm {
    pub fn fields(&self) -> Vec<Fill> {
        let by_label =
            |(label, value): (&String, &String)| Fill { target: Target::by_label(&**label), value: value.clone() };
        match self {
            Self::ByLabel(fields) => fields.iter().map(by_label).collect(),
            Self::ByTarget(fields) => fields.clone(),
        }
    }
}

/// Without a target, the keys go to whatever has the focus.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Type {
    #[serde(flatten)]
    pub target: Target,
    pub value: String,
    /// The pause after each key.
    #[serde(default, skip_serializing_if = "is_default")]
    pub delay: Option<Time>,
}

/// Without a target, the key goes to whatever has the focus.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Press {
    #[serde(flatten)]
    pub target: Target,
    #[schemars(extend("format" = "key"))]
    pub key: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Select {
    #[serde(flatten)]
    pub target: Target,
    /// A list for a select that takes several.
    pub option: List<Choice>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Choice {
    /// The option's value or its label.
    Either(String),
    By(ChoiceBy),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ChoiceBy {
    Label(String),
    Value(String),
    Index(u32),
}

/// A target alone is brought into view. With `to` or `by` it is scrolled itself; without a target, the page is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Scroll {
    #[serde(flatten)]
    pub target: Target,
    #[serde(skip_serializing_if = "is_default")]
    pub to: Option<ScrollTo>,
    /// Turn the mouse wheel by this much.
    #[serde(skip_serializing_if = "is_default")]
    pub by: Option<Point>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum ScrollTo {
    Edge(Edge),
    Offset(Point),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Edge {
    Top,
    Bottom,
    Left,
    Right,
}

/// Drags the target `to` another element, or `by` a distance.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Drag {
    #[serde(flatten)]
    pub target: Target,
    /// Where to take hold of the target.
    #[serde(skip_serializing_if = "is_default")]
    pub position: Option<Point>,
    #[serde(skip_serializing_if = "is_default")]
    pub to: Option<Target>,
    /// Where in `to` to let go.
    #[serde(skip_serializing_if = "is_default")]
    pub to_position: Option<Point>,
    #[serde(skip_serializing_if = "is_default")]
    pub by: Option<Point>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Upload {
    #[serde(flatten)]
    pub target: Target,
    /// Paths from the flow's folder. An empty list clears the input.
    pub files: List<String>,
    /// The app gets the one file under this name, which may hold `{{unique}}`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub send_as: Option<String>,
    /// Goes at the end of that copy, for an app that refuses a file whose content it has already.
    #[serde(default, skip_serializing_if = "is_default")]
    pub append: Option<String>,
    /// The target is no file input but opens a file chooser when it is clicked.
    #[serde(default, skip_serializing_if = "is_default")]
    pub chooser: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Evaluate {
    #[serde(flatten)]
    pub target: Target,
    /// An expression, or a function. A function gets the target's element, if there is a target, and then `with`.
    #[schemars(extend("format" = "script"))]
    pub script: String,
    /// Values for the function. Placeholders go here, never in the script.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub with: IndexMap<String, String>,
    /// Keep the result under this name.
    #[serde(default, rename = "as", skip_serializing_if = "is_default")]
    #[schemars(extend("format" = "variable"))]
    pub variable: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Screenshot {
    /// Names the baseline that the picture is compared with.
    pub label: String,
    /// Picture just this element.
    #[serde(default, skip_serializing_if = "is_default")]
    pub of: Option<Target>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub full_page: bool,
    /// Elements to cover.
    #[serde(default, skip_serializing_if = "is_default")]
    pub mask: List<Target>,
    /// How much may differ from the baseline: a number of pixels, or a share such as 0.5%. The default is nothing.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tolerance: Option<Tolerance>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Tolerance {
    Pixels(u32),
    Percent(#[schemars(extend("format" = "percent"))] String),
}

impl Tolerance {
    /// From 0 to 1, if it is written as a share.
    pub fn share(&self) -> Option<f64> {
        let Self::Percent(text) = self else { return None };
        Some(text.strip_suffix('%')?.trim().parse::<f64>().ok()? / 100.0).filter(|it| (0.0..1.0).contains(it))
    }

    pub fn pixels_of(&self, all: usize) -> usize {
        match self {
            Self::Pixels(count) => *count as usize,
            Self::Percent(_) => (self.share().unwrap_or_default() * all as f64) as usize,
        }
    }
}

/// The pointer goes to the target first. Without one, `position` is in the viewport, and without that it stays.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Pointer {
    #[serde(flatten)]
    pub target: Target,
    #[serde(skip_serializing_if = "is_default")]
    pub position: Option<Point>,
    #[serde(skip_serializing_if = "is_default")]
    pub button: Button,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DropFiles {
    #[serde(flatten)]
    pub target: Target,
    /// Paths from the flow's folder.
    pub files: List<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Dialog {
    pub answer: Answer,
    /// What to type into a prompt.
    #[serde(default, skip_serializing_if = "is_default")]
    pub value: Option<String>,
    /// What the dialog must say. With it, the flow fails if no dialog opens.
    #[serde(default, skip_serializing_if = "is_default")]
    pub message: Option<Text>,
    /// Answer every later dialog so, not just the next.
    #[serde(default, skip_serializing_if = "is_default")]
    pub always: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    #[default]
    Accept,
    Dismiss,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Store {
    #[serde(flatten)]
    pub target: Target,
    #[serde(default, skip_serializing_if = "is_default")]
    pub from: StoreFrom,
    /// Take this attribute of the target.
    #[serde(default, skip_serializing_if = "is_default")]
    pub attribute: Option<String>,
    /// Keep only what this pattern's first group, or the whole pattern, matches.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(extend("format" = "regex"))]
    pub pattern: Option<String>,
    #[serde(rename = "as")]
    #[schemars(extend("format" = "variable"))]
    pub variable: String,
}

/// The target's text or value, the page's address or title, or the clipboard's text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StoreFrom {
    #[default]
    Text,
    Value,
    Url,
    Title,
    Clipboard,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Use {
    /// The other flow's path from this flow's folder.
    pub flow: String,
    /// Values for its `params`.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub with: IndexMap<String, String>,
}

/// Implements [`Shorthand`] for steps whose string form fills one field.
macro_rules! shorthand_for_field {
    ($($step:ident . $field:ident $(as $format:literal)?),+) => {$(
        impl Shorthand for $step {
            fn expand(text: String) -> Result<Self, String> {
                Ok(Self { $field: text, ..Self::default() })
            }

            fn abbreviation(&self) -> Option<String> {
                Some(self.$field.clone())
            }

            $(fn text_schema(_: &mut SchemaGenerator) -> Schema {
                schemars::json_schema!({ "type": "string", "format": $format })
            })?
        }
    )+};
}
shorthand_for_field!(Goto.url, Type.value, Press.key as "key", Evaluate.script as "script", Screenshot.label, Use.flow);

/// Implements [`Shorthand`] for steps whose string form is their target.
macro_rules! shorthand_for_target {
    ($($step:ident by $key:ident),+) => {$(
        impl Shorthand for $step {
            fn expand(text: String) -> Result<Self, String> {
                Ok(Self { target: Target { $key: Some(text.into()), ..Target::default() }, ..Self::default() })
            }

            fn abbreviation(&self) -> Option<String> {
                Some(self.target.$key.as_ref()?.as_plain()?.to_owned())
            }
        }
    )+};
}
shorthand_for_target!(Click by text, Hover by text, Scroll by text, Pointer by text, Toggle by label);

impl Shorthand for Dialog {
    fn expand(answer: String) -> Result<Self, String> {
        let answer = serde_json::from_value(answer.into()).map_err(|error| error.to_string())?;
        Ok(Self { answer, ..Self::default() })
    }

    fn abbreviation(&self) -> Option<String> {
        Some(if self.answer == Answer::Accept { "accept" } else { "dismiss" }.to_owned())
    }

    fn text_schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<Answer>()
    }
}

impl Click {
    /// A finger has no other button, no second click and no keys.
    pub fn can_be_a_tap(&self) -> bool {
        self.button == Button::Left && self.clicks.unwrap_or(1) == 1 && self.aim.modifiers.is_empty()
    }
}
