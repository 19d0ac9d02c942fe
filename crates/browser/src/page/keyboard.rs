//! Keys and typing.

use serde_json::json;
use trodden_flow::keys::{self, Key};
use trodden_flow::{Press, Target, Type};

use super::{CallPurpose, Page, ScriptCall};
use crate::deadline::Deadline;
use crate::driver::Input;
use crate::{Error, Obstacle, Result};

impl Page {
    pub async fn press(&self, press: &Press, deadline: &Deadline) -> Result<()> {
        let keys = keys::combination(&press.key).map_err(|name| Error::Refused(format!("`{name}` is not a key")))?;
        let held = self.with_state(|page| page.held_keys.clone())?;
        self.send_keys(&press.target, "keys", false, || self.dispatch(strike_with(&held, &keys), deadline), deadline)
            .await
    }

    /// Each key goes wherever the focus is by then, as a person's would.
    pub async fn type_text(&self, typing: &Type, is_secret: bool, deadline: &Deadline) -> Result<()> {
        let keys = || async {
            if self.call(&self.id, ScriptCall::once("isPasswordFocused", json!([])), deadline).await? {
                deadline.note_password(&typing.value);
            }
            for character in typing.value.replace("\r\n", "\n").chars().map(String::from) {
                let inputs = match Key::named(&character) {
                    Some(key) => strike_with(&self.with_state(|page| page.held_keys.clone())?, &[key]),
                    None => vec![Input::Text(character)],
                };
                self.dispatch(inputs, deadline).await?;
                if let Some(delay) = typing.delay {
                    tokio::time::sleep(delay.0).await;
                }
            }
            Ok(())
        };
        self.send_keys(&typing.target, "text", is_secret, keys, deadline).await
    }

    pub async fn focus(&self, target: &Target, deadline: &Deadline) -> Result<()> {
        let ((), frame) =
            self.on_target(target, CallPurpose::Act, "focus", json!([target, "nothing"]), deadline).await?;
        self.after_input(&frame, deadline).await.map(drop)
    }

    pub async fn blur(&self, target: &Target, deadline: &Deadline) -> Result<()> {
        let ((), frame) = self.on_target(target, CallPurpose::Act, "blur", json!([target]), deadline).await?;
        self.after_input(&frame, deadline).await.map(drop)
    }

    /// Focuses the target, if there is one. The keys are sent again only if the guard has swallowed them all.
    async fn send_keys<F: Future<Output = Result<()>>>(
        &self,
        target: &Target,
        kind: &str,
        is_secret: bool,
        keys: impl Fn() -> F,
        deadline: &Deadline,
    ) -> Result<()> {
        let attempt = |_| async {
            let frame = self.enter(target, CallPurpose::Act, deadline).await?.frame;
            if !target.is_empty() {
                self.call::<()>(&frame, ScriptCall::on(target, "focus", json!([target, kind])), deadline).await?;
            }
            self.entering(&frame, is_secret, keys(), deadline).await?;
            match self.after_input(&frame, deadline).await? {
                Some(astray @ Obstacle::Unfocused { .. }) => Err(Error::blocked(Some(target), astray)),
                _ => Ok(()),
            }
        };
        self.retry(deadline, attempt).await
    }
}

/// Presses the keys in order, and lets them go in reverse.
pub(super) fn strike(keys: &[Key]) -> Vec<Input> {
    strike_with(&[], keys)
}

/// While `held` are down already.
fn strike_with(held: &[Key], keys: &[Key]) -> Vec<Input> {
    let keys = [held, keys].concat();
    let downs = (held.len()..keys.len()).map(|at| Input::key(true, &keys[at], &keys[..=at]));
    let ups = (held.len()..keys.len()).rev().map(|at| Input::key(false, &keys[at], &keys[..at]));
    downs.chain(ups).collect()
}
