use std::path::PathBuf;
use std::time::Duration;

use anstream::{eprint, print};
use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use trodden_author::coverage;
use trodden_author::explore::{self, ExploreOptions, Focus};
use trodden_author::shield::{self, Reporter, ShieldOptions};
use trodden_engine::{Options, RunKind, Store, Template, report, write_file};
use trodden_flow::Time;

use super::announcing::{CommentFlags, watch_and_share};
use super::project;
use crate::exit::{Exit, Interrupts};
use crate::terminal::{self, Activity, bold};

#[derive(Args)]
pub struct Explore {
    #[command(flatten)]
    app: App,
    /// The most pages to open. Pages of one route count once
    #[arg(long, default_value_t = 20, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=2000))]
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
    #[arg(long, default_value_t = 25, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=2000))]
    max_pages: u16,
    /// The suite to write or run [default: "Shield: HOST"]
    #[arg(long, value_name = "NAME")]
    suite: Option<String>,
    /// Explore again, and add flows for what is new. The flows that are there stay as they are
    #[arg(long)]
    update: bool,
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
    /// An environment from trodden.yaml
    #[arg(long, value_name = "NAME")]
    env: Option<String>,
    /// Sign in with this name and the password in TRODDEN_PASSWORD, or as this person from trodden.yaml
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// Emulate a phone or tablet, such as "iPhone 15"
    #[arg(long, value_name = "NAME")]
    device: Option<String>,
    /// The kind of app, which presets the viewport, the timeout and what to favour
    #[arg(long, value_parser = PossibleValuesParser::new(Template::ALL.map(|it| &*it.to_string().leak())).try_map(|name| name.parse::<Template>()))]
    template: Option<Template>,
    /// The app's source, whose file-based routes are opened too (Next.js, Nuxt, SvelteKit, Remix)
    #[arg(long, value_name = "DIR")]
    source: Option<PathBuf>,
    /// How long to explore at most
    #[arg(long, default_value = "3m", value_name = "TIME")]
    max_time: Time,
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
    fn options(&self, max_pages: u16) -> ExploreOptions {
        let timeout: Option<Duration> = self.timeout.map(|time| time.0);
        let (url, environment, device) = (self.url.clone(), self.env.clone(), self.device.clone());
        ExploreOptions {
            browser: Options {
                url,
                environment,
                device,
                timeout,
                template: self.template,
                headed: self.headed,
                ..Options::default()
            },
            user: self.user.clone(),
            max_pages: max_pages.into(),
            max_time: self.max_time.0,
            focus: Focus::All,
            source: self.source.clone(),
            allow_writes: false,
        }
    }

    fn say(&self, text: &str) {
        if self.json { eprint!("{text}") } else { print!("{text}") }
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
        let (options, activity) = (ExploreOptions { focus, ..self.app.options(self.max_pages) }, Activity::new());
        let map = explore::explore(&project()?, &options, &|doing| activity.tell(doing), &Interrupts::listen()?.next())
            .await?;
        drop(activity);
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
        let mut explore = ExploreOptions { allow_writes: self.allow_writes, ..self.app.options(self.max_pages) };
        explore.browser.workers = self.workers.map(usize::from);
        let options = ShieldOptions { explore, suite: self.suite.clone(), update: self.update };
        let (cancel, mut written) = (Interrupts::listen()?.next(), None);
        if options.has_to_write(&project()?)? {
            let activity = Activity::new();
            let reporter = Reporter { tell: &|doing| activity.tell(doing), emit: &|event| activity.show(event) };
            let done = written.insert(shield::write_suite(&project()?, &options, &reporter, &cancel).await?);
            drop(activity);
            self.app.say(&coverage::of_suite(done, &bold));
            if done.is_interrupted {
                return Ok(Exit::Interrupted);
            }
        }
        let project = project()?;
        let (job, shown) = (options.job(&project).await?, (RunKind::Run, self.app.json));
        let outcome = watch_and_share(&project, shown, &cancel, async |emit| job.execute(emit, &cancel).await).await;
        let run = self.comment.announce(&project, &job.topic, outcome).await?;
        let results = Store::report(&project, Some(run.id)).await?;
        self.junit.iter().try_for_each(|path| write_file(path, report::junit(&results)))?;
        if self.app.json {
            terminal::print_json(&serde_json::json!({ "written": written, "run": results }))?;
        }
        Ok(run.totals.into())
    }
}
