//! Starting a project.

use std::path::{Path, PathBuf};

use trodden_flow::{Person, Source, yaml};

use crate::environment::parse_address;
use crate::project::CONFIG_FILE;
use crate::{Config, Error, Project, Result, Selection, Template, write_file};

const FIRST_FLOW: &str = "\
name: The home page opens
goal: A visitor sees a heading, and the page throws no error
tags: [smoke]
steps:
  - goto: /
  - expect: { role: heading, nth: 0 }
  - expect: { page_errors: false }
";

/// Sees to it that there is a trodden.yaml, with `newcomer` among its people. All that is in it already stays as it is.
pub fn provide(
    project: &Project,
    url: &str,
    template: Option<Template>,
    newcomer: Option<(&str, Person)>,
) -> Result<Project> {
    let path = project.root.join(CONFIG_FILE);
    let old = path.exists().then(|| Source::read(&path, yaml::LARGEST_FILE)).transpose()?;
    let mut text = old.as_ref().map_or_else(|| format!("url: {}\n", yaml::inline(&url)), |old| old.text.clone());
    let mut add = |lines: String| {
        let lines = if text.contains("\r\n") { lines.replace('\n', "\r\n") } else { lines };
        text = [text.as_str(), if text.ends_with('\n') || text.is_empty() { "" } else { "\n" }, &lines].concat();
    };
    template
        .iter()
        .filter(|_| project.config.template.is_none())
        .for_each(|template| add(format!("template: {template}\n")));
    if let Some((name, person)) = newcomer.filter(|(name, _)| !project.config.people.contains_key(*name)) {
        let settings =
            serde_json::json!({ "username": person.username, "password": person.password, "sign_in": person.sign_in });
        let entry = format!("{}: {}", yaml::inline(&name), yaml::inline(&settings));
        let first =
            old.as_ref().and_then(|old| Some(yaml::parse(old).ok()?.get("people")?.entries().first()?.0.span.start));
        match first {
            None => add(format!("people:\n  {entry}\n")),
            Some(at) => {
                let indent = &text[text[..at].rfind('\n').map_or(0, |end| end + 1)..at];
                let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
                let gap = if indent.trim().is_empty() { [newline, indent].concat() } else { ", ".to_owned() };
                text.insert_str(at, &(entry.clone() + &gap));
            }
        }
        if !yaml::from_source(&Source::new(&path, &*text))
            .is_ok_and(|(config, _): (Config, _)| config.people.get(name) == Some(&person))
        {
            return Err(Error::Request(format!(
                "{} cannot be edited safely; add this under `people`: {entry}",
                path.display()
            )));
        }
    }
    if old.is_none_or(|old| old.text != text) {
        write_file(&path, text)?;
    }
    Project::find(&project.root)
}

/// Writes trodden.yaml and a first flow into `folder`, unless it has them. Gives the files written.
pub fn init(folder: &Path, url: &str) -> Result<Vec<PathBuf>> {
    let url = parse_address(url).map_err(Error::Request)?;
    if url.password().is_some() {
        return Err(Error::Request("trodden.yaml is for committing, so give the address without a password".into()));
    }
    let mut written = Vec::new();
    let config = folder.join(CONFIG_FILE);
    if !config.exists() {
        let url = yaml::inline(&url.as_str().strip_suffix('/').filter(|_| url.path() == "/").unwrap_or(url.as_str()));
        let others = "# Other places where the app runs, for `--env staging`:\n# environments:\n#   staging: { url: https://staging.example.com }";
        write_file(&config, format!("url: {url}\n\n{others}\n"))?;
        written.push(config);
    }
    let project = Project::find(folder)?;
    if Selection::default().survey(&project)?.is_empty() {
        let flow = project.flows_folder().join("home.flow.yaml");
        write_file(&flow, FIRST_FLOW)?;
        written.push(flow);
    }
    Ok(written)
}
