//! An attempt's frames as a GIF.

use std::path::Path;

use image::{Rgb, RgbImage, imageops};
use trodden_common::{Error, Result};

use crate::result::RunReport;

const LONGEST_SIDE: u32 = 960;
const BAR_HEIGHT: u32 = 6;
const PASSING: Rgb<u8> = Rgb([31, 136, 61]);
const FAILING: Rgb<u8> = Rgb([207, 34, 46]);

/// The recorded frames of the run's flows, one after another, over a bar that shows how far each flow has come.
pub fn gif(report: &RunReport, root: &Path) -> Result<Vec<u8>> {
    // Each picture, the share of its flow that is done, and whether the flow failed there.
    let mut frames = Vec::new();
    for attempt in report.flows.iter().filter_map(|flow| flow.deciding_attempt()) {
        let all = (attempt.steps.len() + attempt.unreached) as f64;
        let recorded =
            attempt.steps.iter().enumerate().filter_map(|(index, step)| Some((step.frame.as_ref()?, index + 1, false)));
        let failing =
            attempt.failure.iter().filter_map(|failure| Some((failure.screenshot.as_ref()?, failure.step, true)));
        frames.extend(recorded.chain(failing).map(|(path, step, failed)| (root.join(path), step as f64 / all, failed)));
    }
    if frames.iter().all(|(_, _, failed)| *failed) {
        return Err(Error::Request(format!(
            "run {} has no pictures of its steps; run with `--trace` to keep them",
            report.run.id
        )));
    }
    let open = |path: &Path| {
        image::open(path).map_err(|error| Error::Request(format!("cannot read {}: {error}", path.display())))
    };
    let first = open(&frames[0].0)?;
    let shrink = (f64::from(LONGEST_SIDE) / f64::from(first.width().max(first.height()))).min(1.0);
    let [width, height] = [first.width(), first.height()].map(|side| ((f64::from(side) * shrink) as u32).max(1));

    let broken = |error: gif::EncodingError| Error::Write { path: "the GIF".into(), reason: error.to_string() };
    let mut encoder = gif::Encoder::new(Vec::new(), width as u16, (height + BAR_HEIGHT) as u16, &[]).map_err(broken)?;
    encoder.set_repeat(gif::Repeat::Infinite).map_err(broken)?;
    for (path, done, failed) in frames {
        let bar = if failed { FAILING } else { PASSING };
        let is_bar = |x: u32, y: u32| y >= height && f64::from(x) < f64::from(width) * done;
        let mut canvas =
            RgbImage::from_fn(width, height + BAR_HEIGHT, |x, y| if is_bar(x, y) { bar } else { Rgb([230; 3]) });
        imageops::replace(&mut canvas, &open(&path)?.resize(width, height, imageops::Triangle).into_rgb8(), 0, 0);
        let mut frame = gif::Frame::from_rgb_speed(canvas.width() as u16, canvas.height() as u16, &canvas, 20);
        // In hundredths of a second. The end of each flow stays longer.
        frame.delay = if failed || done >= 1.0 { 200 } else { 70 };
        encoder.write_frame(&frame).map_err(broken)?;
    }
    encoder.into_inner().map_err(broken)
}
