//! Every secret that a project is known to have, whether or not a step has read it. For text that leaves this machine.

use trodden_common::{Masked, Masker, Result};
use trodden_flow::template;

use crate::environment::Environment;
use crate::options::AppOptions;
use crate::project::Project;
use crate::variables::Variables;

/// A shorter value of a name that only sounds secret is more likely a switch, such as `true`.
const SHORTEST: usize = 6;

#[derive(Clone)]
pub struct Redactor(Masker);

impl Redactor {
    pub fn of(project: &Project, options: &AppOptions) -> Result<Self> {
        let environment = options.environment(project)?;
        let mut masker = Masker::default();
        options.secrets.iter().for_each(|(name, value)| masker.add(value, &template::placeholder(name)));
        mask_known_secrets(&mut masker, project, &environment);
        Ok(Self(masker))
    }

    pub fn add(&mut self, value: &str, stand_in: &str) {
        self.0.add(value, stand_in);
    }

    pub fn mask(&self, text: impl std::fmt::Display) -> Masked {
        self.0.mask(text)
    }
}

/// Those of the vault and of trodden.yaml's people, and those of the environment and .env whose names say so.
pub(crate) fn mask_known_secrets(masker: &mut Masker, project: &Project, environment: &Environment) {
    let mut variables = Variables::new(project, environment);
    for name in variables.names() {
        let Ok(Some(value)) = variables.get(&name) else { continue };
        let is_named = project.config.names_secret(&name) || variables.in_vault(&name).is_ok_and(|it| it.is_some());
        if is_named || (value.len() >= SHORTEST && (name.starts_with("TEST_") || sounds_secret(&name))) {
            masker.add(&value, &template::placeholder(&name));
        }
        // Such as a database's address.
        let password = url::Url::parse(&value).ok().and_then(|url| url.password().map(str::to_owned));
        masker.add_credentials(&Vec::from_iter(password.filter(|password| password.len() >= SHORTEST)));
    }
    masker.add_credentials(&Vec::from_iter(environment.url.as_ref().and_then(|url| url.password()).map(str::to_owned)));
}

pub fn sounds_secret(name: &str) -> bool {
    const SIGNS: [&str; 6] = ["PASSWORD", "PASSWD", "PASSPHRASE", "SECRET", "TOKEN", "KEY"];
    name.split('_').any(|word| SIGNS.contains(&word))
}
