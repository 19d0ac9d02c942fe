//! `mcp`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use trodden_common::Error;
use trodden_mcp::clients::Client;
use trodden_project::AppOptions;

use super::browser_flag::BrowserFlag;
use crate::exit::{Exit, Interrupts};
use crate::terminal::println;
use crate::terminal::{self, GOOD};

const CHOICES: &str = "claude, cursor, vscode, codex, all or none";

#[derive(Args)]
pub struct Mcp {
    /// The project's folder [default: the current one]
    #[arg(long, value_name = "FOLDER")]
    dir: Option<PathBuf>,
    #[command(flatten)]
    browser: BrowserFlag,
    /// Show the browser
    #[arg(long)]
    headed: bool,
    /// After how long a call is answered with an id to ask after. Many clients give up at 60s
    #[arg(long, value_name = "TIME", default_value = "50s")]
    patience: trodden_flow::Time,
}

impl Mcp {
    pub async fn execute(self) -> Result<Exit> {
        if let Some(folder) = &self.dir {
            std::env::set_current_dir(folder)
                .map_err(|error| Error::Request(format!("{}: {error}", folder.display())))?;
        }
        let served = trodden_mcp::serve(
            AppOptions { browsers: self.browser.names(), headed: self.headed, ..AppOptions::default() },
            self.patience.0,
            &Interrupts::listen()?.next(),
        )
        .await;
        // After a signal, a thread is still reading standard input, and the runtime would wait for it.
        std::process::exit(served.map_or_else(|error| crate::exit::report(&error.into()), |()| Exit::Passed) as i32)
    }
}

/// Words that name coding agents, between commas or spaces.
pub fn parse_clients(words: &str) -> Result<Vec<Client>, Error> {
    let mut clients = Vec::new();
    for word in words.to_lowercase().split([',', ' ']).filter(|word| !["", "none", "n", "no"].contains(word)) {
        let named = Vec::from_iter(Client::ALL.into_iter().filter(|it| word == "all" || it.word() == word));
        if named.is_empty() {
            return Err(Error::Request(format!("`{word}` is no coding agent that Trodden knows; give {CHOICES}")));
        }
        clients.extend(named);
    }
    Ok(clients)
}

/// Asks, if no flag has said and there is somebody to ask.
pub fn offer_registration(chosen: Option<Vec<Client>>) -> Result<()> {
    let ask = || terminal::ask(&format!("Register Trodden's MCP server with a coding agent? [{CHOICES}]"));
    let Some(clients) = chosen.map(Ok).or_else(|| ask().as_deref().map(parse_clients)).transpose()? else {
        println!("For a coding agent: trodden init --mcp AGENT, with {CHOICES}");
        return Ok(());
    };
    let mut refusals = Vec::new();
    for client in clients {
        match client.register(Path::new("")) {
            Ok(Some(path)) => println!("  {GOOD}+{GOOD:#} {}", path.display()),
            Ok(None) => println!("    {} has Trodden already", client.file()),
            Err(error) => refusals.push(error.to_string()),
        }
    }
    if refusals.is_empty() { Ok(()) } else { Err(Error::Request(refusals.join("\n")).into()) }
}
