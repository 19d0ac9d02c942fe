//! Starting the app by trodden.yaml's `start`, if nothing answers at its address. It ends with the last Trodden that uses it.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use tokio::net::TcpStream;
use tokio::process::{Child, Command};
use tokio::sync::Mutex;
use trodden_common::{Error, Masker, Result};
use trodden_flow::Time;
use trodden_traffic::route::is_loopback;
use url::Url;

use crate::environment::Environment;
use crate::lease::Lease;
use crate::parse_address;
use crate::project::Project;

const LOG_FILE: &str = "app.log";
const SHOWN_LINES: usize = 10;
/// How long the app has for ending by itself.
const GRACE: Duration = Duration::from_secs(5);

/// One for the process: a command that explores, verifies and runs needs the app for all three.
static STARTED: Mutex<Option<(Child, Lease)>> = Mutex::const_new(None);
/// On the apps that other Troddens have started.
static LEASES: Mutex<BTreeMap<PathBuf, Lease>> = Mutex::const_new(BTreeMap::new());

/// True if the app has been started just now. `start` is for the project's own address, and only on this machine.
pub async fn ensure_running(project: &Project, environment: &Environment) -> Result<bool> {
    let (Some(line), Some(url)) = (&project.config.start, &environment.url) else { return Ok(false) };
    let is_it = |own: &String| parse_address(own).is_ok_and(|own| own.origin() == url.origin());
    if !is_loopback(url) || project.config.url.as_ref().is_some_and(|own| !is_it(own)) {
        return Ok(false);
    }
    let (mut started, _lock) = (STARTED.lock().await, project.lock("app").await?);
    let leases = project.state_folder().join("app.users");
    if is_listening(url).await {
        if started.is_none() {
            LEASES.lock().await.extend(Lease::join(&leases).map(|lease| (leases, lease)));
        }
        return Ok(false);
    }
    end(started.take().map(|(child, _)| child)).await;
    let (lease, input) = Lease::create(&leases).map_err(Error::writing(&leases))?;
    let log = project.state_folder().join(LOG_FILE);
    let output = File::create(&log).and_then(|file| Ok((file.try_clone()?, file))).map_err(Error::writing(&log))?;
    let mut command = in_shell(line);
    command.current_dir(std::path::Path::new(".").join(project.home())).stdin(input).stdout(output.0).stderr(output.1);
    let failure = |what: String| {
        let (said, mut masker) = (std::fs::read(&log).unwrap_or_default(), Masker::default());
        crate::redactor::mask_known_secrets(&mut masker, project, environment);
        let said = masker.mask(String::from_utf8_lossy(&said));
        let lines = Vec::from_iter(said.lines().filter(|line| !line.trim().is_empty()));
        let last = lines[lines.len().saturating_sub(SHOWN_LINES)..].iter();
        let last = String::from_iter(last.map(|line| format!("\n  {}", trodden_common::shorten(line))));
        Error::App(format!("`{}` {what}; its output is in {}{last}", masker.mask(line), log.display()))
    };
    let child = command.spawn().map_err(|error| failure(format!("cannot be started: {error}")))?;
    let (child, _) = started.insert((child, lease));
    let (began, patience) = (Instant::now(), project.config.start_timeout.unwrap_or(Time(Duration::from_secs(60))));
    while !is_listening(url).await {
        let why = match child.try_wait() {
            Ok(None) if began.elapsed() < patience.0 => None,
            Ok(None) => Some(format!("has not answered at {} after {patience}", environment.address())),
            _ => Some("has failed".to_owned()),
        };
        if let Some(why) = why {
            end(started.take().map(|(child, _)| child)).await;
            return Err(failure(why));
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    Ok(true)
}

/// Ends the app, if this process has started it and no other is using it.
pub async fn stop() {
    LEASES.lock().await.clear();
    let started = STARTED.lock().await.take();
    end(started.and_then(|(child, lease)| lease.give_up().then_some(child))).await;
}

pub async fn is_listening(url: &Url) -> bool {
    // Browsers take any name below `localhost` for this machine, and resolvers need not.
    let host = url.host_str().map_or("", |host| if host.ends_with(".localhost") { "localhost" } else { host });
    let connecting = TcpStream::connect(format!("{host}:{}", url.port_or_known_default().unwrap_or_default()));
    tokio::time::timeout(Duration::from_secs(3), connecting).await.is_ok_and(|made| made.is_ok())
}

/// The outer shell waits for its input to close, as it does however the last Trodden ends, and then ends the whole group. A command
/// that succeeds may have left the app running behind it.
#[cfg(unix)]
fn in_shell(line: &str) -> Command {
    const WATCH: &str = r#"{ sh -c "$1" </dev/null || kill 0; } & read -r _; kill 0"#;
    let mut command = Command::new("sh");
    command.args(["-c", WATCH, "sh", line]).process_group(0);
    command
}

#[cfg(windows)]
fn in_shell(line: &str) -> Command {
    let mut command = Command::new("cmd");
    command.arg("/C").raw_arg(line);
    command
}

#[cfg(unix)]
async fn end(child: Option<Child>) {
    use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};
    let Some((group, mut child)) = child.and_then(|child| Some((Pid::from_raw(child.id()? as i32)?, child))) else {
        return;
    };
    _ = (kill_process_group(group, Signal::TERM), child.wait().await);
    let began = Instant::now();
    while test_kill_process_group(group).is_ok() {
        if began.elapsed() > GRACE {
            _ = kill_process_group(group, Signal::KILL);
            return;
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

#[cfg(windows)]
async fn end(child: Option<Child>) {
    if let Some(id) = child.and_then(|child| child.id()) {
        let mut kill = Command::new("taskkill");
        _ = tokio::time::timeout(GRACE, kill.args(["/T", "/F", "/PID", &id.to_string()]).output()).await;
    }
}
