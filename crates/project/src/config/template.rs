//! Presets for kinds of app.

use std::str::FromStr;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use trodden_flow::Size;

/// A kind of app. It presets the viewport or device and the step timeout, wherever none is set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Template {
    Saas,
    Spa,
    Cms,
    Ecommerce,
    Marketing,
    Documentation,
    MobileFirst,
    Canvas,
}

impl Template {
    pub const ALL: [Self; 8] = [
        Self::Saas,
        Self::Spa,
        Self::Cms,
        Self::Ecommerce,
        Self::Marketing,
        Self::Documentation,
        Self::MobileFirst,
        Self::Canvas,
    ];

    pub(crate) fn viewport(self) -> Option<Size> {
        let (width, height) = match self {
            Self::Saas | Self::Cms | Self::Marketing => (1440, 900),
            Self::Spa | Self::Ecommerce | Self::Documentation => (1280, 800),
            Self::Canvas => (1920, 1080),
            Self::MobileFirst => return None,
        };
        Some(Size { width, height })
    }

    pub(crate) fn device(self) -> Option<&'static str> {
        (self == Self::MobileFirst).then_some("Pixel 7")
    }

    pub(crate) fn timeout(self) -> Duration {
        Duration::from_secs(match self {
            Self::Marketing | Self::Documentation => 5,
            Self::Saas | Self::Spa | Self::Cms | Self::Ecommerce | Self::MobileFirst => 10,
            Self::Canvas => 15,
        })
    }
}

trodden_flow::display_as_written!(Template);

impl FromStr for Template {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::ALL.into_iter().find(|template| template.to_string().eq_ignore_ascii_case(name)).ok_or_else(|| {
            format!("no template is called `{name}`; there are {}", Self::ALL.map(|it| it.to_string()).join(", "))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_template_is_read_by_the_name_that_it_shows() {
        assert_eq!(Template::ALL.map(|it| it.to_string().parse()), Template::ALL.map(Ok));
        assert!("shop".parse::<Template>().unwrap_err().ends_with("documentation, mobile-first, canvas"));
    }
}
