//! What is where in a picture. It is kept beside each baseline, to put a difference into words.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use trodden_flow::digest;
use trodden_page_model::{LayoutBox, Rect};

const FORMAT: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    /// Of the picture, in CSS pixels. It is 0 if nothing is known of the picture.
    pub width: u32,
    /// What each mask covers, by its target as the flow writes it.
    pub masks: IndexMap<String, Vec<Rect>>,
    pub secrets: Vec<Rect>,
    /// Covers that are there only when certain other flows are in the run.
    pub other_secrets: Vec<Rect>,
    pub pieces: Vec<LayoutBox>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    format: u32,
    /// The digest of the picture. A merge may take the one file from one side, and the other from the other.
    picture: String,
    #[serde(flatten)]
    layout: Layout,
}

impl Layout {
    /// Absent unless it is sound, and belongs to `png`.
    pub fn from_json(json: &[u8], png: &[u8]) -> Option<Self> {
        let stored: Stored = serde_json::from_slice(json).ok()?;
        (stored.format == FORMAT && stored.picture == digest(png)).then_some(stored.layout)
    }

    /// One line for each piece keeps a diff of the file readable.
    pub fn to_json(&self, png: &[u8]) -> String {
        let head = Stored { format: FORMAT, picture: digest(png), layout: Self { pieces: Vec::new(), ..self.clone() } };
        let head = serde_json::to_string(&head).expect("a layout is plain data");
        let lines: Vec<_> = self.pieces.iter().map(|it| serde_json::to_string(it).expect("so is a piece")).collect();
        format!("{}\n{}\n]}}\n", head.strip_suffix("]}").expect("the pieces come last"), lines.join(",\n"))
    }

    /// The areas in which this picture may differ from an older one.
    ///
    /// A cover is as wide as the text under it, so its width may vary. One that has come, gone, moved away or
    /// grown over the page is a difference like any other.
    pub fn ignored_against(&self, old: &Self) -> Vec<Rect> {
        let paired = |before: &[Rect], after: &[Rect]| -> Vec<Rect> {
            let pairs = before.iter().zip(after).filter(|(before, after)| is_same_cover(**before, **after));
            pairs.map(|(before, after)| before.union(*after)).collect()
        };
        let mut ignored = [&*self.other_secrets, &paired(&old.secrets, &self.secrets)].concat();
        for (target, covers) in self.masks.iter().filter(|_| old.width > 0) {
            match old.masks.get(target) {
                Some(before) => ignored.extend(paired(before, covers)),
                // The mask was added since, and the old picture still shows what it is to hide.
                None => ignored.extend(covers.iter().map(|cover| {
                    let under = old.pieces.iter().map(|piece| piece.area).filter(|it| is_same_cover(*it, *cover));
                    under.fold(*cover, Rect::union)
                })),
            }
        }
        ignored
    }
}

fn is_same_cover(a: Rect, b: Rect) -> bool {
    let is_level = (a.y - b.y).abs() <= 1 && (a.height - b.height).abs() <= 1;
    is_level && a.meets(b) && a.union(b).width <= 2 * a.width.min(b.width) + 32
}
