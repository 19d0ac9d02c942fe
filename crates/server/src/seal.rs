//! Encrypting what the server has to use and must never show. The key is not in the database, nor so in its backups.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use chacha20poly1305::aead::{Aead, Generate, KeyInit, Payload};
use chacha20poly1305::{XChaCha20Poly1305, XNonce};
use sha2::{Digest, Sha256};
use trodden_common::{Error, Result};
use trodden_project::vault;

const KEY_VARIABLE: &str = "TRODDEN_SERVER_SECRET";
const SHORTEST_KEY: usize = 32;

pub struct Seal(XChaCha20Poly1305);

impl Seal {
    pub fn open(data: &Path) -> Result<Self> {
        let (path, given) = (data.join("secret"), std::env::var(KEY_VARIABLE).ok().filter(|it| !it.is_empty()));
        if given.is_none() && !path.exists() {
            vault::write_private(&path, trodden_team::random_token().as_bytes())?;
        }
        let secret = given.or_else(|| std::fs::read_to_string(&path).ok()).filter(|it| it.trim().len() >= SHORTEST_KEY);
        let unfit = || {
            Error::Request(format!(
                "{KEY_VARIABLE}, or else {}, needs {SHORTEST_KEY} random characters",
                path.display()
            ))
        };
        let key = Sha256::digest(secret.ok_or_else(unfit)?.trim());
        Ok(Self(XChaCha20Poly1305::new_from_slice(&key).expect("a digest is as long as a key")))
    }

    /// It opens only for the same `owner`.
    pub fn close(&self, text: &str, owner: i64) -> String {
        let (nonce, payload) = (XNonce::generate(), Payload { msg: text.as_bytes(), aad: &owner.to_be_bytes() });
        let sealed = self.0.encrypt(&nonce, payload).expect("it is short enough");
        format!("{}.{}", BASE64_STANDARD.encode(nonce), BASE64_STANDARD.encode(sealed))
    }

    pub fn reveal(&self, sealed: &str, owner: i64) -> Option<String> {
        let (nonce, sealed) = sealed.split_once('.')?;
        let (nonce, sealed) = (BASE64_STANDARD.decode(nonce).ok()?, BASE64_STANDARD.decode(sealed).ok()?);
        let payload = Payload { msg: &sealed, aad: &owner.to_be_bytes() };
        String::from_utf8(self.0.decrypt(&XNonce::try_from(&nonce[..]).ok()?, payload).ok()?).ok()
    }
}
