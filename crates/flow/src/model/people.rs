//! Test accounts, and the step that says who acts.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::short::Shorthand;
use super::{List, is_default};
use crate::placeholder;

/// A test account, as trodden.yaml names it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Person {
    /// `as` takes a role in place of a name, and then means the first person who has it.
    pub roles: List<String>,
    /// For `{{username}}`. The default is the e-mail address.
    pub username: Option<String>,
    /// For `{{email}}`, and where `{{code}}` and `{{link}}` are mailed to. It may hold `{{unique}}`.
    pub email: Option<String>,
    /// The name of the secret for `{{password}}`, as a placeholder. The default for `buyer` is "{{BUYER_PASSWORD}}".
    #[schemars(extend("format" = "secret"))]
    pub password: Option<String>,
    /// The name of the secret that holds the authenticator's key or otpauth: address. `{{code}}` then comes from it.
    #[schemars(extend("format" = "secret"))]
    pub totp: Option<String>,
    /// The flow that signs this person in, from the project's root.
    pub sign_in: Option<String>,
    /// Where this person begins, unless the flow goes somewhere itself.
    pub start: Option<String>,
    pub session: Session,
}

/// Makes a person the one who acts, in a browser context of their own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct As {
    /// A name or a role from trodden.yaml.
    pub person: String,
    /// Where they begin, the first time that they act.
    #[serde(default, skip_serializing_if = "is_default")]
    pub start: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub session: Option<Session>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Session {
    /// Signed in once for the whole run.
    #[default]
    Shared,
    /// Signed in for this flow alone.
    Own,
    /// Not signed in.
    None,
}

/// A placeholder whose value is the acting person's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Personal {
    Username,
    Email,
    Password,
    /// From their authenticator.
    Totp,
    /// From their newest mail.
    MailCode,
    MailLink,
}

impl Person {
    /// What a placeholder's name means for this person, if it is one of theirs.
    pub fn meaning(&self, name: &str) -> Option<Personal> {
        Some(match name {
            "username" => Personal::Username,
            "email" => Personal::Email,
            "password" => Personal::Password,
            "code" if self.totp.is_some() => Personal::Totp,
            "code" | "mail_code" => Personal::MailCode,
            "link" => Personal::MailLink,
            _ => return None,
        })
    }

    /// The setting that a value comes from, placeholders and all. For mail it is the address. `name` is the person's.
    pub fn setting(&self, name: &str, wanted: Personal) -> Option<String> {
        match wanted {
            Personal::Username => self.username.clone().or_else(|| self.email.clone()),
            Personal::Email | Personal::MailCode | Personal::MailLink => self.email.clone(),
            Personal::Totp => self.totp.clone(),
            Personal::Password => {
                let default = || placeholder::placeholder(&placeholder::environment_name(&format!("{name} password")));
                Some(self.password.clone().unwrap_or_else(default))
            }
        }
    }
}

impl Personal {
    pub fn is_from_mail(self) -> bool {
        matches!(self, Self::MailCode | Self::MailLink)
    }
}

impl Shorthand for As {
    fn expand(person: String) -> Result<Self, String> {
        Ok(Self { person, ..Self::default() })
    }

    fn abbreviation(&self) -> Option<String> {
        Some(self.person.clone())
    }
}
