//! Who the user that is to sign in is in trodden.yaml, or is going to be.

use trodden_common::Result;
use trodden_flow::{Person, fs, template};
use trodden_project::init::{self, ConfigAdditions};
use trodden_project::settings::SettingsEdit;
use trodden_project::{AppOptions, Project, variables};

/// The secret that holds the password of a user who has none of their own.
pub const PASSWORD: &str = "TRODDEN_PASSWORD";

pub struct Account {
    /// Their name under `people`.
    pub name: String,
    /// Absent for a newcomer.
    pub person: Option<Person>,
    /// For their password.
    pub secret: String,
    user: String,
}

impl Account {
    /// `user` is a person's name, role, username or email address, or else a newcomer's username.
    pub fn of(project: &Project, user: &str) -> Self {
        let (config, planner, written) = (&project.config, project.planner(), Some(template::escape(user)));
        let by_login = config.people.iter().filter(|(_, it)| it.username == written || it.email == written);
        let meant = || planner.find(user).into_iter().chain(by_login.clone());
        let known = meant().find(|(_, person)| person.sign_in.is_some()).or_else(|| meant().next());
        let mut free = fs::numbered(&fs::slug(user.split('@').next().unwrap_or(user)), "-");
        let name = known.map(|(name, _)| name.clone()).or_else(|| free.find(|name| planner.find(name).is_none()));
        let name = name.expect("the numbers do not end");
        // With that prefix, a user called "db" is not given the app's DB_PASSWORD.
        let mut unclaimed = (!config.reads_secret(PASSWORD))
            .then(|| PASSWORD.to_owned())
            .into_iter()
            .chain(config.free_passwords("test", &name));
        let secret = config.password_of(&name).or_else(|| unclaimed.next()).expect("the numbers do not end");
        Self { person: known.map(|(_, person)| person.clone()), name, secret, user: user.to_owned() }
    }

    pub fn has_sign_in(&self) -> bool {
        self.person.as_ref().is_some_and(|person| person.sign_in.is_some())
    }

    /// True if what they type as their name is in trodden.yaml. Otherwise it is the user as given.
    pub fn has_username(&self) -> bool {
        self.person.as_ref().is_some_and(|person| person.username.is_some() || person.email.is_some())
    }

    /// Has trodden.yaml say that the flow at `sign_in` signs them in, once that has been seen to work. Gives the project as
    /// it then is.
    pub async fn enrol(&self, project: &Project, app: &AppOptions, sign_in: String) -> Result<Project> {
        let borrowed = match app.secret(project, &self.secret)? {
            Some(_) => None,
            None => app.secret(project, PASSWORD)?,
        };
        let username = template::escape(&self.user);
        if self.person.is_none() {
            borrowed.iter().try_for_each(|password| variables::keep(project, &self.secret, password))?;
            let (username, password) = (Some(username), Some(template::placeholder(&self.secret)));
            let person = Person { username, password, sign_in: Some(sign_in), ..Person::default() };
            let (url, newcomer) = (&app.environment(project)?.address(), Some((&*self.name, person)));
            return init::ensure_config(project, ConfigAdditions { url, newcomer, ..ConfigAdditions::default() }).await;
        }
        let mut edit = SettingsEdit::begin(project).await?;
        if !self.has_username() {
            edit.put(&["people", &self.name, "username"], Some(username.into()))?;
        }
        edit.put(&["people", &self.name, "sign_in"], Some(sign_in.into()))?;
        borrowed.iter().try_for_each(|password| edit.give_password(&self.name, password))?;
        edit.commit()
    }
}
