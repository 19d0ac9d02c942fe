//! Reading what a user has written of their app: stories, Gherkin, or an API's document.

mod stories;

use std::path::Path;

use trodden_common::{Error, Result};
use trodden_flow::{Source, yaml};
use trodden_openapi::{Api, LARGEST_DOCUMENT};
use trodden_project::{AppOptions, Project};

pub use self::stories::Story;

pub enum Spec {
    Api(Api),
    Stories(Vec<Story>),
    /// Text in which only a model can find the cases.
    Prose(String),
}

impl Spec {
    /// `place` is a file, or an address of the app's, at which many serve their own document.
    pub async fn read(place: &str, project: &Project, options: &AppOptions) -> Result<Self> {
        let is_address = place.starts_with("http://") || place.starts_with("https://");
        match is_address {
            true => Self::of_text(&fetch(place, project, options).await?),
            false => Self::of(&Source::read(Path::new(place), LARGEST_DOCUMENT)?, true),
        }
    }

    /// For a text that is in no file, and so can refer to none.
    pub fn of_text(source: &Source) -> Result<Self> {
        Self::of(source, false)
    }

    fn of(source: &Source, is_file: bool) -> Result<Self> {
        if let Some(api) = Api::read(source, is_file)? {
            return Ok(Self::Api(api));
        }
        let text = source.text[source.start()..].replace("\r\n", "\n").replace('\r', "\n");
        if text.trim().is_empty() {
            return Err(Error::Request(format!("{} is empty", source.path.display())));
        } else if text.len() as u64 > yaml::LARGEST_FILE {
            return Err(Error::Request(format!(
                "{} is larger than the limit of 1 MiB for stories",
                source.path.display()
            )));
        }
        let found = crate::spec::stories::read(&source.path, &text)?;
        Ok(if found.is_empty() { Self::Prose(text) } else { Self::Stories(found) })
    }
}

async fn fetch(address: &str, project: &Project, options: &AppOptions) -> Result<Source> {
    let environment = options.environment(project)?;
    let not_the_apps = || Error::Request("only the app's own document is fetched; save any other as a file".into());
    let client = environment.client().filter(|_| environment.is_app(address)).ok_or_else(not_the_apps)?;
    trodden_project::web_server::ensure_running(project, &environment).await?;
    let reading = async {
        let (mut reply, mut bytes) = (client.get(address).send().await?.error_for_status()?, Vec::new());
        while let Some(chunk) = reply.chunk().await?.filter(|_| bytes.len() as u64 <= LARGEST_DOCUMENT) {
            bytes.extend(chunk);
        }
        Ok::<_, reqwest::Error>(bytes)
    };
    match reading.await {
        Ok(bytes) if bytes.len() as u64 > LARGEST_DOCUMENT => {
            Err(Error::Request("the document is larger than the limit of 32 MiB".into()))
        }
        Ok(bytes) => Ok(Source::new(address, String::from_utf8_lossy(&bytes))),
        Err(error) if error.is_status() => {
            Err(Error::Request(format!("the document cannot be fetched: {}", error.without_url())))
        }
        Err(_) => {
            Err(trodden_browser::Error::Service(format!("the app cannot be reached at {}", environment.address()))
                .into())
        }
    }
}
