//! The mail that the app sends, from Trodden's own catcher or from Mailpit.

mod catcher;
mod content;
mod mailpit;

use trodden_common::{Error, Result, write_file};
use trodden_project::{MailConfig, Project};
use trodden_traffic::route::is_loopback;

pub use self::catcher::MailCatcher;
pub use self::content::Mail;
use self::mailpit::Mailpit;

pub enum MailSource {
    Own(MailCatcher),
    Mailpit(Mailpit),
}

fn notice_of(port: u16, project: &Project) -> std::path::PathBuf {
    Project::new(project.home().to_owned(), Default::default()).state_folder().join(format!("mail-{port}"))
}

/// The project's catchers, for a process whose jobs overlap. They last until this is dropped.
pub async fn keep_catching(project: &Project) -> Result<impl Sized + use<>> {
    let (config, mut offices) = (&project.config, Vec::new());
    for mail in config.mail.iter().chain(config.environments.values().flat_map(|it| &it.mail)) {
        let mut office = MailSource::open(mail, project).await?;
        office.share(mail, project).await?;
        offices.push(office);
    }
    Ok(offices)
}

impl MailSource {
    pub async fn open(config: &MailConfig, project: &Project) -> Result<Self> {
        match config {
            MailConfig::Smtp(port) => match MailCatcher::listen(*port).await {
                Err(taken) => Self::shared(*port, project).await.ok_or(taken),
                Ok(catcher) => Ok(Self::Own(catcher)),
            },
            MailConfig::Mailpit(url) => Mailpit::new(url).map(Self::Mailpit).map_err(Error::Request),
        }
    }

    /// For a catcher that keeps its port for long. The project's runs read their mail from it meanwhile.
    pub async fn share(&mut self, config: &MailConfig, project: &Project) -> Result<()> {
        let (MailConfig::Smtp(port), Self::Own(_)) = (config, &self) else { return Ok(()) };
        project.create_state_folder()?;
        write_file(&notice_of(*port, project), self.api_address().await?)
    }

    async fn shared(port: u16, project: &Project) -> Option<Self> {
        let other = Mailpit::new(&std::fs::read_to_string(notice_of(port, project)).ok()?).ok()?;
        (is_loopback(&other.url) && other.ids("").await.is_ok()).then_some(Self::Mailpit(other))
    }

    /// Where an exported test can read the mail.
    pub async fn api_address(&mut self) -> Result<String> {
        match self {
            Self::Own(catcher) => Ok(format!("http://{}", catcher.serve_api(0).await?)),
            Self::Mailpit(mailpit) => Ok(mailpit.url.to_string()),
        }
    }

    /// The ids of the latest mails to an address, newest first.
    pub async fn ids(&self, address: &str) -> Result<Vec<String>, String> {
        match self {
            Self::Own(catcher) => Ok(catcher.to(address).iter().map(|caught| caught.id.clone()).collect()),
            Self::Mailpit(mailpit) => mailpit.ids(address).await,
        }
    }

    pub async fn read(&self, id: &str) -> Result<Mail, String> {
        match self {
            Self::Own(catcher) => Ok(catcher.read(id).unwrap_or_default()),
            Self::Mailpit(mailpit) => mailpit.read(id).await,
        }
    }
}
