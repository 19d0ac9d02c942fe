//! The `trodden` command. It parses flags, calls `app` and prints; it decides nothing itself.

mod commands;
mod console;
mod debugger;
mod demo;
mod exit;
mod help;
mod terminal;

use std::process::ExitCode;

use clap::{FromArgMatches, Parser};

use self::commands::Command;

#[derive(Parser)]
#[command(version, about, after_help = exit::HELP, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

/// Studio does on other threads what a command does on the main one, so they get a stack as large.
const STACK: usize = 8 << 20;

// The work is on this thread. The other hears signals and serves the mail while this one waits for an answer.
fn main() -> ExitCode {
    let Cli { command } = Cli::from_arg_matches(&help::command().get_matches()).unwrap_or_else(|error| error.exit());
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    if !matches!(command, Command::Server(_)) {
        runtime.worker_threads(1);
    }
    runtime.thread_stack_size(STACK).enable_all().build().expect("a thread can be started").block_on(run(command))
}

async fn run(command: Command) -> ExitCode {
    #[allow(deprecated, reason = "the other provider is a large C build, and only adds post-quantum key exchange")]
    let provider = rustls::crypto::ring::default_provider();
    _ = provider.install_default();
    exit::report_panics();
    trodden_common::warnings::print_with(|text| terminal::eprintln!("{0}warning{0:#}: {text}", terminal::WARN));
    let outcome = command.execute().await;
    trodden_project::web_server::stop().await;
    match outcome {
        Ok(exit) => exit,
        Err(error) => exit::report(&error),
    }
    .into()
}
