//! Phones and tablets by name. Names and sizes are Playwright's, so that an exported test sees the same page.

use System::*;

use crate::Size;

#[derive(Clone, Debug, PartialEq)]
pub struct Device {
    pub name: String,
    pub viewport: Size,
    pub scale: f64,
    system: System,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum System {
    IPhone(&'static str),
    IPad(&'static str),
    AndroidPhone(&'static str),
    AndroidTablet(&'static str),
}

/// Name, viewport upright and on its side, device pixels to a CSS pixel, system.
type Entry = (&'static str, [u32; 2], [u32; 2], f64, System);

const DEVICES: [Entry; 32] = [
    ("iPhone SE", [320, 568], [568, 320], 2.0, IPhone("10_3_1")),
    ("iPhone SE (3rd gen)", [375, 667], [667, 375], 2.0, IPhone("18_5")),
    ("iPhone 12", [390, 664], [750, 340], 3.0, IPhone("14_4")),
    ("iPhone 12 Pro", [390, 664], [750, 340], 3.0, IPhone("14_4")),
    ("iPhone 13", [390, 664], [750, 342], 3.0, IPhone("15_0")),
    ("iPhone 13 Mini", [375, 629], [712, 327], 3.0, IPhone("15_0")),
    ("iPhone 13 Pro", [390, 664], [750, 342], 3.0, IPhone("15_0")),
    ("iPhone 14", [390, 664], [750, 340], 3.0, IPhone("16_0")),
    ("iPhone 14 Pro", [393, 660], [734, 343], 3.0, IPhone("16_0")),
    ("iPhone 14 Pro Max", [430, 740], [814, 380], 3.0, IPhone("16_0")),
    ("iPhone 15", [393, 659], [734, 343], 3.0, IPhone("17_5")),
    ("iPhone 15 Plus", [430, 739], [814, 380], 3.0, IPhone("17_5")),
    ("iPhone 15 Pro", [393, 659], [734, 343], 3.0, IPhone("17_5")),
    ("iPhone 15 Pro Max", [430, 739], [814, 380], 3.0, IPhone("17_5")),
    ("iPhone 16", [393, 659], [734, 343], 3.0, IPhone("18_7")),
    ("iPhone 16 Pro", [402, 681], [756, 352], 3.0, IPhone("18_7")),
    ("iPhone 16 Pro Max", [440, 763], [838, 390], 3.0, IPhone("18_7")),
    ("iPhone 17", [402, 681], [756, 352], 3.0, IPhone("18_7")),
    ("iPhone 17 Pro Max", [440, 763], [838, 390], 3.0, IPhone("18_7")),
    ("iPad (gen 7)", [810, 1080], [1080, 810], 2.0, IPad("12_2")),
    ("iPad (gen 11)", [656, 944], [944, 656], 2.5, IPad("18_5")),
    ("iPad Mini", [768, 1024], [1024, 768], 2.0, IPad("12_2")),
    ("iPad Pro 11", [834, 1194], [1194, 834], 2.0, IPad("12_2")),
    ("Pixel 5", [393, 727], [802, 293], 2.75, AndroidPhone("11; Pixel 5")),
    ("Pixel 7", [412, 839], [863, 360], 2.625, AndroidPhone("14; Pixel 7")),
    ("Pixel 8", [412, 839], [863, 360], 2.625, AndroidPhone("14; Pixel 8")),
    ("Pixel 9", [360, 732], [756, 308], 3.0, AndroidPhone("14; Pixel 9")),
    ("Pixel 10", [360, 732], [756, 308], 3.0, AndroidPhone("16; Pixel 10")),
    ("Galaxy S9+", [320, 658], [658, 320], 4.5, AndroidPhone("8.0.0; SM-G965U")),
    ("Galaxy S24", [360, 780], [780, 360], 3.0, AndroidPhone("14; SM-S921U")),
    ("Galaxy A55", [480, 1040], [1040, 480], 2.25, AndroidPhone("14; SM-A556B")),
    ("Galaxy Tab S9", [640, 1024], [1024, 640], 2.5, AndroidTablet("14; SM-X710")),
];

impl Device {
    /// Each may be followed by " landscape".
    pub fn names() -> impl Iterator<Item = &'static str> {
        DEVICES.iter().map(|entry| entry.0)
    }

    pub fn named(name: &str) -> Result<Self, String> {
        let lower = name.trim().to_lowercase();
        let sideways = lower.strip_suffix(" landscape");
        let wanted = sideways.unwrap_or(&lower);
        let Some(&(known, upright, on_side, scale, system)) = DEVICES.iter().find(|it| it.0.to_lowercase() == wanted)
        else {
            return Err(match crate::diagnostic::closest(wanted, Self::names()) {
                Some(meant) => format!("no device is called `{name}`; did you mean `{meant}`?"),
                None => {
                    format!("no device is called `{name}`; there are {}", Self::names().collect::<Vec<_>>().join(", "))
                }
            });
        };
        let [width, height] = if sideways.is_some() { on_side } else { upright };
        let name = if sideways.is_some() { format!("{known} landscape") } else { known.to_owned() };
        Ok(Self { name, viewport: Size { width, height }, scale, system })
    }

    pub fn user_agent(&self, chrome_version: &str) -> String {
        let safari = |system: String, version: &str| {
            let version = version.replace('_', ".");
            format!(
                "Mozilla/5.0 ({system} like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/{version} Mobile/15E148 Safari/604.1"
            )
        };
        let chrome = |model: &str, form: &str| {
            format!(
                "Mozilla/5.0 (Linux; Android {model}) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{chrome_version} {form}Safari/537.36"
            )
        };
        match self.system {
            IPhone(version) => safari(format!("iPhone; CPU iPhone OS {version}"), version),
            IPad(version) => safari(format!("iPad; CPU OS {version}"), version),
            AndroidPhone(model) => chrome(model, "Mobile "),
            AndroidTablet(model) => chrome(model, ""),
        }
    }
}
