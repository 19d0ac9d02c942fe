//! A machine's side of a team: its sign-in, sharing files and runs, pull requests, shards and workers.

pub mod actions;
mod blob;
mod bundle;
mod checkout;
mod client;
pub mod files;
pub mod github;
mod github_site;
pub mod login;
pub mod queue;
pub mod runs;
pub mod shards;
pub mod wire;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};

pub use self::bundle::digest_of_picture;
pub use self::client::{Api, Team};

/// 192 random bits, fit for an address or a subject.
pub fn random_token() -> String {
    let mut bytes = [0; 24];
    getrandom::fill(&mut bytes).expect("the system gives random numbers");
    BASE64_URL_SAFE_NO_PAD.encode(bytes)
}

pub fn is_digest(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

/// An empty one counts as none: CI systems turn a secret that was never set into one.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}
