//! Bar charts, as SVG that needs no script or style of its own.

use askama::Template;

const WIDTH: f64 = 480.0;
const HEIGHT: f64 = 90.0;

#[derive(Template)]
#[template(path = "chart.html")]
pub struct Chart {
    pub title: &'static str,
    /// What the highest bar stands for.
    pub most: String,
    bars: Vec<Drawn>,
}

pub struct Bar {
    pub value: f64,
    pub tone: &'static str,
    pub label: String,
    pub link: String,
}

struct Drawn {
    x: f64,
    y: f64,
    width: f64,
    height: f64,
    bar: Bar,
}

impl Chart {
    /// The oldest comes first. `in_words` puts a value into words.
    pub fn new(title: &'static str, bars: Vec<Bar>, in_words: impl Fn(f64) -> String) -> Self {
        let most = bars.iter().map(|bar| bar.value).fold(0.0, f64::max);
        let pitch = WIDTH / bars.len().max(20) as f64;
        let draw = |(at, bar): (usize, Bar)| {
            let height = (HEIGHT * bar.value / most.max(f64::MIN_POSITIVE)).max(2.0).round();
            Drawn { x: (at as f64 * pitch).round(), y: HEIGHT - height, width: (pitch * 0.72).round(), height, bar }
        };
        Self { title, most: in_words(most), bars: bars.into_iter().enumerate().map(draw).collect() }
    }
}
