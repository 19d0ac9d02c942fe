//! Which pixels of two pictures differ, and which of those differ only as a smoothed edge may.
//!
//! Channels are compared one by one. A measure of perceived distance, with the threshold that it needs to get past
//! smoothing, lets through whole areas of another colour.

use std::ops::Range;

use image::RgbImage;
use trodden_page_model::Rect;

/// Gradients and shadows round differently by this much.
const ROUNDING: u8 = 2;
/// On an edge, a pixel may differ by one part in this many of the edge's contrast.
const SMOOTHING: u16 = 3;
/// Differing pixels count as one region if they lie in neighbouring squares of this side.
const CELL: usize = 12;

const SAME: u8 = 0;
const FAINT: u8 = 1;
const STRONG: u8 = 2;

const COVER: [u8; 3] = [0x44; 3];
const CHANGED: [u8; 3] = [224, 16, 48];
const MOVED: [u8; 3] = [70, 140, 235];

/// A mark for each pixel that is in either picture.
#[derive(Clone)]
pub(super) struct PixelDiff {
    width: usize,
    height: usize,
    marks: Vec<u8>,
}

impl PixelDiff {
    /// What only one of the pictures has is left unmarked.
    pub fn between(old: &RgbImage, new: &RgbImage) -> Self {
        let (width, height) = (old.width().max(new.width()) as usize, old.height().max(new.height()) as usize);
        let shared = 3 * old.width().min(new.width()) as usize;
        let mut marks = vec![SAME; width * height];
        let rows = |picture| -> std::slice::ChunksExact<'_, u8> {
            RgbImage::as_raw(picture).chunks_exact(3 * picture.width() as usize)
        };
        for (y, (before, after)) in rows(old).zip(rows(new)).enumerate() {
            // Most of two screenshots is equal, and runs of bytes compare far faster than pixels.
            let runs = before[..shared].chunks(3 * 32).zip(after[..shared].chunks(3 * 32)).enumerate();
            for (run, (before, after)) in runs.filter(|(_, (before, after))| before != after) {
                for at in 0..before.len() / 3 {
                    let (x, apart) = (32 * run + at, distance(&before[3 * at..], &after[3 * at..]));
                    if apart > ROUNDING {
                        let is_smoothing = is_on_edge(old, x, y, apart) && is_on_edge(new, x, y, apart);
                        marks[y * width + x] = if is_smoothing { FAINT } else { STRONG };
                    }
                }
            }
        }
        Self { width, height, marks }
    }

    pub fn clear(&mut self, area: Rect) {
        self.rows_of(area).for_each(|row| self.marks[row].fill(SAME));
    }

    /// How many pixels differ by more than an edge's smoothing, and how many there are.
    pub fn count(&self) -> (usize, usize) {
        (self.marks.iter().filter(|mark| **mark == STRONG).count(), self.marks.len())
    }

    pub fn differs_in(&self, area: Rect) -> bool {
        self.rows_of(area).any(|row| self.marks[row].contains(&STRONG))
    }

    pub fn differs_at_all_in(&self, area: Rect) -> bool {
        self.differs_in(area) || self.rows_of(area).any(|row| self.marks[row].contains(&FAINT))
    }

    /// The boxes around each cluster of differing pixels.
    pub fn regions(&self) -> Vec<Rect> {
        let mut cells = indexmap::IndexMap::<(i32, i32), Rect>::new();
        for (y, row) in self.marks.chunks(self.width).enumerate().filter(|(_, row)| row.contains(&STRONG)) {
            for (column, cell) in row.chunks(CELL).enumerate().filter(|(_, cell)| cell.contains(&STRONG)) {
                let is_strong = |mark: &u8| *mark == STRONG;
                let [first, last] = [cell.iter().position(is_strong), cell.iter().rposition(is_strong)]
                    .map(|at| (column * CELL + at.unwrap_or_default()) as i32);
                let run = Rect { x: first, y: y as i32, width: last - first + 1, height: 1 };
                cells.entry((column as i32, (y / CELL) as i32)).and_modify(|it| *it = it.union(run)).or_insert(run);
            }
        }
        let mut regions = Vec::new();
        while let Some((start, mut region)) = cells.pop() {
            let mut open = vec![start];
            while let Some((column, row)) = open.pop() {
                for next in (0..9).map(|at| (column + at % 3 - 1, row + at / 3 - 1)) {
                    if let Some(cell) = cells.swap_remove(&next) {
                        region = region.union(cell);
                        open.push(next);
                    }
                }
            }
            regions.push(region);
        }
        regions.sort_by_key(|region| (region.y, region.x));
        regions
    }

    /// Each of the `changed` areas is framed too, since one digit is easily overlooked.
    pub fn paint(&self, new: &RgbImage, changed: &[Rect], has_rest_moved: bool) -> RgbImage {
        let mut canvas = vec![225; 3 * self.marks.len()];
        let pale: [u8; 256] = std::array::from_fn(|value| 255 - (255 - value as u8) / 4);
        for (to, from) in canvas.chunks_mut(3 * self.width).zip(new.as_raw().chunks(3 * new.width() as usize)) {
            for at in 0..from.len() {
                to[at] = pale[from[at] as usize];
            }
        }
        let mut fill = |area: Rect, least: u8, colour: [u8; 3]| {
            for row in self.rows_of(area).filter(|row| least < STRONG || self.marks[row.clone()].contains(&STRONG)) {
                for at in row.filter(|at| self.marks[*at] >= least) {
                    canvas[3 * at..3 * at + 3].copy_from_slice(&colour);
                }
            }
        };
        let whole = Rect { x: 0, y: 0, width: self.width as i32, height: self.height as i32 };
        fill(whole, STRONG, if has_rest_moved { MOVED } else { CHANGED });
        for area in changed {
            fill(*area, FAINT, CHANGED);
            let Rect { x, y, width, height } = area.padded(4);
            let sides =
                [[x, y, width, 1], [x, y + height - 1, width, 1], [x, y, 1, height], [x + width - 1, y, 1, height]];
            sides.into_iter().for_each(|side| fill(side.into(), SAME, CHANGED));
        }
        RgbImage::from_raw(self.width as u32, self.height as u32, canvas).expect("it has three bytes for each mark")
    }

    /// The places in `marks` of each row of the area, as far as it is inside.
    fn rows_of(&self, area: Rect) -> impl Iterator<Item = Range<usize>> + use<> {
        let width = self.width;
        let [left, right] = [area.x, area.right()].map(|x| x.clamp(0, width as i32) as usize);
        let [top, bottom] = [area.y, area.bottom()].map(|y| y.clamp(0, self.height as i32) as usize);
        (top..bottom).map(move |y| y * width + left..y * width + right)
    }
}

/// True if nearly all of the area has the colour that secrets are covered with. Its rim and corners may not.
pub(super) fn is_covered(picture: &RgbImage, area: Rect) -> bool {
    let inner = area.padded(-2);
    let [columns, rows] = [(inner.x, inner.right(), picture.width()), (inner.y, inner.bottom(), picture.height())]
        .map(|(from, to, side)| from.max(0) as u32..(to.max(0) as u32).min(side));
    let all = columns.len() * rows.len();
    let pixels = rows.flat_map(|y| columns.clone().map(move |x| picture.get_pixel(x, y)));
    all > 0 && 10 * pixels.filter(|pixel| distance(&pixel.0, &COVER) <= ROUNDING).count() >= 9 * all
}

/// Of the pixels that the slices begin with.
fn distance(a: &[u8], b: &[u8]) -> u8 {
    a[0].abs_diff(b[0]).max(a[1].abs_diff(b[1])).max(a[2].abs_diff(b[2]))
}

/// True if the pixel has so unlike a neighbour that smoothing could change it by `apart`.
fn is_on_edge(picture: &RgbImage, x: usize, y: usize, apart: u8) -> bool {
    let Ok(needed) = u8::try_from(u16::from(apart) * SMOOTHING) else { return false };
    let (width, height, bytes) = (picture.width() as usize, picture.height() as usize, picture.as_raw());
    let (mut darkest, mut lightest) = ([u8::MAX; 3], [0; 3]);
    for row in y.saturating_sub(1)..height.min(y + 2) {
        let around = &bytes[3 * (row * width + x.saturating_sub(1))..3 * (row * width + width.min(x + 2))];
        for (at, value) in around.iter().enumerate() {
            darkest[at % 3] = darkest[at % 3].min(*value);
            lightest[at % 3] = lightest[at % 3].max(*value);
        }
    }
    distance(&darkest, &lightest) >= needed
}
