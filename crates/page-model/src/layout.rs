//! What a screenshot shows, element by element.

use serde::{Deserialize, Serialize};

/// A box in CSS pixels, from the picture's corner.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "[i32; 4]", into = "[i32; 4]")]
pub struct Rect {
    pub x: i32,
    pub y: i32,
    pub width: i32,
    pub height: i32,
}

/// An element that draws something of its own. What it lacks is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct LayoutBox {
    pub tag: String,
    /// Such as `button "Pay"`.
    pub what: String,
    /// Its own words, or a field's value.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub text: String,
    pub area: Rect,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub colour: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub background: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub border: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub font: String,
}

impl Rect {
    pub fn right(self) -> i32 {
        self.x + self.width
    }

    pub fn bottom(self) -> i32 {
        self.y + self.height
    }

    pub fn size(self) -> i64 {
        i64::from(self.width) * i64::from(self.height)
    }

    pub fn meets(self, other: Self) -> bool {
        self.x < other.right() && other.x < self.right() && self.y < other.bottom() && other.y < self.bottom()
    }

    pub fn holds(self, other: Self) -> bool {
        self.union(other) == self
    }

    pub fn union(self, other: Self) -> Self {
        let (x, y) = (self.x.min(other.x), self.y.min(other.y));
        Self { x, y, width: self.right().max(other.right()) - x, height: self.bottom().max(other.bottom()) - y }
    }

    pub fn padded(self, by: i32) -> Self {
        Self { x: self.x - by, y: self.y - by, width: self.width + 2 * by, height: self.height + 2 * by }
    }

    pub fn moved(self, (right, down): (i32, i32)) -> Self {
        Self { x: self.x + right, y: self.y + down, ..self }
    }

    /// The smallest whole box around this one at another scale.
    pub fn scaled(self, by: f64) -> Self {
        let [x, y] = [self.x, self.y].map(|at| (f64::from(at) * by).floor() as i32);
        let [right, bottom] = [self.right(), self.bottom()].map(|at| (f64::from(at) * by).ceil() as i32);
        [x, y, right.saturating_sub(x), bottom.saturating_sub(y)].into()
    }
}

/// Boxes come from pages and files, so they are bounded here, and no sum of them overflows.
impl From<[i32; 4]> for Rect {
    fn from(numbers: [i32; 4]) -> Self {
        let [x, y, width, height] = numbers.map(|number| number.clamp(-(1 << 24), 1 << 24));
        Self { x, y, width: width.max(0), height: height.max(0) }
    }
}

impl From<Rect> for [i32; 4] {
    fn from(Rect { x, y, width, height }: Rect) -> Self {
        [x, y, width, height]
    }
}
