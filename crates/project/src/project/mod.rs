//! The folder that holds a user's flows, settings and history.

pub mod received;
mod setup;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use trodden_common::{Error, Result, write_file};
use trodden_flow::{Diagnostic, Planner, Source, fs, yaml};
use trodden_traffic::Allowance;

pub use self::setup::Setup;
use crate::config::Config;
use crate::parse_address;

pub const CONFIG_FILE: &str = "trodden.yaml";
pub(crate) const SUITES_FOLDER: &str = "suites";
const STATE_FOLDER: &str = ".trodden";

#[derive(Clone, Debug)]
pub struct Project {
    /// From the current folder, so that every path shown can be used as it is.
    pub root: PathBuf,
    pub config: Config,
    /// Set if `root` is a passing folder of flows from a queue.
    pub queued: Option<QueuedSource>,
}

/// Another machine's flows run with this one's settings and secrets.
#[derive(Clone, Debug)]
pub struct QueuedSource {
    /// The root of the project that lends them.
    pub host: PathBuf,
    pub is_trusted: bool,
}

impl Project {
    pub fn new(root: PathBuf, config: Config) -> Self {
        Self { root, config, queued: None }
    }

    /// The nearest folder at or above `folder` that has a trodden.yaml; else `folder` itself, with no settings.
    pub fn find(folder: &Path) -> Result<Self> {
        let absolute = std::path::absolute(Path::new(".").join(folder))
            .map_err(|error| Error::Request(format!("{}: {error}", folder.display())))?;
        let root = Self::root_around(&absolute);
        let root = if folder.is_absolute() { root } else { fs::relative(&root, Path::new("")).into() };
        let config = if root.join(CONFIG_FILE).is_file() {
            parse_config(&Source::read(&root.join(CONFIG_FILE), yaml::LARGEST_FILE)?)?
        } else {
            Config::default()
        };
        Ok(Self::new(root, config))
    }

    /// `folder` is absolute.
    pub fn root_around(folder: &Path) -> PathBuf {
        folder.ancestors().find(|it| it.join(CONFIG_FILE).is_file()).unwrap_or(folder).to_owned()
    }

    /// For work that may move or delete the current folder, from which `root` would then lead somewhere else.
    pub fn anchored(&self) -> Self {
        // The empty path has no absolute form, and needs none: the root itself is never moved.
        let root = std::path::absolute(&self.root).map_or_else(|_| self.root.clone(), |root| fs::tidy(&root));
        Self { root, ..self.clone() }
    }

    pub fn flows_folder(&self) -> PathBuf {
        self.root.join(self.config.flows.as_deref().unwrap_or("flows"))
    }

    /// It may not exist.
    pub fn config_path(&self) -> PathBuf {
        self.root.join(CONFIG_FILE)
    }

    pub fn planner(&self) -> Planner {
        let planner = Planner::new(&self.root, self.config.people.clone()).with_commands(self.config.commands.clone());
        self.with_variables(match &self.queued {
            Some(queued) if queued.is_trusted => planner,
            Some(_) => planner.with_received(|_| true),
            None => match received::test(self) {
                Some(is_received) => planner.with_received(is_received),
                None => planner,
            },
        })
    }

    /// Where its secrets are kept, and its commands run.
    pub fn home(&self) -> &Path {
        self.queued.as_ref().map_or(&self.root, |queued| &queued.host)
    }

    /// Its `name`, or else its folder's.
    pub fn name(&self) -> String {
        let folder = || Some(Path::new(".").join(&self.root).canonicalize().ok()?.file_name()?.to_str()?.to_owned());
        self.config.name.clone().or_else(folder).unwrap_or_default()
    }

    /// A path as results and locks hold it: from the project's root, the same on every machine.
    pub fn name_of(&self, path: &Path) -> String {
        fs::relative(path, &self.root)
    }

    /// The reverse of [`Self::name_of`].
    pub fn path_of(&self, name: &str) -> PathBuf {
        fs::tidy(&self.root.join(name.replace('\\', "/")))
    }

    /// Holds what can be lost without losing a test. It may not exist yet.
    pub fn state_folder(&self) -> PathBuf {
        let own = self.root.join(STATE_FOLDER);
        if can_hold_files(&own) { own } else { temporary_state_folder(&self.root).unwrap_or(own) }
    }

    /// Holds the run's pictures.
    pub fn run_folder(&self, run: i64) -> PathBuf {
        self.state_folder().join("runs").join(run.to_string())
    }

    pub fn review_folder(&self) -> PathBuf {
        self.state_folder().join("review")
    }

    /// Holds a file for each run that the team's server has yet to get, whose name begins with the run's id.
    pub fn outbox(&self) -> PathBuf {
        self.state_folder().join("outbox")
    }

    /// Waits until no other Trodden, and nothing else in this one, holds the lock of that name. It ends with the file.
    pub async fn lock(&self, name: &str) -> Result<File> {
        let path = self.create_state_folder()?.join(format!("{name}.lock"));
        let file = File::create(&path).map_err(Error::writing(&path))?;
        let locked = tokio::task::spawn_blocking(move || file.lock().map(|()| file)).await;
        locked.map_err(Error::writing(&path))?.map_err(Error::writing(&path))
    }

    pub fn create_state_folder(&self) -> Result<PathBuf> {
        let ignore = self.state_folder().join(".gitignore");
        if !ignore.exists() {
            write_file(&ignore, "*\n")?;
        }
        Ok(self.state_folder())
    }
}

/// True if the folder, or else the one that it would be made in, can be written to.
fn can_hold_files(folder: &Path) -> bool {
    let existing =
        Path::new(".").join(folder).ancestors().find(|it| it.exists()).map(Path::to_owned).unwrap_or_default();
    #[cfg(unix)]
    return existing.is_dir() && rustix::fs::access(&existing, rustix::fs::Access::WRITE_OK).is_ok();
    #[cfg(not(unix))]
    existing.is_dir()
}

/// For a project that is read-only. It outlasts the process, so that a failure's picture can still be opened.
fn temporary_state_folder(root: &Path) -> Option<PathBuf> {
    static FOLDER: OnceLock<Option<PathBuf>> = OnceLock::new();
    let folder = FOLDER.get_or_init(|| {
        let folder = trodden_flow::fs::private_folder("trodden-state-", None).ok()?.keep();
        trodden_common::warnings::warn(&format!(
            "{STATE_FOLDER} cannot be written to, so results go to {}",
            folder.display()
        ));
        Some(folder)
    });
    Some(folder.as_ref()?.join(&trodden_flow::digest(root.as_os_str().as_encoded_bytes())[..8]))
}

pub fn parse_config(source: &Source) -> Result<Config> {
    let (mut config, root): (Config, _) = yaml::from_source(source)?;
    config.separate_passwords();
    let environments = root.get("environments").map_or(&[][..], |node| node.entries());
    let addresses = std::iter::once(&root)
        .chain(environments.iter().map(|(_, entry)| entry))
        .chain(root.get("model"))
        .filter_map(|node| node.get("url"));
    let allowed = root.get("allow_writes").map_or(&[][..], |node| node.items());
    let mut problems: Vec<Diagnostic> = addresses
        .chain(root.get("origins").map_or(&[][..], |node| node.items()))
        .filter_map(|node| Some(source.error(parse_address(node.text()?).err()?, node.span.clone())))
        .chain(
            allowed
                .iter()
                .filter_map(|node| Some(source.error(node.text()?.parse::<Allowance>().err()?, node.span.clone()))),
        )
        .collect();
    let settings = config.environments.values().map(|it| &it.browser).zip(environments.iter().map(|(_, node)| node));
    for (settings, node) in settings.chain([(&config.browser, &root)]) {
        let place = node.get("dismiss").map_or(0..0, |list| list.span.clone());
        problems.extend(trodden_flow::check_settings(settings).err().map(|message| source.error(message, place)));
    }
    if problems.is_empty() { Ok(config) } else { Err(problems.into()) }
}
