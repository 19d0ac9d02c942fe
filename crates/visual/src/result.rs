//! What came of a screenshot. These types are stored, and are a part of `--json`.

use serde::{Deserialize, Serialize};
use trodden_common::Masked;
use trodden_page_model::Rect;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Comparison {
    pub label: Masked,
    pub outcome: ScreenshotOutcome,
    /// Where the baseline is, or would be. Like the pictures, it is named from the project's root.
    pub baseline: String,
    /// A copy of what the picture differed from: the baseline or, if it is unsteady, an earlier capture.
    pub expected: Option<String>,
    pub difference: Option<String>,
    pub differences: Vec<Difference>,
    /// Targets that would make an unsteady screenshot steady.
    pub proposed_masks: Vec<Masked>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ScreenshotOutcome {
    Same,
    /// In verification, with no baseline yet. It becomes the first if the flow is approved.
    New,
    Missing,
    /// The baseline's file is no picture.
    Unreadable,
    Changed,
    /// It kept changing, or differed between the two runs of a verification.
    Unsteady,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Difference {
    pub kind: DifferenceKind,
    pub description: Masked,
    /// Left, top, width and height in CSS pixels.
    pub area: Rect,
}

/// In the order in which they are listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DifferenceKind {
    Text,
    Added,
    Removed,
    Colour,
    Font,
    Size,
    /// Pixels that no element's text, colour or box accounts for, as in an image.
    Look,
    Position,
    PictureSize,
}

impl ScreenshotOutcome {
    pub fn fails(self) -> bool {
        !matches!(self, Self::Same | Self::New)
    }

    pub fn describe(self, label: &str) -> String {
        let verdict = match self {
            Self::Same => "matches its baseline",
            Self::New => "is new",
            Self::Missing => "has no baseline",
            Self::Unreadable => "has a baseline that is no picture",
            Self::Changed => "differs from its baseline",
            Self::Unsteady => "is not the same every time",
        };
        format!("screenshot \"{label}\" {verdict}")
    }
}

impl Comparison {
    pub fn headline(&self) -> String {
        self.outcome.describe(&self.label)
    }

    pub fn help(&self) -> Option<&'static str> {
        Some(match self.outcome {
            ScreenshotOutcome::Same | ScreenshotOutcome::New => return None,
            ScreenshotOutcome::Missing => {
                "`trodden verify` writes a first baseline, and `trodden review` accepts this picture"
            }
            ScreenshotOutcome::Unreadable => {
                "if it is in Git LFS, fetch it; else accept this picture with `trodden review`"
            }
            ScreenshotOutcome::Changed => "if that is meant, accept it with `trodden review`",
            ScreenshotOutcome::Unsteady if self.proposed_masks.is_empty() => {
                "`mask` what changes, picture a part with `of`, or give the flow a `clock` or a `seed`"
            }
            ScreenshotOutcome::Unsteady => {
                "accept the mask with `trodden review`, or give the flow a `clock` or a `seed`"
            }
        })
    }
}
