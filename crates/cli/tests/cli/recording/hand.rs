//! Real pointer and keyboard input, through the X server.

use std::process::Command;
use std::time::Duration;

use super::{FLOW, NODE_MODULES, steps};
use crate::support::{Display, Outcome, Project, Running, Server, wait_until};

/// Lays each `.at` element at the row that its `--row` gives, and reports where on the screen the page is.
pub const GRID: &str = "<style>.at { position: absolute; left: 20px; top: calc(100px + 60px * var(--row)); margin: 0;
    width: 200px; height: 40px; box-sizing: border-box }</style>
    <script>addEventListener('mousemove', (e) => fetch('/_ledger/origin', { method: 'POST',
    body: [e.screenX - e.clientX, e.screenY - e.clientY] }), { once: true })</script>";

pub struct Hand<'a> {
    project: &'a Project,
    server: &'a Server,
    recorder: Running,
    display: Display,
    origin: (i32, i32),
    at: (i32, i32),
}

/// The middle of a row of [`GRID`].
pub fn row(number: i32) -> (i32, i32) {
    (120, 120 + 60 * number)
}

impl<'a> Hand<'a> {
    pub fn record(project: &'a Project, server: &'a Server, flags: &str) -> Self {
        Self::at(project, server, &format!("record --out {FLOW} {flags}"))
    }

    /// At the window that the command opens.
    pub fn at(project: &'a Project, server: &'a Server, line: &str) -> Self {
        let display = Display::start();
        let command = project.command(line).env("NODE_PATH", NODE_MODULES);
        let recorder = command.env("DISPLAY", &display.name).spawn();
        let mut hand = Self { project, server, recorder, display, origin: (0, 0), at: (0, 0) };
        hand.find_page();
        hand
    }

    /// Waits for a page that the pointer has not been on yet.
    pub fn find_page(&mut self) {
        let (known, mut wiggle) = (self.server.ledger("origin").len(), 0);
        wait_until("the page feels the pointer", || {
            assert!(!self.recorder.has_ended(), "{}", self.recorder.wait().output());
            wiggle = 1 - wiggle;
            self.xdotool(&["mousemove", &(500 + wiggle).to_string(), "600"]);
            self.server.ledger("origin").len() > known
        });
        let origin = self.server.ledger("origin").pop().unwrap();
        let (x, y) = origin.split_once(',').unwrap();
        self.origin = (x.parse().unwrap(), y.parse().unwrap());
        self.at = (500 - self.origin.0, 600 - self.origin.1);
        self.rest();
    }

    pub fn xdotool(&self, args: &[&str]) {
        assert!(Command::new("xdotool").args(args).env("DISPLAY", &self.display.name).status().unwrap().success());
        std::thread::sleep(Duration::from_millis(25));
    }

    /// A person's pace, which also keeps two clicks from being one double click.
    pub fn rest(&self) {
        std::thread::sleep(Duration::from_millis(600));
    }

    /// Moves in a straight line, over whatever lies between.
    pub fn go(&mut self, to: (i32, i32)) -> &mut Self {
        for step in 1..=6 {
            let x = self.origin.0 + self.at.0 + (to.0 - self.at.0) * step / 6;
            let y = self.origin.1 + self.at.1 + (to.1 - self.at.1) * step / 6;
            self.xdotool(&["mousemove", &x.to_string(), &y.to_string()]);
        }
        self.at = to;
        self.rest();
        self
    }

    pub fn click(&mut self, at: (i32, i32)) -> &mut Self {
        self.go(at).xdotool(&["click", "1"]);
        self
    }

    pub fn drag(&mut self, from: (i32, i32), to: (i32, i32)) -> &mut Self {
        self.go(from).xdotool(&["mousedown", "1"]);
        self.go(to).xdotool(&["mouseup", "1"]);
        self
    }

    pub fn write(&mut self, text: &str) -> &mut Self {
        self.xdotool(&["type", "--delay", "30", text]);
        self
    }

    pub fn key(&mut self, key: &str) -> &mut Self {
        self.xdotool(&["key", key]);
        self.rest();
        self
    }

    /// Waits until the last step on disk starts with `text`.
    #[track_caller]
    pub fn sees(&mut self, text: &str) -> &mut Self {
        for _ in 0..1500 {
            if steps(self.project).last().is_some_and(|last| last.starts_with(text)) {
                return self;
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        panic!("the last step is not `{text}`: {:#?}", steps(self.project));
    }

    pub fn reads(&mut self, text: &str) -> &mut Self {
        wait_until(&format!("`{text}` is printed"), || self.recorder.printed().contains(text));
        self
    }

    pub fn interrupt(&mut self) -> &mut Self {
        self.recorder.signal(rustix::process::Signal::INT);
        self
    }

    pub fn kill_browser(&mut self) -> &mut Self {
        self.recorder
            .browsers()
            .into_iter()
            .for_each(|pid| _ = rustix::process::kill_process(pid, rustix::process::Signal::KILL));
        self
    }

    pub fn outcome(&mut self) -> Outcome {
        self.recorder.wait()
    }
}
