//! The `trodden` command. It parses flags, calls the engine and prints; it decides nothing itself.

mod commands;
mod demo;
mod exit;
mod terminal;

use std::process::ExitCode;

use clap::Parser;

use crate::commands::Command;

#[derive(Parser)]
#[command(version, about, after_help = exit::HELP, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

// The work is on this thread. The other hears signals and serves the mail while this one waits for an answer.
#[tokio::main(worker_threads = 1)]
async fn main() -> ExitCode {
    #[allow(deprecated, reason = "the other provider is a large C build, and only adds post-quantum key exchange")]
    let provider = rustls::crypto::ring::default_provider();
    _ = provider.install_default();
    exit::report_panics();
    let outcome = Cli::parse().command.execute().await;
    trodden_engine::app::stop().await;
    match outcome {
        Ok(exit) => exit,
        Err(error) => exit::report(&error),
    }
    .into()
}
