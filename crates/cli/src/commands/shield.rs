//! `explore` and `shield`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use trodden_app::shield::{ExploreOptions, Focus, ShieldOptions, coverage, explore, shield};
use trodden_common::write_file;
use trodden_flow::Time;
use trodden_project::{AppOptions, Template};
use trodden_store::report;

use super::browser_flag::BrowserFlag;
use super::comment_flags::CommentFlags;
use super::project;
use super::run_flags::clear_junit;
use crate::console::Console;
use crate::exit::Exit;
use crate::terminal::print;
use crate::terminal::{self, bold};

#[derive(Args)]
pub struct Explore {
    #[command(flatten)]
    app: App,
    /// The most pages to open. Pages of one route count once
    #[arg(long, default_value_t = ExploreOptions::MAX_PAGES, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=2000))]
    max_pages: u16,
    /// What to look at first
    #[arg(long, value_enum, default_value_t = FocusFlag::All)]
    focus: FocusFlag,
}

#[derive(Args)]
pub struct Shield {
    #[command(flatten)]
    app: App,
    /// The most pages to open. Pages of one route count once
    #[arg(long, default_value_t = ShieldOptions::MAX_PAGES, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=2000))]
    max_pages: u16,
    /// The suite to write or run [default: "Shield: HOST"]
    #[arg(long, value_name = "NAME")]
    suite: Option<String>,
    /// Explore again, and add flows for what is new. The flows that are there stay as they are
    #[arg(long)]
    update: bool,
    /// Have each page's flow fail on an accessibility violation that is not there today
    #[arg(long)]
    accessibility: bool,
    /// Make, edit and delete records although the app, or its API, is on another machine
    #[arg(long)]
    allow_writes: bool,
    /// How many flows run at once [default: one for each core, at most 8]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=64))]
    workers: Option<u8>,
    /// Also write the run's results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    #[command(flatten)]
    comment: CommentFlags,
}

#[derive(Args)]
struct App {
    /// The app's address [default: the project's]
    url: Option<String>,
    /// The same, as other commands take it
    #[arg(long = "url", value_name = "URL", conflicts_with = "url")]
    url_flag: Option<String>,
    /// An environment from trodden.yaml
    #[arg(long, value_name = "NAME")]
    env: Option<String>,
    /// Sign in with this name and the password in TRODDEN_PASSWORD, or as this person from trodden.yaml
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    #[command(flatten)]
    browser: BrowserFlag,
    /// Emulate a phone or tablet, such as "iPhone 15"
    #[arg(long, value_name = "NAME")]
    device: Option<String>,
    /// The kind of app, which presets the viewport, the timeout and what to favour
    #[arg(long, value_parser = PossibleValuesParser::new(Template::ALL.map(|it| &*it.to_string().leak())).try_map(|name| name.parse::<Template>()))]
    template: Option<Template>,
    /// The app's source, whose file-based routes are opened too (Next.js, Nuxt, SvelteKit, Remix)
    #[arg(long, value_name = "DIR")]
    source: Option<PathBuf>,
    /// How long to explore at most [default: 3m for `explore`, 4m for `shield`]
    #[arg(long, value_name = "TIME")]
    max_time: Option<Time>,
    /// How long each step may wait [default: 5s]
    #[arg(long, value_name = "TIME")]
    timeout: Option<Time>,
    /// Show the browser
    #[arg(long)]
    headed: bool,
    /// Print JSON; progress goes to standard error
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum FocusFlag {
    /// Pages that create and edit
    Forms,
    /// Menus, and the pages that they lead to
    Navigation,
    /// Links past the last page too, to see that they lead somewhere
    Errors,
    All,
}

impl App {
    fn options(&self, max_pages: u16, max_time: Duration, allow_writes: bool) -> ExploreOptions {
        let (url, environment, device) =
            (self.url.clone().or(self.url_flag.clone()), self.env.clone(), self.device.clone());
        let (timeout, template, headed) = (self.timeout.map(|time| time.0), self.template, self.headed);
        let app = AppOptions {
            url,
            environment,
            device,
            browsers: self.browser.names(),
            timeout,
            template,
            headed,
            allow_writes,
            ..AppOptions::default()
        };
        let (user, source) = (self.user.clone(), self.source.clone());
        ExploreOptions {
            user,
            max_pages: max_pages.into(),
            max_time: self.max_time.map_or(max_time, |time| time.0),
            source,
            ..ExploreOptions::new(app)
        }
    }
}

impl Explore {
    pub async fn execute(self) -> Result<Exit> {
        let focus = match self.focus {
            FocusFlag::Forms => Focus::Forms,
            FocusFlag::Navigation => Focus::Navigation,
            FocusFlag::Errors => Focus::Errors,
            FocusFlag::All => Focus::All,
        };
        let (project, options) =
            (project()?, ExploreOptions { focus, ..self.app.options(self.max_pages, ExploreOptions::MAX_TIME, false) });
        let map = explore(&project, &options, &Console::new(&project, self.app.json).busy()).await?;
        if self.app.json {
            terminal::print_json(&map)?
        } else {
            print!("{}", coverage::of_map(&map, &bold))
        }
        Ok(if map.is_interrupted { Exit::Interrupted } else { Exit::Passed })
    }
}

impl Shield {
    pub async fn execute(self) -> Result<Exit> {
        clear_junit(self.junit.as_deref())?;
        let (project, explore) =
            (project()?, self.app.options(self.max_pages, ShieldOptions::MAX_TIME, self.allow_writes));
        let options = ShieldOptions {
            explore: ExploreOptions { checks_accessibility: self.accessibility, ..explore },
            suite: self.suite,
            update: self.update,
            workers: self.workers.map(usize::from),
            pool: Default::default(),
        };
        let console = Console::new(&project, self.app.json);
        let (written, completed) = shield(&project, &options, &self.comment.target(), &console).await?;
        let Some(completed) = completed else { return Ok(Exit::Interrupted) };
        let results = completed.report(&project).await?;
        self.junit.iter().try_for_each(|path| write_file(path, report::junit(&results)))?;
        if self.app.json {
            terminal::print_json(&serde_json::json!({ "written": written, "run": results }))?;
        }
        Ok(results.run.totals.into())
    }
}
