//! `autopilot`.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand};
use trodden_app::assist::{AssistError, AssistEvent};
use trodden_app::autopilot::{
    self, AutopilotCommand, AutopilotSettings, AutopilotStage, AutopilotState, AutopilotStop, StageState, TestPlan,
};
use trodden_common::count;
use trodden_project::{AppOptions, Project, Template};

use super::assisted::{Flags, ProposalPrompt};
use super::project;
use crate::exit::Exit;
use crate::terminal::{self, AssistPrinter, BOLD, DIM};
use crate::terminal::{eprintln, println};

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Autopilot {
    #[command(subcommand)]
    order: Option<Command>,
    /// Drop an autopilot that is unfinished, and begin anew
    #[arg(long)]
    restart: bool,
    #[command(flatten)]
    work: Work,
}

#[derive(Subcommand)]
enum Command {
    /// Go on from where it stopped, with any flags given here in place of the earlier ones
    Resume(Work),
    /// Approve the plan as its file is now, and go on
    Approve(Work),
    /// Have the autopilot that is running stop
    Pause,
    /// End a stage, or leave it out
    Skip {
        /// Its name or number [default: the current one]
        stage: Option<AutopilotStage>,
    },
    /// Show the stages
    Status {
        #[arg(long)]
        json: bool,
    },
}

#[derive(Args)]
struct Work {
    /// The app's address [default: the project's]
    #[arg(value_name = "URL")]
    address: Option<String>,
    /// Sign in with this name and the password in TRODDEN_PASSWORD, or as this person from trodden.yaml
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// The app's source [default: the git repository that the project is in]
    #[arg(long, value_name = "DIR")]
    repo: Option<PathBuf>,
    /// The kind of app [default: told from package.json, for a project without flows]
    #[arg(long)]
    template: Option<Template>,
    /// Leave these stages out, by name or number
    #[arg(long, value_name = "STAGE", value_delimiter = ',')]
    skip: Vec<AutopilotStage>,
    /// The most pages to open [default: 25]
    #[arg(long, value_name = "N")]
    max_pages: Option<usize>,
    /// The most areas to plan [default: 6]
    #[arg(long, value_name = "N")]
    max_areas: Option<usize>,
    /// The most cases to plan for each area [default: 4]
    #[arg(long, value_name = "N")]
    max_cases: Option<usize>,
    #[command(flatten)]
    flags: Flags,
}

impl Autopilot {
    pub async fn execute(self) -> Result<Exit> {
        let project = project()?;
        let state = || autopilot::state(&project);
        match self.order {
            None => {
                self.work.drive(&project, autopilot::begin(&project, self.work.settings(), self.restart).await?).await
            }
            Some(Command::Resume(work)) => {
                work.drive(&project, autopilot::resume(&project, work.settings()).await?).await
            }
            Some(Command::Approve(work)) => {
                state()?;
                AutopilotCommand::Approve.give_if_due(&project)?;
                work.drive(&project, autopilot::resume(&project, work.settings()).await?).await
            }
            Some(Command::Pause) => Ok(AutopilotCommand::Pause.give_if_due(&project).map(|()| Exit::Passed)?),
            Some(Command::Skip { stage }) => {
                let stage = autopilot::skip(&project, stage)?;
                println!("The stage `{stage}` is skipped.");
                Ok(Exit::Passed)
            }
            Some(Command::Status { json: true }) => terminal::print_json(&state()?).map(|()| Exit::Passed),
            Some(Command::Status { .. }) => Ok(print_status(&state()?, AutopilotState::is_running(&project))),
        }
    }
}

impl Work {
    async fn drive(&self, project: &Project, mut autopilot_run: autopilot::Autopilot) -> Result<Exit> {
        let (flags, printer) = (&self.flags, AssistPrinter::new(self.flags.json));
        let (prompt, tell) = (ProposalPrompt::new(flags, false, &printer)?, |event: AssistEvent| printer.show(event));

        self.skip.iter().try_for_each(|stage| AutopilotCommand::Skip(*stage).give(project))?;
        let say = |text: &str| {
            printer.rest();
            eprintln!("\n{text}");
        };
        loop {
            match autopilot_run.run(&tell, &prompt.interrupts.next()).await? {
                AutopilotStop::Finished => break,
                AutopilotStop::Paused => {
                    return Ok((say("Paused. `trodden autopilot resume` goes on."), Exit::Interrupted).1);
                }
                AutopilotStop::Approval if prompt.can_ask() && ask_for_approval(project, &prompt)? => {}
                AutopilotStop::Approval => {
                    return Ok((
                        say("Read or edit the plan, and then run `trodden autopilot approve`."),
                        Exit::BadInput,
                    )
                        .1);
                }
                AutopilotStop::Stuck(_)
                    if prompt.can_ask()
                        && prompt
                            .ask("Put that right and press Enter, or type q to stop here:")
                            .is_some_and(|it| it.is_empty()) => {}
                AutopilotStop::Stuck(stop) => {
                    say(
                        "Put that right, and run `trodden autopilot resume`. `trodden autopilot skip` leaves the stage out.",
                    );
                    return Ok(if matches!(stop, AssistError::Fault(error) if !error.is_bad_input()) {
                        Exit::CouldNotRun
                    } else {
                        Exit::BadInput
                    });
                }
            }
        }
        let (state, settings) = (&autopilot_run.state, &autopilot_run.state.settings);
        let all = Vec::from_iter(state.written.values().chain(state.fixes.values()).cloned());
        let session = prompt.session(
            super::project()?,
            AppOptions { allow_writes: flags.allow_writes, ..settings.options() },
            &tell,
        );
        for id in all.iter().filter_map(|it| it.item.as_ref()).filter(|_| prompt.can_ask() && !settings.yes) {
            prompt.decide(&session, id, false).await?;
        }
        if !all.is_empty() {
            prompt.sum_up(&session, &all)?;
        }
        Ok(if state.has_failures(project) { Exit::FlowFailed } else { Exit::Passed })
    }

    fn settings(&self) -> AutopilotSettings {
        let flags = &self.flags;
        AutopilotSettings {
            url: self.address.clone().or(flags.url.clone()),
            environment: flags.env.clone(),
            user: self.user.clone(),
            device: flags.device.clone(),
            browsers: flags.browser.names(),
            template: self.template,
            repository: self.repo.as_ref().map(|path| std::path::absolute(path).unwrap_or(path.clone())),
            max_pages: self.max_pages,
            max_areas: self.max_areas,
            max_cases: self.max_cases,
            budget: flags.budget,
            timeout: flags.timeout,
            allow_writes: flags.allow_writes,
            yes: flags.yes,
        }
    }
}

fn ask_for_approval(project: &Project, prompt: &ProposalPrompt<'_>) -> Result<bool> {
    loop {
        prompt.printer.rest();
        match TestPlan::read(project) {
            Err(error) => eprintln!("{error}"),
            Ok(plan) => {
                for area in &plan.areas {
                    println!("\n{BOLD}{}{BOLD:#}  {}", area.name, area.purpose);
                    area.cases.iter().for_each(|case| println!("  {}  {DIM}{}{DIM:#}", case.name, case.rationale));
                }
                println!("\n{}", count(plan.cases(), "case"));
            }
        }
        match prompt.ask("[a]pprove, [e]dit or [q]uit?").unwrap_or("q".into()).to_lowercase().as_str() {
            "a" | "approve" => return Ok(AutopilotCommand::Approve.give(project).map(|()| true)?),
            "e" | "edit" => prompt.edit_file(&TestPlan::path(project))?,
            "q" | "quit" => return Ok(false),
            _ => {}
        }
    }
}

fn print_status(state: &AutopilotState, is_running: bool) -> Exit {
    let row = |stage: AutopilotStage| {
        let (how, note) = match state.stages.get(&stage) {
            _ if is_running && state.current() == Some(stage) => (StageState::Running.to_string(), String::new()),
            Some((how, note)) => (how.to_string(), note.clone()),
            None => Default::default(),
        };
        [stage.number().to_string(), stage.to_string(), how, note]
    };
    terminal::print_table(["", "STAGE", "STATE", "NOTE"], &AutopilotStage::ALL.map(row));
    println!("Tokens used: {}", state.tokens);
    Exit::Passed
}
