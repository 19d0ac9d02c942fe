//! A virtual X display.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};

pub struct Display {
    server: Child,
    pub name: String,
}

impl Display {
    pub fn start() -> Self {
        let mut xvfb = Command::new("Xvfb");
        // It would otherwise start anew whenever an xdotool leaves, and turn away a browser that comes just then.
        xvfb.args(["-noreset", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1400x1000x24"])
            .stdout(Stdio::piped());
        let mut server = xvfb.stderr(Stdio::null()).spawn().expect("scripts/setup installs Xvfb");
        let number = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { server, name: format!(":{number}") }
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        _ = kill_process(Pid::from_child(&self.server), Signal::TERM);
        _ = self.server.wait();
    }
}
