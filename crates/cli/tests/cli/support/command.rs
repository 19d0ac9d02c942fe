//! Running the real binary, and what came of it.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

/// Ends a test that hangs. Nothing is meant to come near it.
const PATIENCE: Duration = Duration::from_secs(300);

pub struct Trodden {
    command: Command,
    home: PathBuf,
    input: Stdio,
    /// In place of the file for standard error.
    terminal: Option<File>,
}

/// Killed when it is dropped.
pub struct Running {
    child: Child,
    home: PathBuf,
    streams: [File; 2],
}

pub struct Outcome {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Trodden {
    pub(super) fn new(folder: &Path, home: &Path) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_trodden"));
        let inherited = ["PATH", "TRODDEN_BROWSER", "TRODDEN_CHROME", "TRODDEN_FIREFOX", "TRODDEN_FIXTURES"]
            .into_iter()
            .filter_map(|name| Some((name, std::env::var_os(name)?)));
        command.current_dir(folder).env_clear().envs(inherited).env("HOME", home).env("TMPDIR", home);
        Self { command, home: home.to_owned(), input: Stdio::null(), terminal: None }
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        // A test that brings a Chromium of its own is about that one.
        if name == "TRODDEN_CHROME" {
            self.command.env_remove("TRODDEN_BROWSER");
        }
        self.command.env(name, value);
        self
    }

    /// Lets it find the repository's Playwright.
    pub fn with_playwright(self) -> Self {
        self.env("NODE_PATH", super::repository().join("node_modules"))
    }

    pub fn input(self, text: &str) -> Self {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(text.as_bytes()).and_then(|()| file.rewind()).unwrap();
        Self { input: file.into(), ..self }
    }

    pub fn at(self, keyboard: &super::Keyboard) -> Self {
        Self { input: keyboard.terminal().into(), terminal: Some(keyboard.terminal()), ..self }
    }

    /// Has `wrapper` start it.
    pub fn through(self, wrapper: &[&str]) -> Self {
        let (mut command, inner) = (Command::new(wrapper[0]), self.command);
        command.args(&wrapper[1..]).arg(inner.get_program()).args(inner.get_args());
        command.env_clear().envs(inner.get_envs().filter_map(|(name, value)| Some((name, value?))));
        command.current_dir(inner.get_current_dir().unwrap());
        Self { command, ..self }
    }

    pub fn inside(mut self, folder: impl AsRef<Path>) -> Self {
        self.command.current_dir(folder);
        self
    }

    pub fn spawn(mut self) -> Running {
        let streams = [(); 2].map(|()| tempfile::tempfile().unwrap());
        let [stdout, stderr] = streams.each_ref().map(|file| file.try_clone().unwrap());
        let child =
            self.command.stdin(self.input).stdout(stdout).stderr(self.terminal.unwrap_or(stderr)).spawn().unwrap();
        Running { child, home: self.home, streams }
    }

    pub fn run(self) -> Outcome {
        self.spawn().wait()
    }
}

impl Running {
    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Its standard output so far.
    pub fn printed(&self) -> String {
        let mut start = vec![0; 1 << 16];
        let length = std::os::unix::fs::FileExt::read_at(&self.streams[0], &mut start, 0).unwrap();
        String::from_utf8_lossy(&start[..length]).into_owned()
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    pub fn browsers(&self) -> Vec<Pid> {
        browsers_in(&self.home)
    }

    pub fn wait(&mut self) -> Outcome {
        wait_until("trodden ends", || self.has_ended());
        let [stdout, stderr] = self.streams.each_mut().map(|file| {
            let mut text = String::new();
            file.rewind().and_then(|()| file.read_to_string(&mut text)).unwrap();
            text
        });
        Outcome { code: self.child.wait().unwrap().code(), stdout, stderr }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

super::can_say!(Outcome, |it| it.output());

impl Outcome {
    pub fn output(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}", self.output());
        self
    }

    /// Asserts that either stream holds `text`.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in:\n{}", self.output()))
    }

    /// The results of a run with `--json`.
    #[track_caller]
    pub fn flows(&self) -> Vec<Value> {
        self.json()["flows"].as_array().expect("a run has flows").clone()
    }

    /// Each flow of a run with `--json`, as "NAME: FIELD".
    #[track_caller]
    pub fn each(&self, field: &str) -> Vec<String> {
        let line =
            |flow: &Value| format!("{}: {}", flow["name"].as_str().unwrap(), flow[field].as_str().unwrap_or("-"));
        self.flows().iter().map(line).collect()
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// The live browser processes whose profile is in a project's temporary folder. Linux only.
pub fn browsers_in(home: &Path) -> Vec<Pid> {
    let mark = format!("{}/trodden-browser-", home.display());
    let is_ours = |entry: &fs::DirEntry| {
        fs::read(entry.path().join("cmdline")).is_ok_and(|line| String::from_utf8_lossy(&line).contains(&mark))
    };
    let processes = fs::read_dir("/proc").unwrap().flatten().filter(is_ours);
    processes.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)).collect()
}
