//! The list of commands, in groups. clap has only one heading for them.

use std::fmt::Write;

use clap::{Command, CommandFactory};

use crate::Cli;
use crate::exit::Exit;
use crate::terminal::BOLD;

const GROUPS: [(&str, &str); 6] = [
    ("Start here", "demo shield prove record run studio"),
    ("Write tests", "init pick import draft explore generate enhance edit autopilot mcp"),
    ("Prove and repair them", "verify tidy check review heal fix audit"),
    ("Look after them", "list suite mv rm undo runs report history diff restore discard export source"),
    ("Teams", "login logout push pull trust status cancel github-token server worker"),
    ("This machine", "doctor install vault mail schema completions"),
];

pub fn command() -> Command {
    let (command, mut lists) = (Cli::command(), String::new());
    for (heading, names) in GROUPS {
        _ = writeln!(lists, "{BOLD}{heading}{BOLD:#}");
        for listed in names.split(' ').filter_map(|name| command.find_subcommand(name)) {
            _ = writeln!(lists, "  {:14}{}", listed.get_name(), listed.get_about().unwrap_or_default());
        }
        lists.push('\n');
    }
    command.help_template(format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{lists}`trodden COMMAND --help` has its flags.{{after-help}}"
    ))
}

pub fn print_completions(shell: clap_complete::Shell) -> Exit {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "trodden", &mut script);
    crate::terminal::print!("{}", String::from_utf8_lossy(&script));
    Exit::Passed
}
