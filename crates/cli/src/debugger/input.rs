//! Lines from standard input, and a step from the person's editor.

use std::process::Command;
use std::sync::mpsc;

use anyhow::{Context, Result, bail};
use tokio::sync::oneshot;

/// A line is read only when it is asked for, so that an editor can have the terminal in between.
pub struct Lines(mpsc::Sender<oneshot::Sender<Option<String>>>);

impl Lines {
    pub fn new() -> Self {
        let (asks, asked) = mpsc::channel::<oneshot::Sender<_>>();
        // A read cannot be cancelled, and the runtime would wait for one of its own threads to end it.
        std::thread::spawn(move || {
            for answer in asked {
                _ = answer.send(std::io::stdin().lines().next().and_then(Result::ok));
            }
        });
        Self(asks)
    }

    /// `None` at the end of the input.
    pub async fn next(&mut self) -> Option<String> {
        let (answer, answered) = oneshot::channel();
        self.0.send(answer).ok()?;
        answered.await.ok()?
    }
}

/// The text as the person has left it in their editor.
pub fn edit(text: &str) -> Result<String> {
    let editor = ["VISUAL", "EDITOR"].into_iter().find_map(|name| std::env::var(name).ok()).unwrap_or_default();
    let mut words = editor.split_whitespace();
    let Some(program) = words.next() else { bail!("give the new step, as in `edit {text}`, or set EDITOR") };
    // A password may be typed into it.
    let folder = trodden_flow::fs::private_folder("trodden-step-", None)?;
    let path = folder.path().join("step.yaml");
    std::fs::write(&path, format!("{text}\n"))?;
    let status = Command::new(program).args(words).arg(&path).status();
    if !status.with_context(|| format!("cannot start {program}"))?.success() {
        bail!("{program} has failed, so the step stays as it is");
    }
    Ok(std::fs::read_to_string(path)?)
}
