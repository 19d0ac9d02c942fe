//! `--browser`, for the commands that open the app.

use clap::Args;
use trodden_flow::BrowserName;

pub const VARIABLE: &str = "TRODDEN_BROWSER";

#[derive(Args, Clone)]
pub struct BrowserFlag {
    /// chromium or firefox [default: the project's, or chromium]
    #[arg(long, env = VARIABLE, hide_env_values = true, value_name = "NAME")]
    browser: Option<Names>,
}

impl BrowserFlag {
    pub fn names(&self) -> Vec<BrowserName> {
        self.browser.clone().map(|names| names.0).unwrap_or_default()
    }
}

/// The variable may hold several, for the commands that take several. An empty one says nothing.
#[derive(Clone)]
struct Names(Vec<BrowserName>);

impl std::str::FromStr for Names {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        parse(text.split(',')).map(Self)
    }
}

/// Each once, in the order given.
pub fn parse<'a>(names: impl IntoIterator<Item = &'a str>) -> Result<Vec<BrowserName>, String> {
    let mut all = Vec::new();
    for name in names.into_iter().filter(|name| !name.is_empty()) {
        let name = name.parse()?;
        all.extend((!all.contains(&name)).then_some(name));
    }
    Ok(all)
}
