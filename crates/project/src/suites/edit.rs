//! Changing a suite's file, with its comments and layout left as they are.

use std::path::PathBuf;

use trodden_common::{Error, Result, write_file};
use trodden_flow::yaml::{self, edit};
use trodden_flow::{Diagnostic, FLOW_SUFFIX, FlowFile, Location, Source, fs};

use crate::project::Project;
use crate::suites::members::{flows_at, nobody};
use crate::suites::{SUITE_SUFFIX, SUITES_FOLDER, SuiteFile, SuiteKind};

/// What to set on a suite. Whatever is absent stays as it is, and an empty text takes its key out.
#[derive(Clone, Debug, Default)]
pub struct Details {
    pub description: Option<String>,
    pub intent: Option<String>,
    pub kind: Option<SuiteKind>,
    pub person: Option<String>,
    pub parallel: Option<bool>,
}

pub struct Added {
    pub file: SuiteFile,
    pub is_new: bool,
    /// Those that the suite did not have yet.
    pub entries: Vec<String>,
}

/// Puts flows, or folders of them, at the end of a suite, which is created if need be.
pub fn add(project: &Project, name: &str, paths: &[PathBuf], details: &Details) -> Result<Added> {
    if let Some(person) = details.person.as_ref().filter(|person| project.planner().find(person).is_none()) {
        return Err(Error::Request(nobody(person)));
    }
    let found = SuiteFile::find(project, name)?;
    let is_new = found.is_none();
    let mut file = found.map_or_else(|| start(project, name), Ok)?;

    let Details { description, intent, kind, person, parallel } = details;
    let is_given = |text: &String| !text.trim().is_empty();
    let settings = [
        ("description", description.as_ref().filter(|it| is_given(it)).map(yaml::inline)),
        ("intent", intent.as_ref().filter(|it| is_given(it)).map(yaml::inline)),
        ("type", kind.map(|kind| kind.to_string())),
        ("as", person.as_ref().map(yaml::inline)),
        ("parallel", parallel.map(|flag| flag.to_string())),
    ];
    let mut wanted = file.suite.clone();
    for (key, new, kept) in
        [("description", description, &mut wanted.description), ("intent", intent, &mut wanted.intent)]
    {
        let Some(new) = new else { continue };
        if kept.is_some() && !is_given(new) {
            file = file.with_text(edit::put(&file.source, &[key], None))?;
        }
        *kept = Some(new.clone()).filter(is_given);
    }
    wanted.kind = kind.unwrap_or(wanted.kind);
    wanted.person = person.clone().or(wanted.person);
    wanted.parallel = parallel.unwrap_or(wanted.parallel);
    for (key, value) in settings.iter().filter_map(|(key, value)| Some((key, value.as_ref()?))) {
        file = file.with_text(edit::set(&file.source, key, value, "flows"))?;
    }

    let mut entries = Vec::new();
    for path in paths {
        let entry = entry_for(project, path)?;
        if position(project, &wanted.flows, path).is_none() {
            wanted.flows.push(entry.clone());
            entries.push(entry);
        }
    }
    if !entries.is_empty() {
        file = file.with_text(edit::append(&file.source, "flows", &entries))?;
    }
    file.save_if(file.suite == wanted)?;
    Ok(Added { file, is_new, entries })
}

/// An empty suite, under a name that no other has.
pub fn create(project: &Project, name: &str, details: &Details) -> Result<SuiteFile> {
    match SuiteFile::find(project, name)? {
        Some(taken) => Err(Error::Request(format!("there is a suite `{}` already", taken.suite.name))),
        None => add(project, name, &[], details).map(|added| added.file),
    }
}

/// Takes entries out of a suite. Their files stay, and need not exist.
pub fn remove(project: &Project, name: &str, paths: &[PathBuf]) -> Result<SuiteFile> {
    let mut file = SuiteFile::named(project, name)?;
    let mut wanted = file.suite.clone();
    for path in paths {
        let index = position(project, &wanted.flows, path).ok_or_else(|| {
            Error::Request(format!("{} is not an entry of the suite `{}`", path.display(), wanted.name))
        })?;
        wanted.flows.remove(index);
        file = file.with_text(edit::remove(&file.source, "flows", index))?;
    }
    file.save_if(file.suite == wanted)?;
    Ok(file)
}

/// Swaps the entry at `index` with the one before it.
pub fn reorder(project: &Project, name: &str, index: usize) -> Result<()> {
    let file = SuiteFile::named(project, name)?;
    let mut wanted = file.suite.clone();
    if (1..wanted.flows.len()).contains(&index) {
        wanted.flows.swap(index - 1, index);
    }
    let file = file.with_list(&wanted.flows)?;
    file.save_if(file.suite == wanted)
}

/// Deletes a suite's file, and none of its flows.
pub fn delete(project: &Project, name: &str) -> Result<SuiteFile> {
    let file = SuiteFile::named(project, name)?;
    std::fs::remove_file(file.path()).map_err(Error::writing(file.path()))?;
    Ok(file)
}

fn start(project: &Project, name: &str) -> Result<SuiteFile> {
    let name = name.trim();
    if name.is_empty() || name.contains(char::is_control) {
        return Err(Error::Request("a suite needs a name, on one line".into()));
    } else if name.ends_with(FLOW_SUFFIX) {
        return Err(Error::Request(format!("the suite's name comes first: trodden suite add NAME {name}")));
    }
    let folder = project.root.join(SUITES_FOLDER);
    let mut paths = fs::numbered(&fs::slug(name), "-").map(|stem| folder.join(stem + SUITE_SUFFIX));
    let path = paths.find(|path| !path.exists()).expect("the numbers do not end");
    Ok(SuiteFile::parse(Source::new(path, format!("name: {}\nflows: []\n", yaml::inline(&name))))?)
}

fn entry_for(project: &Project, path: &std::path::Path) -> Result<String> {
    let refuse = |why| Error::Request(format!("{} {why}", path.display()));
    let entry = project.name_of(path);
    if !path.exists() {
        return Err(refuse("does not exist"));
    } else if entry.is_empty() || entry.split('/').next() == Some("..") {
        return Err(refuse("is not inside the project"));
    }
    let mut problems = Vec::new();
    let flows = flows_at(path, &mut problems)?.map_err(refuse)?;
    problems.extend(flows.iter().filter_map(|flow| FlowFile::read(flow).err()).flatten());
    if problems.is_empty() { Ok(entry) } else { Err(problems.into()) }
}

fn position(project: &Project, entries: &[String], path: &std::path::Path) -> Option<usize> {
    let name = project.name_of(path);
    entries.iter().position(|entry| project.name_of(&project.path_of(entry)) == name)
}

impl SuiteFile {
    /// As it would be with these entries. Nothing is written.
    pub fn with_entries(&self, entries: &[String]) -> Result<Self> {
        let (old, is_wanted) = (&self.suite.flows, |file: &Self| file.suite.flows == entries);
        // The first two leave the list's layout as it is.
        let replaced = || {
            let pairs = old.iter().cloned().zip(entries.iter().cloned());
            let pairs = pairs.filter(|(before, now)| !entries.contains(before) && !old.contains(now)).collect();
            self.with_text(edit::replace_texts(&self.source, Some("flows"), &pairs)).ok()
        };
        let shortened = || {
            let mut gone = (0..old.len()).rev().filter(|at| !entries.contains(&old[*at]));
            gone.try_fold(self.clone(), |file, at| file.with_text(edit::remove(&file.source, "flows", at))).ok()
        };
        let edited = replaced().filter(is_wanted).or_else(|| shortened().filter(is_wanted));
        edited.or_else(|| self.with_list(entries).ok().filter(is_wanted)).ok_or_else(|| self.needs_a_hand())
    }

    fn with_list(&self, entries: &[String]) -> Result<Self> {
        self.with_text(edit::put_list(&self.source, "flows", &Vec::from_iter(entries.iter().map(String::as_str))))
    }

    pub fn source(&self) -> &Source {
        &self.source
    }

    fn with_text(&self, edited: Option<String>) -> Result<Self> {
        edited.and_then(|text| Self::parse(Source::new(self.path(), text)).ok()).ok_or_else(|| self.needs_a_hand())
    }

    /// An edit of the text is trusted only once the text has been read back as what was meant.
    fn save_if(&self, is_as_meant: bool) -> Result<()> {
        if is_as_meant { write_file(self.path(), &self.source.text) } else { Err(self.needs_a_hand()) }
    }

    fn needs_a_hand(&self) -> Error {
        let message = "this change would lose a comment or disturb the file, so nothing was changed";
        Diagnostic::error(message, Location::of_file(self.path())).with_help("make it by hand").into()
    }
}
