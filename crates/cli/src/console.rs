//! The terminal as a use case's front end.

use std::path::PathBuf;
use std::sync::OnceLock;

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;
use trodden_app::shield::coverage;
use trodden_app::{Frontend, Notice};
use trodden_project::Project;
use trodden_store::RunEvent;

use crate::exit::Interrupts;
use crate::terminal::{self, Activity, DIM, RunPrinter, WARN, bold};
use crate::terminal::{eprint, eprintln, print};

pub struct Console {
    root: PathBuf,
    /// Standard output is taken by JSON.
    to_stderr: bool,
    /// Until there is work to end in good order, an interrupt ends the process.
    interrupts: OnceLock<Interrupts>,
    /// While there is one, it stands for all progress, runs' too.
    activity: Mutex<Option<Activity>>,
    printer: Mutex<Option<RunPrinter>>,
}

impl Console {
    pub fn new(project: &Project, to_stderr: bool) -> Self {
        let (interrupts, activity, printer) = Default::default();
        Self { root: project.root.clone(), to_stderr, interrupts, activity, printer }
    }

    /// With one line of progress from the start.
    pub fn busy(self) -> Self {
        Self { activity: Mutex::new(Some(Activity::new())), ..self }
    }

    /// Takes the line of progress away, before something else is printed.
    pub fn rest(&self) {
        self.activity.lock().take();
    }

    pub fn interrupts(&self) -> &Interrupts {
        self.interrupts.get_or_init(|| Interrupts::listen().expect("signals can be listened to"))
    }
}

impl Frontend for Console {
    fn cancel(&self) -> CancellationToken {
        self.interrupts().next()
    }

    fn progress(&self, doing: &str) {
        self.activity.lock().get_or_insert_with(Activity::new).tell(doing);
    }

    fn event(&self, event: RunEvent<'_>) {
        if let Some(activity) = &*self.activity.lock() {
            return activity.show(event);
        }
        let mut printer = self.printer.lock();
        if let RunEvent::RunStarted { run, .. } = event {
            *printer = Some(RunPrinter::new(self.root.clone(), run.kind, self.to_stderr));
        }
        printer.iter().for_each(|printer| printer.show(event));
    }

    fn notice(&self, notice: Notice<'_>) {
        self.rest();
        match notice {
            Notice::FetchedSuite(files) => {
                eprintln!("Fetched the suite from the team: {}.", trodden_common::count(files, "file"))
            }
            Notice::WroteShard(shard, path) => eprintln!("Wrote shard {shard} to {}", path.display()),
            Notice::WroteSuite(report) if self.to_stderr => eprint!("{}", coverage::of_suite(report, &bold)),
            Notice::WroteSuite(report) => print!("{}", coverage::of_suite(report, &bold)),
            Notice::WillSabotage => eprintln!("{DIM}{}{DIM:#}", trodden_app::prove::CAUTION),
            Notice::Shared(shared) => {
                let colour = if shared.has_failed() { WARN } else { DIM };
                shared.remark().iter().for_each(|remark| eprintln!("{colour}{remark}{colour:#}"));
            }
            Notice::Annotations(lines) => eprint!("{lines}"),
            Notice::Commented(address) => eprintln!("{DIM}Commented: {address}{DIM:#}"),
            Notice::NotCommented(pull_request, why) => {
                eprintln!("{WARN}warning{WARN:#}: no comment was made on {pull_request}: {why}")
            }
        }
    }

    fn agrees(&self, warning: &str) -> Option<bool> {
        let ask = || terminal::confirm(&format!("Careful: {warning}. Go on?"));
        self.interrupts.get().map_or_else(ask, |interrupts| interrupts.while_asking(ask))
    }
}
