//! What the recorder asks of a page.

use serde_json::{Value, json};
use trodden_flow::Target;

use super::Page;
use crate::cdp::text;
use crate::deadline::Deadline;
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
        let reply = self.send("Page.navigate", json!({ "url": url }), deadline).await?;
        match text(&reply["errorText"]) {
            "" => Ok(()),
            reason => Err(Error::Navigation { url: url.to_owned(), reason: reason.to_owned() }),
        }
    }

    /// Calls the recorder's script in every frame. A page may be held up by a dialog, so no reply is awaited.
    pub fn tell_recorder(&self, method: &str, argument: &Value) {
        _ = self.with_state(|page| {
            for (frame, world) in page.frames.values().filter_map(|frame| Some((frame, frame.world.as_ref()?))) {
                let function = format!("(argument) => globalThis.troddenRecorder?.{method}(argument)");
                let params = json!({ "functionDeclaration": function, "arguments": [{ "value": argument }], "uniqueContextId": world });
                self.link.connection.post(&frame.session, "Runtime.callFunctionOn", params);
            }
        });
    }

    /// The target of a frame's element, with the frames around it. `None` for the page's own frame.
    pub async fn frame_target(&self, frame: &str, deadline: &Deadline) -> Result<Option<Target>> {
        let (mut chain, mut frame) = (Vec::<Target>::new(), frame.to_owned());
        while frame != self.id {
            let parent = self
                .with_state(|page| page.frames.get(&frame).and_then(|it| it.parent.clone()))?
                .ok_or(Error::DocumentGone)?;
            let (session, _) = self.world(&parent, deadline).await?;
            let owner = self.send_to(&session, "DOM.getFrameOwner", json!({ "frameId": frame }), deadline).await?;
            let mut targets = self.call_recorder(&parent, &owner["backendNodeId"], "targetsFor", deadline).await?;
            chain.push(
                serde_json::from_value(targets.get_mut(0).map(Value::take).unwrap_or_default())
                    .map_err(|_| Error::DocumentGone)?,
            );
            frame = parent;
        }
        Ok(chain.into_iter().rev().reduce(|outer, inner| Target { frame: Some(Box::new(outer)), ..inner }))
    }

    pub async fn watch_file_chooser(&self, frame: &str, node: &Value, deadline: &Deadline) -> Result<()> {
        self.call_recorder(frame, node, "watchChooser", deadline).await.map(drop)
    }

    async fn call_recorder(&self, frame: &str, node: &Value, method: &str, deadline: &Deadline) -> Result<Value> {
        let (session, _) = self.world(frame, deadline).await?;
        let world = self.with_state(|page| page.frame(frame).world_number.clone())?;
        let resolved = self
            .send_to(
                &session,
                "DOM.resolveNode",
                json!({ "backendNodeId": node, "executionContextId": world }),
                deadline,
            )
            .await?;
        let function = format!("function () {{ return troddenRecorder.{method}(this) }}");
        let call = json!({ "objectId": resolved["object"]["objectId"], "functionDeclaration": function, "returnByValue": true });
        Ok(self.send_to(&session, "Runtime.callFunctionOn", call, deadline).await?["result"]["value"].take())
    }

    /// The addresses in the tab's history, and the position of the current one.
    pub async fn history(&self, deadline: &Deadline) -> Result<(Vec<String>, usize)> {
        let history = self.current_history(deadline).await?;
        Ok((history.entries.into_iter().map(|entry| entry.url).collect(), history.current_index))
    }

    /// Makes the window just large enough for the viewport.
    pub async fn fit_window(&self) -> Result<()> {
        let window = self.link.ask_browser("Browser.getWindowForTarget", json!({ "targetId": self.id })).await?;
        let size = self.setup.viewport();
        let params = json!({ "windowId": window["windowId"], "width": size.width, "height": size.height });
        self.link.ask_browser("Browser.setContentsSize", params).await.map(drop)
    }
}
