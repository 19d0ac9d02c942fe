//! `studio`.

use anyhow::Result;
use clap::Args;
use trodden_project::Project;
use trodden_studio::Server;

use crate::exit::{Exit, Interrupts};
use crate::terminal::println;

#[derive(Args)]
pub struct Studio {
    /// The port on this machine [default: any that is free]
    #[arg(long, default_value_t = 0, value_name = "N", hide_default_value = true)]
    port: u16,
    /// Only print the link
    #[arg(long)]
    no_open: bool,
}

impl Studio {
    pub async fn execute(self) -> Result<Exit> {
        // Settings with mistakes in them can be mended in Studio.
        let root = Project::root_around(&std::env::current_dir()?);
        let server = Server::bind(&root, self.port, Interrupts::listen()?.next()).await?;
        println!("Studio is at {}\nAnybody with that link can run commands as you. Ctrl-C ends it.", server.address());
        if !self.no_open {
            _ = open::that_detached(server.address());
        }
        server.serve().await;
        Ok(Exit::Passed)
    }
}
