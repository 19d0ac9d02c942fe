//! The commands that serve a team.

use std::net::IpAddr;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use trodden_app::team::{Queue, Team, WorkerOptions};
use trodden_server::Settings;

use super::project;
use crate::exit::{Exit, Interrupts};
use crate::terminal::println;

#[derive(Args)]
pub struct Server {
    /// 0 takes any that is free
    #[arg(long, default_value_t = 7350, value_name = "N")]
    port: u16,
    /// The address to listen at. 0.0.0.0 is every one of this machine's
    #[arg(long, default_value = "127.0.0.1", value_name = "IP")]
    host: IpAddr,
    /// The server's own folder
    #[arg(long, default_value = "trodden-data", value_name = "DIR")]
    data: PathBuf,
    /// The address at which people reach it, such as https://trodden.example.com
    #[arg(long, env = "TRODDEN_SERVER_URL")]
    url: Option<String>,
    /// A postgres:// address [default: SQLite, in the folder]
    #[arg(long, env = "TRODDEN_DATABASE", hide_env_values = true, value_name = "URL")]
    database: Option<String>,
    /// An s3://BUCKET address, with the AWS_* variables [default: files, in the folder]
    #[arg(long, env = "TRODDEN_STORAGE", value_name = "URL")]
    storage: Option<String>,
    /// Take a client's address from the X-Forwarded-For that your proxy sets
    #[arg(long)]
    behind_proxy: bool,
    /// Delete runs and audits after so many days, but for the latest. 0 keeps all
    #[arg(long, env = "TRODDEN_KEEP_DAYS", default_value_t = 90, value_name = "N")]
    keep_days: u16,
    /// Print a link at which this account gets a new password, and end
    #[arg(long, value_name = "EMAIL")]
    reset_password: Option<String>,
}

#[derive(Args)]
pub struct Worker {
    /// The address of NATS
    #[arg(long, env = "TRODDEN_QUEUE", hide_env_values = true, value_name = "URL")]
    queue: String,
    /// How many flows run at once [default: one for each core, at most 8]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=64))]
    workers: Option<u8>,
    /// An address of the app's, beside those of trodden.yaml
    #[arg(long, env = "TRODDEN_URL", hide_env_values = true)]
    url: Option<String>,
    /// Give the flows from the queue the power of your own, at any address
    #[arg(long)]
    trust: bool,
}

impl Server {
    pub async fn execute(self) -> Result<Exit> {
        let Self { port, host, data, behind_proxy: is_behind_proxy, keep_days, .. } = self;
        let [url, database, storage] =
            [self.url, self.database, self.storage].map(|it| it.filter(|text| !text.is_empty()));
        let settings = Settings { data, host, port, url, database, storage, is_behind_proxy, keep_days };
        if let Some(email) = &self.reset_password {
            println!("This link works once, for a day: {}", settings.reset_password(email).await?);
            return Ok(Exit::Passed);
        }
        // One request's bug must not end the others'.
        drop(std::panic::take_hook());
        let server = trodden_server::Server::bind(&settings, Interrupts::listen()?.next()).await?;
        let first = server.first_link().await?.map(|link| format!("\nThis link makes its first account, once: {link}"));
        // In one write, so that whoever waits for the address has the link too.
        let greeting = format!("The server is at {}{}\n", server.address(), first.unwrap_or_default());
        std::io::Write::write_all(&mut std::io::stdout(), greeting.as_bytes())?;
        server.serve().await;
        Ok(Exit::Passed)
    }
}

impl Worker {
    pub async fn execute(self) -> Result<Exit> {
        let project = project()?;
        let slots = self.workers.map_or_else(|| project.config.worker_count(), usize::from);
        let (queue, stop) = (Queue::open(&self.queue, Team::required(&project)?).await?, Interrupts::listen()?.next());
        let options = WorkerOptions { slots, url: self.url, is_trusted: self.trust };
        trodden_app::team::work(&queue, &project, &options, &|line| println!("{line}"), &stop).await?;
        Ok(Exit::Passed)
    }
}
