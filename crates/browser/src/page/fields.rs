//! Filling in forms.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::json;
use trodden_flow::keys::{self, Key};
use trodden_flow::{Choice, Click, Fill, List, Select, Target, Toggle};

use super::keyboard::strike;
use super::{CallPurpose, Page, ScriptCall, unless_closed};
use crate::deadline::Deadline;
use crate::driver::{Handle, Input};
use crate::{Error, Obstacle, Result};

/// What a field needs, once it has the focus.
#[derive(Deserialize)]
struct Filling {
    input: FillInput,
    /// A code editor, which keeps its text and its selection to itself.
    #[serde(default)]
    is_editor: bool,
    #[serde(default)]
    is_password: bool,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum FillInput {
    Insert,
    Delete,
    None,
}

impl Page {
    /// `is_secret` has the field covered in later pictures.
    pub async fn fill(&self, Fill { target, value }: &Fill, is_secret: bool, deadline: &Deadline) -> Result<()> {
        let attempt = |_| async {
            let frame = self.enter(target, CallPurpose::Act, deadline).await?.frame;
            let filling: Filling =
                self.call(&frame, ScriptCall::on(target, "beginFill", json!([target, value])), deadline).await?;
            if filling.is_password {
                deadline.note_password(value);
            }
            let send = async {
                if filling.is_editor {
                    self.dispatch(strike(&keys::combination("ControlOrMeta+a").unwrap_or_default()), deadline).await?;
                    let paste = ScriptCall::once("pasteInEditor", json!([value]));
                    if filling.input == FillInput::Insert && self.call(&frame, paste, deadline).await? {
                        return Ok(());
                    }
                }
                let inputs = match filling.input {
                    FillInput::Insert => vec![Input::Text(value.clone())],
                    FillInput::Delete => strike(Key::named("Delete").as_slice()),
                    FillInput::None => Vec::new(),
                };
                self.dispatch(inputs, deadline).await
            };
            self.entering(&frame, is_secret, send, deadline).await?;
            match self.after_input(&frame, deadline).await? {
                Some(obstacle) if filling.input == FillInput::Insert || obstacle != Obstacle::Undelivered => {
                    Err(Error::blocked(Some(target), obstacle))
                }
                _ => Ok(frame),
            }
        };
        let frame = self.retry(deadline, attempt).await?;
        // A flow may mean to try the field's limit, so this is no failure.
        if let Ok(Some([kept, given])) =
            self.call::<Option<[usize; 2]>>(&frame, ScriptCall::once("keptOfFill", json!([value])), deadline).await
        {
            deadline.add_remark(format!("{target} kept only {kept} of the {given} letters and digits"));
        }
        Ok(())
    }

    /// Sets a field of any kind: fills text, chooses an option, or checks a box for a value such as `true`.
    pub async fn set_field(&self, field: &Fill, is_secret: bool, deadline: &Deadline) -> Result<()> {
        let Fill { target, value } = field.clone();
        let (kind, _): (String, _) =
            self.on_target(&target, CallPurpose::Act, "fieldKind", json!([target]), deadline).await?;
        match kind.as_str() {
            "select" => self.select(&Select { target, option: List(vec![Choice::Either(value)]) }, deadline).await,
            "toggle" => {
                let checked = match value.to_lowercase().as_str() {
                    "true" | "yes" | "on" => true,
                    "false" | "no" | "off" => false,
                    _ => {
                        return Err(Error::Refused(format!(
                            "{target} is a checkbox or radio button; give it true or false"
                        )));
                    }
                };
                self.set_checked(&Toggle { target, ..Toggle::default() }, checked, deadline).await
            }
            _ => self.fill(field, is_secret, deadline).await,
        }
    }

    pub async fn select(&self, Select { target, option }: &Select, deadline: &Deadline) -> Result<()> {
        let ((), frame) =
            self.on_target(target, CallPurpose::Act, "select", json!([target, option.0]), deadline).await?;
        self.after_input(&frame, deadline).await.map(drop)
    }

    /// Clicks at most once: if the page refuses the change, a second click would not be what the flow says.
    pub async fn set_checked(&self, Toggle { target, aim }: &Toggle, checked: bool, deadline: &Deadline) -> Result<()> {
        let args = &json!([target, checked]);
        let click = &Click { target: target.clone(), aim: aim.clone(), ..Click::default() };
        let attempt = |attempt| async move {
            let frame = self.enter(target, CallPurpose::Act, deadline).await?.frame;
            if !self.call(&frame, ScriptCall::on(target, "needsToggle", args.clone()), deadline).await? {
                return Ok(None);
            }
            let document = self.link.driver.document_of(&frame);
            Ok(Some((self.try_click(click, attempt, deadline).await?, document)))
        };
        let Some((frame, document)) = self.retry(deadline, attempt).await? else { return Ok(()) };
        let confirm = |_| async {
            // A box that submits its form has taken its document with it.
            if self.link.driver.document_of(&frame) != document {
                return Ok(());
            }
            unless_closed(
                self.call::<()>(&frame, ScriptCall::on(target, "confirmToggle", args.clone()), deadline).await,
            )
        };
        self.retry(deadline, confirm).await
    }

    /// Puts files into a file input, which may be hidden.
    pub async fn set_files(&self, target: &Target, files: &[PathBuf], deadline: &Deadline) -> Result<()> {
        let attempt = |_| async {
            let frame = self.enter(target, CallPurpose::Act, deadline).await?.frame;
            self.call::<()>(&frame, ScriptCall::on(target, "holdFileInput", json!([target, files.len()])), deadline)
                .await?;
            Ok((self.held_node(&frame, "element", deadline).await?, frame))
        };
        let (node, frame) = self.retry(deadline, attempt).await?;
        self.give_files(&node.handle, files, &frame, deadline).await
    }

    /// Clicks the target and answers the file chooser that opens.
    pub async fn choose_files(&self, target: &Target, files: &[PathBuf], deadline: &Deadline) -> Result<()> {
        self.with_state(|page| page.file_chooser = None)?;
        let click = Click { target: target.clone(), ..Click::default() };
        let frame = self.retry(deadline, |attempt| self.try_click(&click, attempt, deadline)).await?;
        let chooser = self.until(deadline.instant(), |page| page.file_chooser.take()).await?;
        let input = chooser.ok_or_else(|| Error::waiting("no file chooser opened"))?;
        self.give_files(&input, files, &frame, deadline).await
    }

    async fn give_files(&self, input: &Handle, files: &[PathBuf], frame: &str, deadline: &Deadline) -> Result<()> {
        if !files.is_empty() {
            self.ask_driver(|driver| driver.set_files(input, files), deadline).await?;
        }
        self.after_input(frame, deadline).await.map(drop)
    }

    /// Runs `input`, and has the page script remember the fields that it changes if it is a secret.
    pub(super) async fn entering(
        &self,
        frame: &str,
        is_secret: bool,
        input: impl Future<Output = Result<()>>,
        deadline: &Deadline,
    ) -> Result<()> {
        if !is_secret {
            return input.await;
        }
        self.call::<()>(frame, ScriptCall::once("noteTyping", json!([true])), deadline).await?;
        input.await?;
        unless_closed(self.call::<()>(frame, ScriptCall::once("noteTyping", json!([false])), deadline).await)
    }
}
