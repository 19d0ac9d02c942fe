//! How a step names an element.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::short::Shorthand;
use super::{Text, is_default};

/// Which element a step means, by Playwright's matching rules. It must match exactly one, unless it is counted.
///
/// The element is found by one of `role`, `label`, `placeholder`, `alt`, `title`, `test_id`, `column`, `css`,
/// `xpath` and `text`; the other keys narrow that down.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Target {
    /// The ARIA role, such as button, link, textbox or row.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(extend("format" = "role"))]
    pub role: Option<String>,
    /// The accessible name. Goes with `role`.
    #[serde(skip_serializing_if = "is_default")]
    pub name: Option<Text>,
    /// The text of the field's label.
    #[serde(skip_serializing_if = "is_default")]
    pub label: Option<Text>,
    #[serde(skip_serializing_if = "is_default")]
    pub placeholder: Option<Text>,
    /// An image's alternative text.
    #[serde(skip_serializing_if = "is_default")]
    pub alt: Option<Text>,
    /// The title attribute.
    #[serde(skip_serializing_if = "is_default")]
    pub title: Option<Text>,
    /// The whole test id attribute.
    #[serde(skip_serializing_if = "is_default")]
    pub test_id: Option<Text>,
    /// A table's data cells under the header with this text.
    #[serde(skip_serializing_if = "is_default")]
    pub column: Option<Text>,
    /// A CSS selector. It reaches into open shadow roots.
    #[serde(skip_serializing_if = "is_default")]
    pub css: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub xpath: Option<String>,
    /// Alone, the smallest element that shows this text. Beside another way of finding it, text that it holds.
    #[serde(skip_serializing_if = "is_default")]
    pub text: Option<Text>,
    /// Match whole texts, and their case.
    #[serde(skip_serializing_if = "is_default")]
    pub exact: bool,
    /// A heading's level. Goes with `role`.
    #[serde(skip_serializing_if = "is_default")]
    pub level: Option<u8>,
    /// ARIA states. Goes with `role`.
    #[serde(skip_serializing_if = "is_default")]
    pub state: AriaState,
    /// Text that the element holds: a part, in any case, whatever `exact` says.
    #[serde(skip_serializing_if = "is_default")]
    pub has_text: Option<Text>,
    #[serde(skip_serializing_if = "is_default")]
    pub has_not_text: Option<Text>,
    /// Something inside the element.
    #[serde(skip_serializing_if = "is_default")]
    pub has: Option<Box<Target>>,
    #[serde(skip_serializing_if = "is_default")]
    pub has_not: Option<Box<Target>>,
    /// Leave out matches that are not visible.
    #[serde(skip_serializing_if = "is_default")]
    pub only_visible: bool,
    /// Search inside the matches of this target.
    #[serde(rename = "in", skip_serializing_if = "is_default")]
    pub within: Option<Box<Target>>,
    /// Keep only elements that this target, searched from the top, matches too.
    #[serde(skip_serializing_if = "is_default")]
    pub and: Option<Box<Target>>,
    /// Add the elements that this target matches, searched from the top.
    #[serde(skip_serializing_if = "is_default")]
    pub or: Option<Box<Target>>,
    /// Which of the matches to take, after all else: 0 is the first, -1 the last.
    #[serde(skip_serializing_if = "is_default")]
    pub nth: Option<i32>,
    /// The iframe whose document is searched.
    #[serde(skip_serializing_if = "is_default")]
    pub frame: Option<Box<Target>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AriaState {
    #[serde(skip_serializing_if = "is_default")]
    pub checked: Option<bool>,
    #[serde(skip_serializing_if = "is_default")]
    pub disabled: Option<bool>,
    #[serde(skip_serializing_if = "is_default")]
    pub expanded: Option<bool>,
    #[serde(skip_serializing_if = "is_default")]
    pub pressed: Option<bool>,
    #[serde(skip_serializing_if = "is_default")]
    pub selected: Option<bool>,
    /// Also match elements that assistive technology does not see.
    #[serde(skip_serializing_if = "is_default")]
    pub include_hidden: bool,
}

impl Target {
    pub fn by_text(text: impl Into<Text>) -> Self {
        Self { text: Some(text.into()), ..Self::default() }
    }

    pub fn by_label(label: impl Into<Text>) -> Self {
        Self { label: Some(label.into()), ..Self::default() }
    }

    pub fn by_role(role: &str, name: Option<&str>) -> Self {
        Self { role: Some(role.to_owned()), name: name.map(Text::from), ..Self::default() }
    }

    pub fn by_css(css: impl Into<String>) -> Self {
        Self { css: Some(css.into()), ..Self::default() }
    }

    /// True where a step that may go without a target names none.
    pub fn is_empty(&self) -> bool {
        is_default(self)
    }

    /// The keys given that each find elements by themselves. `text` counts only when it is alone.
    pub fn finders(&self) -> Vec<&'static str> {
        let given = [
            ("role", self.role.is_some()),
            ("label", self.label.is_some()),
            ("placeholder", self.placeholder.is_some()),
            ("alt", self.alt.is_some()),
            ("title", self.title.is_some()),
            ("test_id", self.test_id.is_some()),
            ("column", self.column.is_some()),
            ("css", self.css.is_some()),
            ("xpath", self.xpath.is_some()),
        ];
        let finders: Vec<_> = given.into_iter().filter(|(_, given)| *given).map(|(key, _)| key).collect();
        if finders.is_empty() && self.text.is_some() { vec!["text"] } else { finders }
    }

    /// The iframe that is searched, which may be named here or on a target that this one is `in`.
    pub fn enclosing_frame(&self) -> Option<&Target> {
        self.frame.as_deref().or_else(|| self.within.as_ref()?.enclosing_frame())
    }

    /// In the frame that `other` is in, unless it names one itself.
    pub fn in_frame_of(self, other: &Self) -> Self {
        if self.enclosing_frame().is_some() {
            self
        } else {
            Self { frame: other.enclosing_frame().cloned().map(Box::new), ..self }
        }
    }

    pub(crate) fn plain_text(&self) -> Option<String> {
        Some(self.text.as_ref()?.as_plain()?.to_owned())
    }
}

impl Shorthand for Target {
    fn expand(text: String) -> Result<Self, String> {
        Ok(Self::by_text(text))
    }

    fn abbreviation(&self) -> Option<String> {
        self.plain_text()
    }
}

/// The concrete roles of WAI-ARIA 1.2, and `mark` and `image` from 1.3.
pub const ROLES: &str = "alert alertdialog application article banner blockquote button caption cell checkbox code \
    columnheader combobox complementary contentinfo definition deletion dialog directory document emphasis feed figure \
    form generic grid gridcell group heading image img insertion link list listbox listitem log main mark marquee math \
    menu menubar menuitem menuitemcheckbox menuitemradio meter navigation none note option paragraph presentation \
    progressbar radio radiogroup region row rowgroup rowheader scrollbar search searchbox separator slider spinbutton \
    status strong subscript superscript switch tab table tablist tabpanel term textbox time timer toolbar tooltip tree \
    treegrid treeitem";
