//! The values of `{{UPPER_SNAKE}}` names: from the environment, else `.env.<environment>`, else `.env`, else the vault.

use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use trodden_common::{Error, Result};
use trodden_flow::{Diagnostic, Location, Plan, Source, template, yaml};

use crate::environment::Environment;
use crate::project::Project;
use crate::vault::{Vault, VaultScope};

/// Looks names up, opening each source only when it is needed.
pub struct Variables<'a> {
    project: &'a Project,
    environment: &'a Environment,
    written: Option<HashMap<String, String>>,
    vault: Option<Vault>,
}

impl<'a> Variables<'a> {
    pub fn new(project: &'a Project, environment: &'a Environment) -> Self {
        Self { project, environment, written: None, vault: None }
    }

    pub fn get(&mut self, name: &str) -> Result<Option<String>> {
        if let Some(value) = self.before_vault(name)? {
            return Ok(Some(value));
        }
        let kept = self.in_vault(name)?;
        let shared = self.project.config.separated().find(|(_, own, _)| own == name).map(|(.., shared)| shared);
        match shared.filter(|_| kept.is_none()) {
            Some(shared) => self.get(&shared),
            None => Ok(kept),
        }
    }

    /// An empty value counts as none: CI systems turn a secret that was never set into one.
    pub fn before_vault(&mut self, name: &str) -> Result<Option<String>> {
        let is_given = |value: &String| !value.is_empty();
        match std::env::var(name).ok().filter(is_given) {
            Some(value) => Ok(Some(value)),
            None => Ok(self.written()?.get(name).cloned().filter(is_given)),
        }
    }

    pub fn in_vault(&mut self, name: &str) -> Result<Option<String>> {
        let vault = self.vault.take().map_or_else(Vault::open, Ok)?;
        let here = VaultScope::of(Some(self.project), self.environment.name.as_deref());
        Ok(self.vault.insert(vault).get(name, &here).map(str::to_owned))
    }

    /// Of the environment, .env and the vault. A source that cannot be read has none.
    pub fn names(&mut self) -> Vec<String> {
        let mut names = Vec::from_iter(std::env::vars_os().filter_map(|(name, _)| name.into_string().ok()));
        names.extend(self.written().into_iter().flat_map(HashMap::keys).cloned());
        if self.in_vault("").is_ok() {
            names.extend(self.vault.iter().flat_map(Vault::list).map(|(name, _)| name.to_owned()));
        }
        names
    }

    /// Adds to `values` every name that the plans read and that it lacks, or refuses each one that has no value.
    pub fn resolve<'p>(
        &mut self,
        plans: impl Iterator<Item = &'p Plan>,
        values: &mut HashMap<String, String>,
    ) -> Result<()> {
        let mut missing = indexmap::IndexMap::new();
        for (name, place) in plans.flat_map(|plan| &plan.environment) {
            if !values.contains_key(name) && !missing.contains_key(name) {
                match self.get(name)? {
                    Some(value) => _ = values.insert(name.clone(), value),
                    None => _ = missing.insert(name, place),
                }
            }
        }
        let written = self.written.iter().flat_map(HashMap::keys).map(String::as_str);
        let refuse = |(name, place): (&String, &Location)| {
            Diagnostic::error(format!("`{}` is not set", template::placeholder(name)), place.clone())
                .with_help(format!("set {name} in the environment or in .env, or run `trodden vault set {name}`"))
                .suggesting(name, written.clone().filter(|other| other != name))
        };
        if missing.is_empty() { Ok(()) } else { Err(missing.into_iter().map(refuse).collect::<Vec<_>>().into()) }
    }

    fn written(&mut self) -> Result<&HashMap<String, String>> {
        if self.written.is_none() {
            let mut written = HashMap::new();
            let files = std::iter::once(".env".to_owned())
                .chain(self.environment.name.iter().map(|name| format!(".env.{name}")));
            for path in files.map(|file| self.project.home().join(file)).filter(|path| path.is_file()) {
                written.extend(read_dotenv(&path)?);
            }
            self.written = Some(written);
        }
        Ok(self.written.get_or_insert_default())
    }
}

/// Puts a value into the vault, for the whole project. It refuses one that would never be read, since another source
/// comes first.
pub fn keep(project: &Project, name: &str, value: &str) -> Result<()> {
    let environment = Environment::choose(&project.config, None, None)?;
    match Variables::new(project, &environment).before_vault(name)? {
        Some(first) if first != value => Err(Error::Request(format!(
            "{name} has another value in .env or the environment, which comes before the vault; change it there"
        ))),
        _ => Vault::set(name, VaultScope::of(Some(project), None), value),
    }
}

/// Values are taken as written. The dotenv crates expand `$`, which silently changes a password such as `pa$$word`,
/// and quote the line, secret and all, in their errors. The file is often the app's too, so other lines are let be.
fn read_dotenv(path: &Path) -> Result<HashMap<String, String>> {
    static ENTRY: LazyLock<Regex> = LazyLock::new(|| {
        // A `#` starts a comment after a closing quote or a space, and is a part of the value anywhere else.
        let quoted = r#"[^\S\n]*(?:"(?<double>(?:\\.|[^"\\])*)"|'(?<single>[^']*)')(?:#.*)?"#;
        Regex::new(&format!(
            r"(?m)^[^\S\n]*(?:export\s+)?(?<name>\w+)[^\S\n]*=(?:{quoted}|(?<bare>[^\n]*?))(?:[^\S\n]+#.*)?[^\S\n]*$"
        ))
        .expect("the pattern is fixed")
    });
    let source = Source::read(path, yaml::LARGEST_FILE)?;
    let text = source.text[source.start()..].replace("\r\n", "\n").replace('\r', "\n");
    let entries = ENTRY.captures_iter(&text).map(|entry| {
        let unescape = |text: &str| {
            text.split(r"\\").map(|part| part.replace(r"\n", "\n").replace("\\\"", "\"")).collect::<Vec<_>>().join("\\")
        };
        let plain =
            entry.name("single").map(|value| value.as_str()).or(entry.name("bare").map(|value| value.as_str().trim()));
        (entry["name"].to_owned(), plain.map_or_else(|| unescape(&entry["double"]), str::to_owned))
    });
    Ok(entries.collect())
}
