//! Comparing screenshots, and saying what changed. Only `baseline.rs` touches a file, and nothing here a browser.

mod baseline;
mod changes;
mod layout;
mod picture;
mod pixels;
mod result;
#[cfg(test)]
mod tests;

use std::io::Cursor;

use image::{ImageFormat, ImageResult, RgbImage};
use trodden_page_model::Rect;

pub use self::baseline::{Baseline, Variant};
pub use self::changes::VisualChange;
pub use self::layout::Layout;
pub use self::picture::Picture;
use self::pixels::PixelDiff;
pub use self::result::{Comparison, Difference, DifferenceKind, ScreenshotOutcome};

/// How two pictures differ.
pub struct Diff {
    /// Never empty.
    pub findings: Vec<VisualChange>,
    marks: PixelDiff,
    new: RgbImage,
    scale: f64,
}

/// Absent if a person would see no difference. One pixel is enough, unless it is only an edge smoothed otherwise.
pub fn compare(old: &Picture, new: &Picture) -> ImageResult<Option<Diff>> {
    if old.png == new.png && old.layout.pieces == new.layout.pieces {
        return Ok(None);
    }
    let (before, after) = (decode(&old.png)?, decode(&new.png)?);
    let scale = f64::from(after.width()) / f64::from(new.layout.width.max(1));
    let mut marks = PixelDiff::between(&before, &after);
    // A layout alone must not hide a part of the page: whoever accepted the old picture has to have seen the cover.
    let old_covers =
        old.layout.other_secrets.iter().filter(|area| crate::pixels::is_covered(&before, area.scaled(scale)));
    for area in new.layout.ignored_against(&old.layout).iter().chain(old_covers) {
        marks.clear(area.padded(1).scaled(scale));
    }
    let sizes = [&before, &after].map(|it| Rect::from([0, 0, it.width() as i32, it.height() as i32]));
    let findings = crate::changes::explain(&old.layout.pieces, &new.layout.pieces, &marks, sizes, scale);
    Ok((!findings.is_empty()).then_some(Diff { findings, marks, new: after, scale }))
}

pub fn decode(png: &[u8]) -> ImageResult<RgbImage> {
    Ok(image::load_from_memory_with_format(png, ImageFormat::Png)?.into_rgb8())
}

impl Diff {
    /// A picture of another size never is.
    pub fn is_within(&self, tolerance: &trodden_flow::Tolerance) -> bool {
        let (differing, all) = self.marks.count();
        differing <= tolerance.pixels_of(all) && self.findings.iter().all(|it| it.kind != DifferenceKind::PictureSize)
    }

    /// Of the new picture, in square CSS pixels.
    pub fn picture_size(&self) -> i64 {
        (f64::from(self.new.width()) * f64::from(self.new.height()) / self.scale.powi(2)) as i64
    }

    /// The new picture, paled, with what changed in red and what only moved in blue.
    pub fn to_png(&self) -> Vec<u8> {
        let (shifts, others): (Vec<_>, Vec<_>) =
            self.findings.iter().partition(|it| it.kind == DifferenceKind::Position);
        let changed: Vec<_> = others.iter().flat_map(|it| &it.places).map(|place| place.scaled(self.scale)).collect();
        let mut png = Cursor::new(Vec::new());
        let painted = self.marks.paint(&self.new, &changed, !shifts.is_empty());
        painted.write_to(&mut png, ImageFormat::Png).expect("writing to memory cannot fail");
        png.into_inner()
    }
}
