//! The tools. Each is the type of its arguments, whose doc comments are what the agent reads.

mod auditing;
mod browser;
mod follower;
mod healing;
mod listing;
mod moving;
mod people;
mod proving;
mod running;
mod save_suite;
mod saving;
mod surveying;
mod tasks;
mod team;

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use rmcp::model::{Tool, ToolAnnotations};
use serde_json::Value;
use tokio::sync::{MappedMutexGuard, Mutex, MutexGuard};
use tokio_util::sync::CancellationToken;
use trodden_app::agent::{AgentSession, AppAddress, Reply, arguments, open_app, tools};
use trodden_common::{Error, Result};
use trodden_project::{AppOptions, Hints, Project};

use self::browser::Shared;
use crate::caller::{Call, Caller};

const HINTS: Hints = Hints {
    allow_writes: "add `allow_writes`",
    sign_in: "sign in with `test` and `act`, save that with `people`, and give it as `session`",
    limits: "the limit of pages or time",
    probe_afresh: "`run_mode: interactive`",
    overwrite: "delete it first",
};

pub struct Server {
    /// The app that was last named, and the passwords that steps were given as they are.
    options: RefCell<AppOptions>,
    test: Mutex<Option<AgentSession>>,
    executions: follower::Executions,
    signing_in: team::SigningIn,
    tasks: tasks::Tasks,
    stop: CancellationToken,
}

macro_rules! tools {
    ($($name:literal $(if $reads:literal)? => $arguments:ty,)+) => {
        pub fn catalogue() -> Vec<Tool> {
            vec![$({
                let schema = Arc::new(arguments::listed_schema::<$arguments>());
                Tool::new($name, arguments::description::<$arguments>(), schema)
                    $(.annotate(ToolAnnotations::new().read_only($reads == "it only reads")))?
            }),+]
        }

        impl Server {
            async fn call(&self, tool: &str, arguments: Value, caller: &Caller) -> Result<Reply> {
                match tool {
                    $($name => Box::pin(arguments::read::<$arguments>(arguments)?.call(self, caller)).await,)+
                    _ => Err(Error::Request(format!("there is no such tool; there are {}", [$($name),+].join(", ")))),
                }
            }
        }
    };
}

tools! {
    "test" => browser::Begin,
    "act" => tools::Act,
    "look" if "it only reads" => tools::Look,
    "tabs" => browser::Tabs,
    "people" => people::People,
    "save_flow" => saving::SaveFlow,
    "save_suite" => save_suite::SaveSuite,
    "move" => moving::MoveFlow,
    "explore" if "it only reads" => surveying::Explore,
    "vibe_shield" => surveying::Shield,
    "security_audit" => auditing::Audit,
    "prove" => proving::Prove,
    "run" => running::Run,
    "status" if "it only reads" => running::Status,
    "cancel" => running::Cancel,
    "list" if "it only reads" => listing::List,
    "heal" if "it only reads" => healing::Heal,
    "setup" => team::Setup,
    "github_token" => team::GithubToken,
}

impl Server {
    pub fn new(options: AppOptions, patience: std::time::Duration, stop: CancellationToken) -> Self {
        let (test, executions, signing_in) = Default::default();
        Self {
            options: AppOptions { hints: HINTS, ..options }.into(),
            test,
            executions,
            signing_in,
            tasks: tasks::Tasks::new(patience),
            stop,
        }
    }

    pub async fn answer(self: Rc<Self>, Call { tool, arguments, caller }: Call) {
        let mut work = std::pin::pin!(self.reply_to(&tool, arguments, &caller));
        // Those two wait no longer than that by themselves.
        let may_go_on = !["status", "cancel"].contains(&tool.as_str());
        tokio::select! {
            reply = &mut work => caller.reply(reply),
            () = tokio::time::sleep(self.tasks.patience), if may_go_on => {
                let kept = self.tasks.detach(&tool, &caller);
                kept.send_replace(Some(work.await));
            }
        }
    }

    async fn reply_to(&self, tool: &str, arguments: Value, caller: &Caller) -> Reply {
        let mut work = std::pin::pin!(self.call(tool, arguments, caller));
        let outcome = match self.stop.run_until_cancelled(&mut work).await {
            Some(outcome) => outcome,
            None => {
                caller.cancel.cancel();
                work.await
            }
        };
        outcome.unwrap_or_else(|error| {
            let whose = if error.is_bad_input() {
                "Error"
            } else {
                "Trodden or its browser failed, which says nothing of the app"
            };
            Reply { is_failure: true, ..format!("{whose}: {error}").into() }
        })
    }

    /// Read anew for each call, since the user and other servers edit it too.
    fn project(&self) -> Result<Project> {
        let project = Project::find(Path::new("."))?;
        let root = Path::new(".").join(&project.root).canonicalize().unwrap_or_default();
        // Every file below the root may be uploaded.
        if root.parent().is_none()
            || dirs::home_dir().and_then(|home| home.canonicalize().ok()) == Some(root) && project.config.url.is_none()
        {
            return Err(Error::Request(
                "the server was started outside any project; the user gives it `--dir FOLDER`".into(),
            ));
        }
        Ok(project)
    }

    fn options(&self) -> AppOptions {
        self.options.borrow().clone()
    }

    /// Makes `url` the app that later calls mean, and has trodden.yaml say so if it names none.
    async fn move_to(&self, url: Option<&str>, name: Option<&str>) -> Result<(Project, AppAddress)> {
        let (project, place) = open_app(&self.project()?, &self.options(), url, name).await?;
        self.options.replace(place.options.clone());
        Ok((project, place))
    }

    async fn open_test(&self) -> Result<MappedMutexGuard<'_, AgentSession>> {
        let mut test = self.test.lock().await;
        let why = match test.take_if(|test| !test.is_alive()) {
            Some(_) => "the browser has closed; call `test` to begin again",
            None => "no test is open; call `test` first",
        };
        let mut test = MutexGuard::try_map(test, Option::as_mut).map_err(|_| Error::Request(why.into()))?;
        test.follow(&self.project()?);
        Ok(test)
    }
}
