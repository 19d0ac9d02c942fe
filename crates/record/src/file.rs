//! The file that a recording goes to, and the uploads that are kept beside it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use trodden_common::{Error, Result, write_file};
use trodden_flow::{As, FLOW_SUFFIX, Flow, FlowFile, Status, fs};
use trodden_project::{AppOptions, Environment, Project, plain_address};
use url::Url;

use crate::RecordOptions;

pub(super) struct RecordingFile {
    pub path: PathBuf,
    /// All but the steps.
    pub head: Flow,
    /// What the flow's paths will be resolved against.
    pub app: Url,
    pub start: Url,
    /// Each upload's path from the flow's folder, by the id that the page gave it.
    pub files: HashMap<String, String>,
    /// What a name stands for in the project already.
    pub secret: Box<Lookup>,
}

type Lookup = dyn Fn(&str) -> Option<String>;

impl RecordingFile {
    pub fn begin(project: &Project, options: &RecordOptions) -> Result<Self> {
        let actor = options.person.as_deref().map(|wanted| {
            let found = project.planner().find(wanted).map(|(name, _)| As { person: name.clone(), ..As::default() });
            found.ok_or_else(|| {
                Error::Request(format!(
                    "nobody is called `{wanted}` or has that role; add them under `people` in trodden.yaml"
                ))
            })
        });
        let actor = actor.transpose()?;
        let start = options.start.clone().or_else(|| project.config.people[&actor.as_ref()?.person].start.clone());
        let (app, start) = addresses(project, options, start.as_deref())?;

        let stem = |path: &PathBuf| {
            path.file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .split('.')
                .next()
                .unwrap_or_default()
                .replace(['-', '_'], " ")
        };
        let name = options
            .name
            .clone()
            .or(options.out.as_ref().map(stem))
            .filter(|name| !name.is_empty())
            .unwrap_or("Recording".into());
        let path = match &options.out {
            Some(out) if out.is_dir() => fs::free_flow_path(out, &name),
            Some(out) if out.exists() && !options.overwrite => {
                return Err(Error::Request(format!(
                    "{} exists; choose another file, or add `--overwrite`",
                    out.display()
                )));
            }
            Some(out) if out.extension().is_none() => {
                return Self::begin(
                    project,
                    &RecordOptions { out: Some(out.with_extension(&FLOW_SUFFIX[1..])), ..options.clone() },
                );
            }
            Some(out) => out.clone(),
            None => fs::free_flow_path(&project.flows_folder(), &name),
        };
        let mut letters = name.chars();
        let name = letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect();
        let id = Some(project.id_for(&path));
        let head =
            Flow { id, name, status: Status::Draft, device: options.app.device.clone(), actor, ..Flow::default() };
        let (project, place) = (project.clone(), AppOptions { url: Some(app.to_string()), ..options.app.clone() });
        // A person's secret is taken although it is not set here.
        let secret = Box::new(move |name: &str| {
            place.secret(&project, name).ok()?.or_else(|| project.config.names_secret(name).then(String::new))
        });
        Ok(Self { path, head, app, start, files: HashMap::new(), secret })
    }

    /// For steps that go into the flow at `path`, which is not written here.
    pub fn within(project: &Project, path: &Path, environment: &Environment, options: &AppOptions) -> Self {
        // No address has the origin of this one.
        let app = environment.url.clone().unwrap_or_else(|| "about:blank".parse().expect("it is an address"));
        let (project, options) = (project.clone(), options.clone());
        let secret =
            move |name: &str| options.secrets.get(name).cloned().or_else(|| options.secret(&project, name).ok()?);
        let (path, head, files) = (path.to_owned(), Flow::default(), HashMap::new());
        Self { path, head, start: app.clone(), app, files, secret: Box::new(secret) }
    }

    /// The app's addresses as paths, since flows never hold where it runs.
    pub fn shorten(&self, address: &str) -> String {
        match Url::parse(address) {
            Ok(url) if url.origin() == self.app.origin() => url[url::Position::BeforePath..].to_owned(),
            Ok(url) if url.password().is_some() => plain_address(&url),
            _ => address.to_owned(),
        }
    }

    /// `id` ends in the file's name. A second file of that name goes into a folder of its own, as the app sees the name.
    pub fn keep_file(&mut self, id: &str, content: &[u8]) -> Result<()> {
        let name = id.rsplit(['/', '\\']).next().filter(|name| !name.trim_matches('.').is_empty()).unwrap_or("upload");
        let places = fs::numbered(&uploads_of(&self.path), "/").map(|folder| format!("{folder}/{name}"));
        for place in places {
            let path = self.path.with_file_name("").join(&place);
            if !std::fs::read(&path).is_ok_and(|there| there != content) {
                self.files.insert(id.to_owned(), place);
                return write_file(&path, content);
            }
        }
        unreachable!("the numbers do not end")
    }
}

/// The name of the folder beside a flow that has its uploads.
fn uploads_of(flow: &Path) -> String {
    format!("{}.files", flow.file_name().unwrap_or_default().to_string_lossy().split('.').next().unwrap_or_default())
}

/// Deletes a recording, with the uploads that it names. Its text stays in the history.
pub fn discard(path: &Path) -> Result<()> {
    let uploads = path.with_file_name(uploads_of(path));
    let flow = FlowFile::read(path).map(|file| file.flow).unwrap_or_default();
    let named = flow
        .steps
        .iter()
        .flat_map(|step| step.action.files())
        .map(|file| fs::tidy(&path.with_file_name("").join(file)));
    named.filter(|file| file.starts_with(&uploads)).for_each(|file| _ = std::fs::remove_file(file));
    _ = std::fs::remove_dir(uploads);
    std::fs::remove_file(path).map_err(Error::writing(path))
}

/// The app's address and the starting page's. A whole address names its own app.
fn addresses(project: &Project, options: &RecordOptions, start: Option<&str>) -> Result<(Url, Url)> {
    let whole = start.filter(|start| !start.starts_with(['/', '.']));
    let environment =
        Environment::choose(&project.config, options.app.environment.as_deref(), whole.or(options.app.url.as_deref()))?;
    let start = environment
        .resolve(start.filter(|_| whole.is_none()).unwrap_or_default())
        .map_err(|_| Error::Request("say where to begin, with an address such as http://localhost:3000".into()))?;
    let start = if whole.is_some() { environment.url.clone().unwrap_or(start) } else { start };
    let app = if whole.is_some() { start.join("/").ok() } else { environment.url };
    Ok((app.unwrap_or_else(|| start.clone()), start))
}
