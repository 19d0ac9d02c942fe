//! The vault, and the mail catcher by itself.

use std::io::IsTerminal;

use anyhow::Result;
use clap::{Args, Subcommand};
use trodden_app::MailCatcher;
use trodden_common::Error;
use trodden_project::vault::{self, VaultScope};
use trodden_project::{Environment, MailConfig, Project};

use super::project;
use crate::exit::{Exit, Interrupts};
use crate::terminal;
use crate::terminal::println;

#[derive(Subcommand)]
pub enum Vault {
    /// Keep a secret. Its value is asked for, or read from standard input
    Set(Entry),
    /// List the names in the vault
    List,
    /// Forget a secret
    Rm(Entry),
}

#[derive(Args)]
pub struct Entry {
    /// As flows write it, such as BUYER_PASSWORD
    name: String,
    /// For this environment only
    #[arg(long, value_name = "NAME")]
    env: Option<String>,
    /// For every project, not just this one
    #[arg(long)]
    global: bool,
    /// A value given here by mistake, which clap's own refusal would print.
    #[arg(hide = true)]
    stray: Vec<String>,
}

#[derive(Args)]
pub struct Mail {
    /// The port that the app sends to [default: trodden.yaml's, or else 2525]
    #[arg(long, value_name = "N")]
    smtp_port: Option<u16>,
    /// The port that exported specs read from
    #[arg(long, value_name = "N", default_value_t = 8025)]
    port: u16,
}

impl Vault {
    pub fn execute(self) -> Result<Exit> {
        match self {
            Self::Set(entry) => {
                vault::Vault::check_name(&entry.name)?;
                let project = entry.project()?;
                if let Some(project) = &project {
                    Environment::choose(&project.config, entry.env.as_deref(), None)?;
                }
                let reach = VaultScope::of(project.as_ref(), entry.env.as_deref());
                let value = match std::io::stdin().is_terminal() {
                    true => rpassword::prompt_password(format!("Value of {}: ", entry.name))?,
                    false => std::io::read_to_string(std::io::stdin())?,
                };
                vault::Vault::set(&entry.name, reach, value.trim_end_matches(['\r', '\n']))?;
                println!("Kept {}.", entry.name);
            }
            Self::Rm(entry) => {
                vault::Vault::remove(&entry.name, &VaultScope::of(entry.project()?.as_ref(), entry.env.as_deref()))?;
                println!("Forgot {}.", entry.name);
            }
            Self::List => {
                let row = |(name, reach): (&str, &VaultScope)| {
                    let project = reach.project.as_ref().map(|root| root.display().to_string());
                    [
                        name.to_owned(),
                        reach.environment.clone().unwrap_or("all".into()),
                        project.unwrap_or("all".into()),
                    ]
                };
                match &vault::Vault::open()?.list().into_iter().map(row).collect::<Vec<_>>()[..] {
                    [] => println!("The vault is empty."),
                    rows => terminal::print_table(["NAME", "ENVIRONMENT", "PROJECT"], rows),
                }
            }
        }
        Ok(Exit::Passed)
    }
}

impl Entry {
    /// Absent for every project.
    fn project(&self) -> Result<Option<Project>> {
        if !self.stray.is_empty() {
            return Err(
                Error::Request("give only the name; a value is asked for, or read from standard input".into()).into()
            );
        }
        Ok((!self.global).then(project).transpose()?)
    }
}

impl Mail {
    pub async fn execute(self) -> Result<Exit> {
        let configured = if let Some(MailConfig::Smtp(port)) = project()?.config.mail { port } else { 2525 };
        let (smtp_port, stop) = (self.smtp_port.unwrap_or(configured), Interrupts::listen()?.next());
        let mut catcher = MailCatcher::listen(smtp_port).await?;
        let address = catcher.serve_api(self.port).await?;
        println!("Catching mail on 127.0.0.1:{smtp_port}. For exported tests: MAILPIT_URL=http://{address}");
        stop.cancelled().await;
        Ok(Exit::Passed)
    }
}
