//! Ordering, moving, renaming and deleting flows and areas. Whatever names a flow by its path follows it.
//!
//! Within this module a `name` is a path from the project's root.

mod deleting;
mod indirect;
mod links;
mod moving;
mod order;
mod references;
mod suites;

use std::path::{Path, PathBuf};

use trodden_common::{Error, Result, boxed, write_file};
use trodden_flow::{FLOW_SUFFIX, Source, fs, yaml};
use trodden_project::areas::AREA_FILE;
use trodden_project::moves::Move;
use trodden_project::settings::with_key;
use trodden_project::{Project, lock};
use trodden_store::Store;
use trodden_store::versions::{self, Reason};

pub use self::deleting::delete;
use self::moving::PlannedMove;
pub(crate) use self::references::files_in_use;
use crate::Frontend;
use crate::consent::with_consent;
use crate::frontend::outlast_interrupts;

/// Whatever is absent stays as it is.
#[derive(Default)]
pub struct Destination {
    /// The folder of an area, which need not exist yet.
    pub area: Option<PathBuf>,
    /// A flow's may lack its ending.
    pub file_name: Option<String>,
    /// What it is shown as.
    pub title: Option<String>,
    pub position: Position,
    /// A suite that lists an area may come to run other flows, or in another order.
    pub may_change_suites: bool,
}

#[derive(Default)]
pub enum Position {
    /// Where it is, or last in another area.
    #[default]
    Kept,
    Before(PathBuf),
    Last,
}

pub struct Arranged {
    pub path: PathBuf,
    /// What has been done, and what else has changed for it.
    pub summary: String,
}

impl Destination {
    /// As `mv` reads its last argument: a folder takes the thing in, and anything else is its new path.
    pub fn at(path: &Path) -> Self {
        if path.is_dir() || path.to_string_lossy().ends_with(['/', '\\']) {
            return Self { area: Some(path.to_owned()), ..Self::default() };
        }
        let file_name = path.file_name().map(|name| name.to_string_lossy().into_owned());
        Self { area: Some(path.with_file_name("")), file_name, ..Self::default() }
    }

    fn name_for(&self, project: &Project, path: &Path) -> Result<String> {
        let own = path.file_name().unwrap_or_default().to_string_lossy();
        let mut file_name = self.file_name.as_deref().map_or(&*own, str::trim).to_owned();
        let is_odd = |character: char| character.is_control() || r#"/\:*?"<>|"#.contains(character);
        if file_name != own && (file_name.is_empty() || file_name.len() > 200 || file_name.contains(is_odd)) {
            return Err(Error::Request(format!("`{file_name}` cannot be a file's name on every system")));
        } else if path.is_file() && !fs::is_flow(&file_name) {
            file_name += FLOW_SUFFIX;
        }
        let new = self.area.clone().unwrap_or_else(|| path.with_file_name("")).join(file_name);
        let within = fs::relative(&new, &project.flows_folder());
        let is_passed_over = |part: &str| part.is_empty() || part.starts_with('.') || part == "node_modules";
        // A flow of that name would take such a folder for its baselines, and delete it with them.
        let is_a_flows = |part: &str| part.to_lowercase().ends_with(fs::BASELINES_SUFFIX);
        let stays = project.name_of(&new) == project.name_of(path);
        match within.split('/').any(|part| is_passed_over(part) || (is_a_flows(part) && !stays)) {
            true => Err(Error::Request(format!("{} is no place among the project's flows", project.name_of(&new)))),
            false => Ok(project.name_of(&new)),
        }
    }
}

/// Puts a flow or an area somewhere else, or gives it another name. Either all of that is done, or nothing.
#[boxed(?Send)]
pub async fn relocate(project: &Project, path: &Path, to: &Destination, frontend: &dyn Frontend) -> Result<Arranged> {
    let project = &project.anchored();
    let (path, title) = (&project.path_of(&project.name_of(path)), to.title.as_deref().map(str::trim));
    if title.is_some_and(|title| title.is_empty() || title.contains(char::is_control)) {
        return Err(Error::Request("it needs a name, on one line".into()));
    }
    let moved = Move { old: project.name_of(path), new: to.name_for(project, path)? };
    let attempt = async |has_agreed: bool| {
        let _locks = (project.lock("flows").await?, project.lock("settings").await?);
        let planned = PlannedMove::new(project, &moved, &to.position)?;
        if let Some(warning) = planned.question().filter(|_| !(has_agreed || to.may_change_suites)) {
            return Err(Error::NeedsConsent { warning, hint: "add `--change-suites`" });
        }
        title.map(|title| retitled(path, title)).transpose()?;
        outlast_interrupts(frontend);
        let (mut done, new) = (planned.carry_out().await?, project.path_of(&moved.new));
        if let Some((file, text)) = title.map(|title| retitled(&new, title)).transpose()?.flatten() {
            match new.is_file() {
                true => _ = versions::put_in_file(project, &file, &text, Reason::ManualEdit, None).await?,
                false => write_file(&file, text)?,
            }
            done.insert(0, format!("it is now called “{}”", title.unwrap_or_default()));
        }
        let summary = if done.is_empty() { "nothing has changed".to_owned() } else { done.join("; ") };
        Ok(Arranged { path: new, summary })
    };
    with_consent(frontend, attempt).await
}

/// The file that has the title of a flow or an area, and its new text, unless it has that title already.
fn retitled(path: &Path, title: &str) -> Result<Option<(PathBuf, String)>> {
    let source = source_of(&if path.is_dir() { path.join(AREA_FILE) } else { path.to_owned() })?;
    let root = yaml::parse(&source)?;
    let shown = root.get("name").and_then(|it| it.text()).or(path.file_name().and_then(|it| it.to_str()));
    (shown != Some(title)).then(|| Ok((source.path.clone(), with_key(&source, &["name"], &title.into())?))).transpose()
}

/// Empty, if there is no such file.
fn source_of(path: &Path) -> Result<Source> {
    Ok(if path.exists() { Source::read(path, yaml::LARGEST_FILE)? } else { Source::new(path, "") })
}

/// A run reads baselines and uploads as it goes, and writes locks, all by the paths that it began with.
async fn refuse_while_running(project: &Project, is_concerned: impl Fn(&str) -> bool) -> Result<()> {
    let Some(store) = Store::open_existing(project).await? else { return Ok(()) };
    for (run, flows) in store.under_way().await? {
        if let Some(flow) = flows.iter().find(|flow| is_concerned(&flow.path)) {
            return Err(Error::Request(format!(
                "run {run} is at work on “{}”, which needs these files; wait for it to end, or cancel it",
                flow.name
            )));
        }
    }
    Ok(())
}

/// What goes wherever a flow goes: its lock and its baselines.
fn beside(flow: &Path) -> [PathBuf; 2] {
    [lock::path_for(flow), fs::baselines_of(flow)]
}

/// False for an area, and for a flow that has to leave them to its twin.
fn owns_what_is_beside(path: &Path) -> bool {
    path.is_file() && fs::twin_of(path).is_none()
}
