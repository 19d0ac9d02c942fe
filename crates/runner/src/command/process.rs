//! One run of a command, within a time limit. Nothing that it starts outlives it.

use std::collections::HashMap;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use tokio::io::{AsyncRead, AsyncReadExt};
use trodden_common::Masker;
use trodden_flow::{Command, Time, fs};

use super::judge::judge;
use crate::command::output::{CommandOutput, KEPT_BYTES, last_lines};
use crate::settings::AppSettings;

const RUN_FOLDER: &str = "TRODDEN_RUN_DIR";
/// How long the pipes are read after the end. Only a process that got away keeps them open.
const LAST_WORDS: Duration = Duration::from_secs(1);
const SHOWN_LINES: usize = 10;

pub(crate) struct CommandRun<'a> {
    pub app: &'a AppSettings,
    /// The program first. There is at least that.
    pub arguments: &'a [String],
    /// The job has a value for each.
    pub credentials: &'a [String],
    pub time_limit: Duration,
}

pub(crate) struct EndedCommand {
    pub observation: CommandOutput,
    /// It was killed at its time limit.
    pub is_overdue: bool,
    output: String,
}

/// A command and all that it has started. They are killed when this is dropped, as on a cancel.
struct ProcessGroup<'a> {
    leader: u32,
    folder: &'a Path,
}

impl CommandRun<'_> {
    /// An error says why the command could not start.
    pub async fn run(&self) -> Result<EndedCommand, String> {
        let cannot_start = |error: std::io::Error| {
            format!("`{}` cannot be started from the project's root: {error}", self.arguments[0])
        };
        // What a command logs may hold secrets, so the folder is private and goes when it has been read.
        let folder = fs::private_folder("trodden-run-", None).map_err(cannot_start)?;
        let began = Instant::now();
        let mut child = self.command(folder.path()).and_then(|mut command| command.spawn()).map_err(cannot_start)?;
        let family = ProcessGroup { leader: child.id().expect("it has not been waited for"), folder: folder.path() };
        let (stdout, stderr) = (child.stdout.take().expect("it is piped"), child.stderr.take().expect("it is piped"));

        let (mut out, mut err) = (Vec::new(), Vec::new());
        let (exit, duration) = {
            let reading = async { tokio::join!(keep_end(stdout, &mut out), keep_end(stderr, &mut err)) };
            let mut reading = std::pin::pin!(futures_util::future::maybe_done(reading));
            let mut waiting = std::pin::pin!(tokio::time::timeout(self.time_limit, child.wait()));
            let exit = tokio::select! { exit = &mut waiting => exit, () = &mut reading => waiting.await };
            let duration = began.elapsed();
            drop(family);
            _ = tokio::time::timeout(LAST_WORDS, reading).await;
            (exit, duration)
        };
        let is_overdue = exit.is_err();
        let exit_code = exit.ok().and_then(|status| status.ok()?.code());
        let output = format!("{}\n{}", last_lines(&out), last_lines(&err));
        Ok(EndedCommand {
            observation: CommandOutput::read(folder.path(), exit_code, &output, duration),
            is_overdue,
            output,
        })
    }

    pub fn overdue_message(&self) -> String {
        format!("the command had not ended after {}, so it was killed with its children", Time(self.time_limit))
    }

    fn command(&self, folder: &Path) -> std::io::Result<tokio::process::Command> {
        let root = std::path::absolute(Path::new(".").join(self.app.project.home()))?;
        let program = Path::new(&self.arguments[0]);
        // Platforms differ on which folder a relative program is found from.
        let program = if program.components().count() > 1 { root.join(program) } else { program.to_owned() };
        let mut command = tokio::process::Command::new(program);
        command.args(&self.arguments[1..]).current_dir(root).kill_on_drop(true);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command.envs(self.credentials.iter().filter_map(|name| self.app.variables.get_key_value(name)));
        command.envs(self.app.environment.url.iter().map(|url| ("TRODDEN_URL", url.as_str())));
        command.envs(self.app.headed.then_some(("TRODDEN_HEADED", "1"))).env(RUN_FOLDER, folder);
        #[cfg(unix)]
        command.process_group(0);
        Ok(command)
    }
}

impl EndedCommand {
    /// `problem`, and the last lines that the command wrote. They are masked before they are cut.
    pub fn explain(&self, problem: &str, masker: &Masker) -> String {
        let said = masker.mask(if self.output.trim().is_empty() { &self.observation.log } else { &self.output });
        let lines: Vec<_> = said.lines().filter(|line| !line.trim().is_empty()).collect();
        let shown = lines[lines.len().saturating_sub(SHOWN_LINES)..].iter();
        let shown: String = shown.map(|line| format!("\n  {}", trodden_common::shorten(line))).collect();
        let problem = masker.mask(problem);
        if shown.is_empty() { problem.to_string() } else { format!("{problem}; it last wrote:{shown}") }
    }
}

/// A command inherits the environment, and may print secrets from it that no flow names.
pub(super) fn inherited_secrets() -> HashMap<String, String> {
    // Anything shorter is more likely a switch, such as `true`.
    const SHORTEST: usize = 6;
    let all =
        std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    all.filter(|(name, value)| value.len() >= SHORTEST && trodden_project::sounds_secret(name)).collect()
}

pub(crate) fn mask_inherited_secrets(masker: &mut Masker) {
    for (name, value) in inherited_secrets() {
        masker.add(&value, &trodden_flow::template::placeholder(&name));
    }
}

async fn keep_end(mut stream: impl AsyncRead + Unpin, kept: &mut Vec<u8>) {
    while stream.read_buf(kept).await.is_ok_and(|count| count > 0) {
        if kept.len() > 2 * KEPT_BYTES {
            kept.drain(..kept.len() - KEPT_BYTES - 1);
        }
    }
}

impl Drop for ProcessGroup<'_> {
    #[cfg(unix)]
    fn drop(&mut self) {
        use std::os::unix::ffi::OsStrExt;

        use rustix::process::{Pid, Signal, kill_process, kill_process_group};

        if let Some(group) = Pid::from_raw(self.leader as i32) {
            _ = kill_process_group(group, Signal::KILL);
        }
        // A bot's browser often leaves the group. On Linux, the run folder in its environment still tells whose it is.
        let mark = [RUN_FOLDER.as_bytes(), b"=", self.folder.as_os_str().as_bytes()].concat();
        for entry in std::fs::read_dir("/proc").into_iter().flatten().flatten() {
            if let Some(pid) = entry.file_name().to_str().and_then(|name| Pid::from_raw(name.parse().ok()?))
                && let Ok(environment) = std::fs::read(entry.path().join("environ"))
                && environment.split(|byte| *byte == 0).any(|variable| variable == mark)
            {
                _ = kill_process(pid, Signal::KILL);
            }
        }
    }

    #[cfg(windows)]
    fn drop(&mut self) {
        let mut kill = std::process::Command::new("taskkill");
        _ = kill.args(["/T", "/F", "/PID", &self.leader.to_string()]).current_dir(self.folder).output();
    }
}

/// A `command` step.
pub(crate) async fn run_step(
    app: &AppSettings,
    command: &Command,
    timeout: Option<Time>,
    masker: &Masker,
) -> trodden_browser::Result<()> {
    // A copy, because the attempt's secrets are handed to the browser, to be covered in pictures.
    let mut masker = masker.clone();
    mask_inherited_secrets(&mut masker);
    let (arguments, credentials) = (command.arguments(), &command.credentials);
    let launch = CommandRun { app, arguments, credentials, time_limit: command.time_limit(timeout) };
    let ended = launch.run().await.map_err(trodden_browser::Error::Refused)?;
    let problems =
        if ended.is_overdue { vec![launch.overdue_message()] } else { judge(&ended.observation, &command.expect) };
    if problems.is_empty() {
        Ok(())
    } else {
        Err(trodden_browser::Error::Refused(ended.explain(&problems.join("; "), &masker)))
    }
}
