//! The app that an agent's address is in. Flows hold only its paths.

use trodden_common::{Error, Result};
use trodden_flow::{Action, Condition, Expect, Text, Wait};
use trodden_project::{AppOptions, Environment, Project, parse_address};
use url::{Position, Url};

const NOT_THE_WEB: [&str; 7] = ["file", "data", "blob", "javascript", "about", "chrome", "view-source"];

pub struct AppAddress {
    pub options: AppOptions,
    /// The app's origin.
    pub origin: String,
    /// From the first slash on.
    pub path: String,
}

/// `address` is whole, or a path of the app that `earlier` is about. Without one, it is that app's own address.
pub fn locate(project: &Project, earlier: &AppOptions, address: Option<&str>) -> Result<AppAddress> {
    let config = &project.config;
    let known = || earlier.environment(project);
    let unknown =
        || Error::Request("the app's address is not known yet; give `url`, such as http://localhost:3000".into());
    let url = match address.map(str::trim).filter(|address| !address.is_empty()) {
        None => known()?.url.ok_or_else(unknown)?,
        Some(path) if path.starts_with('/') && !path.starts_with("//") => {
            known()?.resolve(path).map_err(|_| unknown())?
        }
        Some(other)
            if other.split_once(':').is_some_and(|(scheme, _)| NOT_THE_WEB.contains(&&*scheme.to_lowercase())) =>
        {
            return Err(Error::Request("only web addresses are opened, such as http://localhost:3000".into()));
        }
        Some(whole) => parse_address(whole).map_err(Error::Request)?,
    };
    let origin = url.origin().ascii_serialization();
    let chosen = Environment::choose(config, None, Some(&origin))?.name;
    let is_here = |listed: &str| parse_address(listed).is_ok_and(|listed| listed.origin() == url.origin());
    let is_the_default = config.url.as_deref().is_some_and(is_here);
    let is_listed = is_the_default || config.environments.values().any(|it| is_here(&it.url));
    if url.password().is_some() && !is_listed {
        return Err(Error::Request("give the address without a password".into()));
    }
    let options = AppOptions {
        url: (chosen.is_none() && !is_the_default).then(|| origin.clone()),
        environment: chosen,
        is_url_an_agents: !is_listed,
        ..earlier.clone()
    };
    Ok(AppAddress { options, origin, path: url[Position::BeforePath..].to_owned() })
}

/// With each whole address of the app as a path.
pub(super) fn localise(action: &mut Action, app: &Environment) {
    let shorten = |address: &mut String| {
        let origin =
            Url::parse(address).ok().filter(|_| app.is_app(address)).map(|url| url.origin().ascii_serialization());
        // Cut as text, since parsing would escape a placeholder's braces.
        if let Some(rest) = origin.and_then(|origin| address.strip_prefix(&origin).map(str::to_owned)) {
            *address = if rest.starts_with('/') { rest } else { format!("/{rest}") };
        }
    };
    match action {
        Action::Goto(goto) => shorten(&mut goto.url),
        Action::Request(request) => shorten(&mut request.url),
        Action::Expect(Expect { condition: Condition::Url(text), .. })
        | Action::WaitFor(Wait::Until(Expect { condition: Condition::Url(text), .. })) => {
            if let Some(mut address) = text.as_plain().map(str::to_owned) {
                shorten(&mut address);
                *text = Text::from(address);
            }
        }
        _ => {}
    }
}
