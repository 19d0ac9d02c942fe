//! Starting a project.

use std::path::{Path, PathBuf};

use trodden_common::{Error, Result, write_file};
use trodden_flow::{Person, Source, yaml};

use crate::config::Config;
use crate::options::AppOptions;
use crate::project::{CONFIG_FILE, Project};
use crate::selection::Selection;
use crate::settings::SettingsEdit;
use crate::{Template, parse_address, plain_address, with_password};

const FIRST_FLOW: &str = "\
name: The home page opens
goal: A visitor sees a heading, and the page throws no error
tags: [smoke]
steps:
  - goto: /
  - expect: { role: heading, nth: 0 }
  - expect: { page_errors: false }
";

/// What trodden.yaml should have. Whatever it says already stays as it is.
#[derive(Default)]
pub struct ConfigAdditions<'a> {
    /// A password in it goes into the vault.
    pub url: &'a str,
    pub name: Option<&'a str>,
    pub template: Option<Template>,
    pub newcomer: Option<(&'a str, Person)>,
}

/// Sees to it that there is a trodden.yaml with `provisions` in it. Gives the project as it then is.
pub async fn ensure_config(project: &Project, provisions: ConfigAdditions<'_>) -> Result<Project> {
    let ConfigAdditions { url, name, template, newcomer } = provisions;
    let _lock = project.lock("settings").await?;
    let (path, before) = (project.config_path(), Project::find(&project.root)?);
    let (config, login) = (&before.config, with_password(url));
    let url = login.as_ref().map_or_else(|| url.to_owned(), plain_address);
    let old = path.exists().then(|| Source::read(&path, yaml::LARGEST_FILE)).transpose()?;
    let mut text = old.as_ref().map(|old| old.text.clone()).unwrap_or_default();
    let mut add = |lines: String| {
        let lines = if text.contains("\r\n") { lines.replace('\n', "\r\n") } else { lines };
        text = [text.as_str(), if text.ends_with('\n') || text.is_empty() { "" } else { "\n" }, &lines].concat();
    };
    let settings = [
        ("name", name.filter(|_| config.name.is_none()).map(|name| yaml::inline(&name))),
        ("url", (config.url.is_none() && config.environments.is_empty()).then(|| yaml::inline(&url))),
        ("template", template.filter(|_| config.template.is_none()).map(|template| template.to_string())),
    ];
    let lines =
        String::from_iter(settings.iter().filter_map(|(key, value)| Some(format!("{key}: {}\n", value.as_ref()?))));
    if !lines.is_empty() {
        add(lines.clone());
    }
    let mut by_hand = lines.trim_end().replace('\n', "; ");
    let newcomer = newcomer.filter(|(name, _)| !config.people.contains_key(*name));
    if let Some((name, person)) = &newcomer {
        let (mut settings, usual) = (serde_json::json!(person), serde_json::json!(Person::default()));
        settings.as_object_mut().into_iter().for_each(|all| all.retain(|key, value| usual[key] != *value));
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
        by_hand = format!("{entry}, under `people`");
    }
    let has_newcomer = |config: Config| newcomer.is_none_or(|(name, it)| config.people.get(name) == Some(&it));
    if !yaml::from_source(&Source::new(&path, &*text)).is_ok_and(|(config, _)| has_newcomer(config)) {
        return Err(Error::Request(format!("{} cannot be edited safely; add {by_hand}", path.display())));
    }
    let mut edit = SettingsEdit::to_text(&before, text);
    login.iter().try_for_each(|url| edit.give_login(url).map(drop))?;
    edit.commit()
}

/// Has trodden.yaml name the app that `options` are about, unless it names one. Gives the project as it then is.
pub async fn ensure_app(project: &Project, options: &AppOptions) -> Result<Project> {
    let mut site = options.environment(project)?.app_url()?;
    site.set_path("");
    site.set_query(None);
    site.set_fragment(None);
    let url = &if site.password().is_some() { site.into() } else { plain_address(&site) };
    ensure_config(project, ConfigAdditions { url, ..ConfigAdditions::default() }).await
}

/// For an address that is going to be written down or shown. A password in it goes into the vault, and trodden.yaml says so.
/// Gives the project as it then is, and the address without it.
pub async fn take_password(project: &Project, address: &str) -> Result<(Project, String)> {
    let Some(url) = with_password(address) else { return Ok((project.clone(), address.to_owned())) };
    let project = ensure_app(project, &AppOptions { url: Some(address.to_owned()), ..AppOptions::default() }).await?;
    let plain = plain_address(&url);
    let there = AppOptions { url: Some(plain.clone()), ..AppOptions::default() }.environment(&project)?;
    match there.browser.http_auth.is_some() || there.url.is_some_and(|url| url.password().is_some()) {
        true => Ok((project, plain)),
        false => Err(Error::Request(format!(
            "{plain} is not this project's app, so its password cannot be kept; add it as an environment first"
        ))),
    }
}

/// The text that a flow which is written by hand begins as.
pub fn outline(name: &str) -> String {
    format!(
        "name: {}\nstatus: draft\nsteps:\n  - goto: /\n  - expect: {{ role: heading, nth: 0 }}\n",
        yaml::inline(&name)
    )
}

/// Writes trodden.yaml and a first flow into `folder`, unless it has them. Gives the files written.
pub fn init(folder: &Path, url: &str) -> Result<Vec<PathBuf>> {
    let url = parse_address(url).map_err(Error::Request)?;
    let mut written = Vec::new();
    let config = folder.join(CONFIG_FILE);
    if !config.exists() {
        let url = yaml::inline(&if url.password().is_some() { url.into() } else { plain_address(&url) });
        let others = "# Other places where the app runs, for `--env staging`:\n# environments:\n#   staging: { url: https://staging.example.com }";
        let project = Project::new(folder.to_owned(), Config::default());
        SettingsEdit::to_text(&project, format!("url: {url}\n\n{others}\n")).commit()?;
        written.push(config);
    }
    written.extend(ignore_secrets(folder)?);
    let project = Project::find(folder)?;
    if Selection::default().load(&project)?.is_empty() {
        let flow = project.flows_folder().join("home.flow.yaml");
        write_file(&flow, FIRST_FLOW)?;
        written.push(flow);
    }
    Ok(written)
}

/// Has git leave .env and each environment's alone. Gives .gitignore, if that had to be changed.
fn ignore_secrets(folder: &Path) -> Result<Option<PathBuf>> {
    let path = folder.join(".gitignore");
    let old = if path.exists() { std::fs::read(&path).map_err(Error::writing(&path))? } else { Vec::new() };
    let text = String::from_utf8_lossy(&old);
    let has = |patterns: &[&str]| text.lines().any(|line| patterns.contains(&line.trim().trim_start_matches('/')));
    let wanted = [(".env", ".env\n"), (".env.*", ".env.*\n!.env.example\n")];
    let lines =
        String::from_iter(wanted.iter().filter(|(pattern, _)| !has(&[pattern, ".env*"])).map(|(_, lines)| *lines));
    if lines.is_empty() {
        return Ok(None);
    }
    let added = if old.is_empty() || old.ends_with(b"\n") { lines } else { format!("\n{lines}") };
    let added = if text.contains("\r\n") { added.replace('\n', "\r\n") } else { added };
    write_file(&path, [&old, added.as_bytes()].concat()).map(|()| Some(path))
}
