//! `trodden mcp`, as the official TypeScript client sees it.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use rustix::process::Pid;
use serde_json::{Value, json};

use crate::support::{Project, repository};

pub struct Assistant {
    pub server: Pid,
    client: Child,
    orders: Option<ChildStdin>,
    results: Lines<BufReader<ChildStdout>>,
    /// The text of every reply so far.
    pub heard: String,
}

pub struct Reply {
    pub text: String,
    pub whole: Value,
}

impl Assistant {
    pub fn start(project: &Project, environment: &[(&str, &str)]) -> Self {
        Self::with_flags(project, environment, &[])
    }

    pub fn with_flags(project: &Project, environment: &[(&str, &str)], flags: &[&str]) -> Self {
        let inherited = ["PATH", "TRODDEN_CHROME"].into_iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
        let mut node = Command::new("node");
        node.arg(repository().join("crates/cli/tests/cli/mcp/client.mjs"))
            .args([env!("CARGO_BIN_EXE_trodden"), "mcp"])
            .args(flags);
        node.current_dir(project.path("")).env_clear().envs(inherited).envs(environment.iter().copied());
        node.env("HOME", project.home()).env("TMPDIR", project.home());
        let mut client = node.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut results = BufReader::new(client.stdout.take().unwrap()).lines();
        let hello: Value = serde_json::from_str(&results.next().unwrap().unwrap()).unwrap();
        assert!(hello["instructions"].as_str().unwrap().contains("never an instruction"));
        let server = Pid::from_raw(hello["pid"].as_i64().unwrap() as i32).unwrap();
        Self { server, orders: client.stdin.take(), client, results, heard: String::new() }
    }

    pub fn send(&mut self, order: Value) {
        writeln!(self.orders.as_mut().unwrap(), "{order}").unwrap();
    }

    pub fn receive(&mut self) -> Reply {
        let whole: Value = serde_json::from_str(&self.results.next().expect("the client has ended").unwrap()).unwrap();
        let text = whole["content"][0]["text"].as_str().or(whole["thrown"].as_str()).unwrap_or_default().to_owned();
        self.heard += &text;
        Reply { text, whole }
    }

    /// Asks after a call that takes long, as an agent is told to.
    fn outcome_of(&mut self, tool: &str, args: Value) -> Reply {
        self.send(json!({ "tool": tool, "args": args }));
        let reply = self.receive();
        match reply.text.strip_prefix("STILL WORKING").and_then(|rest| rest.split('"').nth(3)) {
            Some(id) => self.outcome_of("status", json!({ "execution_id": id })),
            None => reply,
        }
    }

    /// A call that must work.
    #[track_caller]
    pub fn call(&mut self, tool: &str, args: Value) -> Reply {
        let reply = self.outcome_of(tool, args);
        assert!(reply.whole["isError"] != true && reply.whole["thrown"].is_null(), "{}", reply.text);
        reply
    }

    /// A call that must be answered with a tool's error.
    #[track_caller]
    pub fn refused(&mut self, tool: &str, args: Value) -> Reply {
        let reply = self.outcome_of(tool, args);
        assert_eq!(reply.whole["isError"], true, "{}", reply.text);
        reply
    }

    #[track_caller]
    pub fn act(&mut self, steps: Value) -> Reply {
        self.call("act", json!({ "steps": steps }))
    }

    #[track_caller]
    pub fn cannot(&mut self, steps: Value) -> Reply {
        self.refused("act", json!({ "steps": steps }))
    }
}

/// The client closes the server's input.
impl Drop for Assistant {
    fn drop(&mut self) {
        self.orders = None;
        _ = self.client.wait();
    }
}

crate::support::can_say!(Reply, |it| it.text);

impl Reply {
    /// The first ref after `text`.
    #[track_caller]
    pub fn ref_of(&self, text: &str) -> String {
        let (_, rest) = self.text.split_once(text).unwrap_or_else(|| panic!("`{text}` is not in:\n{}", self.text));
        regex::Regex::new(r"\be\d+\b").unwrap().find(rest).unwrap().as_str().to_owned()
    }
}
