//! `pick`.

use anyhow::Result;
use clap::Args;
use trodden_app::debug::pick;
use trodden_app::record::{RecordEvent, RecordOptions};
use trodden_common::Masked;
use trodden_project::AppOptions;

use super::browser_flag::BrowserFlag;
use super::project;
use crate::console::Console;
use crate::exit::Exit;
use crate::terminal::{DIM, WARN, eprintln, one_line, println};

#[derive(Args)]
pub struct Pick {
    /// Where to begin: an address, or a path of the project's app
    url: Option<String>,
    /// The app's address [default: the project's]
    #[arg(long = "url", value_name = "URL")]
    app_url: Option<String>,
    /// Begin signed in as this person or role from trodden.yaml
    #[arg(long = "as", value_name = "PERSON")]
    person: Option<String>,
    /// An environment from trodden.yaml
    #[arg(long, value_name = "NAME")]
    env: Option<String>,
    #[command(flatten)]
    browser: BrowserFlag,
    /// Emulate a phone or tablet, such as "iPhone 15"
    #[arg(long, value_name = "NAME")]
    device: Option<String>,
}

impl Pick {
    /// Standard output has only the targets, one for each click.
    pub async fn execute(self) -> Result<Exit> {
        let project = project()?;
        let Self { url: start, app_url: url, person, env: environment, device, browser } = self;
        let app =
            AppOptions { url, environment, device, browsers: browser.names(), headed: true, ..AppOptions::default() };
        let options = RecordOptions { start, person, app, ..RecordOptions::default() };
        let show = |event: RecordEvent<'_>| match event {
            RecordEvent::Ready => eprintln!(
                "Click an element to get its target. Switch Pick off to use the page; Done or Ctrl-C ends it.\n"
            ),
            RecordEvent::Warning(text) => eprintln!("{WARN}warning{WARN:#}: {text}"),
            RecordEvent::Steps(_) | RecordEvent::Picture(_) | RecordEvent::Panel(_) => {}
        };
        let tell = |targets: &[Masked]| {
            targets.iter().take(1).for_each(|best| println!("{}", one_line(best)));
            targets.iter().skip(1).for_each(|other| eprintln!("  {DIM}or {}{DIM:#}", one_line(other)));
        };
        pick(&project, &options, &show, &tell, &Console::new(&project, false)).await?;
        Ok(Exit::Passed)
    }
}
