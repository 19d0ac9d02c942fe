//! What the recorder asks of a page.

use serde_json::Value;
use trodden_flow::Target;

use super::Page;
use crate::backend::in_time;
use crate::deadline::Deadline;
use crate::driver::{Code, Handle, Subject, World};
use crate::{Error, Result};

impl Page {
    pub fn id(&self) -> &str {
        &self.id
    }

    /// False once it is closed or has crashed, or its browser is gone.
    pub fn is_alive(&self) -> bool {
        self.with_state(|_| ()).is_ok()
    }

    /// Another tab of its context.
    pub fn sibling(&self, id: String) -> Self {
        Self { id, ..self.clone() }
    }

    /// Sets out for an address, and waits only until its server has answered. The page may open a dialog as it loads.
    pub async fn begin_goto(&self, url: &str, deadline: &Deadline) -> Result<()> {
        let arrival = self.ask_driver(|driver| driver.navigate(&self.id, url), deadline).await?;
        arrival.error.map_or(Ok(()), |reason| Err(Error::Navigation { url: url.to_owned(), reason }))
    }

    /// Calls the recorder's script in every frame. A page may be held up by a dialog, so no reply is awaited.
    pub fn tell_recorder(&self, method: &str, argument: &Value) {
        let (driver, frames) = (&self.link.driver, self.with_state(|page| Vec::from_iter(page.frames.keys().cloned())));
        for frame in frames.iter().flatten().filter(|frame| driver.document_of(frame).is_some()) {
            let function = format!("(argument) => globalThis.troddenRecorder?.{method}(argument)");
            drop(driver.run(frame, World::Own, Code::call(function, vec![argument.clone()])));
        }
    }

    /// The target of a frame's element, with the frames around it. `None` for the page's own frame.
    pub async fn frame_target(&self, frame: &str, deadline: &Deadline) -> Result<Option<Target>> {
        let (mut chain, mut frame) = (Vec::<Target>::new(), frame.to_owned());
        while frame != self.id {
            let parent = self
                .with_state(|page| page.frames.get(&frame).and_then(|it| it.parent.clone()))?
                .ok_or(Error::DocumentGone)?;
            let owner = self.ask_driver(|driver| driver.frame_element(&parent, &frame), deadline).await?;
            let mut targets = self.call_recorder(&parent, &owner, "targetsFor", deadline).await?;
            chain.push(
                serde_json::from_value(targets.get_mut(0).map(Value::take).unwrap_or_default())
                    .map_err(|_| Error::DocumentGone)?,
            );
            frame = parent;
        }
        Ok(chain.into_iter().rev().reduce(|outer, inner| Target { frame: Some(Box::new(outer)), ..inner }))
    }

    pub async fn watch_file_chooser(&self, frame: &str, node: &Handle, deadline: &Deadline) -> Result<()> {
        self.call_recorder(frame, node, "watchChooser", deadline).await.map(drop)
    }

    async fn call_recorder(&self, frame: &str, node: &Handle, method: &str, deadline: &Deadline) -> Result<Value> {
        let (source, subject) =
            (format!("(node) => troddenRecorder.{method}(node)"), Some(Subject::Node(node.clone())));
        let code = Code::Function { source, subject, arguments: Vec::new(), gives_json: true };
        Ok(self.run(frame, World::Own, code, deadline).await?.value.unwrap_or_default())
    }

    /// The addresses in the tab's history, and the position of the current one.
    pub async fn history(&self, deadline: &Deadline) -> Result<(Vec<String>, usize)> {
        let history = self.current_history(deadline).await?;
        Ok((history.addresses, history.current))
    }

    /// Makes the window just large enough for the viewport.
    pub async fn fit_window(&self) -> Result<()> {
        in_time(self.link.driver.fit_window(&self.id, self.setup.viewport())).await
    }
}
