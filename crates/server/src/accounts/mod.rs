//! People, organisations, and the ways in.

pub mod devices;
pub mod invitations;
pub mod keys;
pub mod organisations;
pub mod people;

use trodden_team::wire::Role;

use crate::problem::{Problem, Result};

/// A token, and the hash that is stored in its place.
fn new_token(prefix: &str) -> (String, String) {
    let token = format!("{prefix}{}", trodden_team::random_token());
    (token.clone(), trodden_flow::digest(token))
}

/// One that is unknown has the least rights.
pub fn role_named(name: &str) -> Role {
    serde_json::from_value(name.into()).unwrap_or(Role::Viewer)
}

/// For an organisation or a project, whose name is in addresses and in the queue's subjects.
pub fn checked_name(typed: &str) -> Result<String> {
    match trodden_team::login::name_from(typed) {
        _ if !typed.contains(|it: char| it.is_ascii_alphanumeric()) => {
            Err(Problem::bad("a name needs Latin letters or digits"))
        }
        name if ["api", "healthz"].contains(&&*name) => {
            Err(Problem::bad(format!("the name {name} is the server's own")))
        }
        name => Ok(name),
    }
}
