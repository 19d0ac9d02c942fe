//! What all commands print with. Colour is dropped where the output is no terminal, or `NO_COLOR` is set.

mod activity;
mod assist;
pub mod output;
mod run;
mod steps;

use std::io::{IsTerminal, Write};

pub use activity::Activity;
use anstyle::{AnsiColor, Style};
pub use steps::StepList;
use trodden_flow::Diagnostic;

pub use self::assist::AssistPrinter;
pub(crate) use self::output::{eprint, eprintln, print, println};
pub use self::run::RunPrinter;

pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const WARN: Style = AnsiColor::Yellow.on_default().bold();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();

pub fn print_diagnostics(diagnostics: &[Diagnostic]) {
    for diagnostic in diagnostics {
        eprintln!("{}\n", diagnostic.render(None, true));
    }
}

pub fn print_json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    println!("{}", serde_json::to_string_pretty(value)?);
    Ok(())
}

/// Prints rows under a heading, each column as wide as its widest cell. A column with nothing in it is left out.
pub fn print_table<const N: usize>(heading: [&str; N], rows: &[[String; N]]) {
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).fold(heading[column].len(), usize::max);
    let widths: [usize; N] = std::array::from_fn(width);
    let line = |cells: [&str; N]| {
        let is_used = |column: &usize| rows.iter().any(|row| !row[*column].is_empty());
        let padded: Vec<_> = (0..N)
            .filter(is_used)
            .map(|column| (cells[column], widths[column]))
            .map(|(cell, width)| format!("{cell:width$}"))
            .collect();
        padded.join("  ").replace(char::is_control, " ").trim_end().to_owned()
    };
    println!("{DIM}{}{DIM:#}", line(heading));
    print!("{}", String::from_iter(rows.iter().map(|row| line(row.each_ref().map(String::as_str)) + "\n")));
}

pub fn local_time(moment: chrono::DateTime<chrono::Utc>) -> String {
    moment.with_timezone(&chrono::Local).format("%Y-%m-%d %H:%M").to_string()
}

pub fn bold(text: &str) -> String {
    format!("{BOLD}{text}{BOLD:#}")
}

pub fn can_ask() -> bool {
    std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
}

/// In lower case. `None` if there is nobody to ask.
pub fn ask(question: &str) -> Option<String> {
    ask_verbatim(question).map(|answer| answer.to_lowercase())
}

pub fn ask_verbatim(question: &str) -> Option<String> {
    if !can_ask() {
        return None;
    }
    eprint!("{question} ");
    std::io::stderr().flush().ok()?;
    Some(std::io::stdin().lines().next()?.ok()?.trim().to_owned())
}

pub fn confirm(question: &str) -> Option<bool> {
    ask(&format!("{question} [y/N]")).map(|answer| answer == "y" || answer == "yes")
}

/// A line from a page or a model must not be able to pass for one of ours.
pub fn one_line(text: &str) -> String {
    text.trim().replace(char::is_control, " ")
}
