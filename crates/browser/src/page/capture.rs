//! Pictures of the page, with secrets covered.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{Page, ScriptCall, unless_closed};
use crate::cdp::text;
use crate::deadline::Deadline;
use crate::{Error, Result};

impl Page {
    /// The viewport as it is now, as a JPEG. If the secrets cannot be covered in every frame, none is taken.
    pub async fn capture(&self, secrets: &[String], deadline: &Deadline) -> Result<Vec<u8>> {
        self.capture_as(&json!({ "format": "jpeg", "quality": 70, "optimizeForSpeed": true }), secrets, deadline).await
    }

    /// Like [`Self::capture`], as a WebP that is at most `width` pixels wide.
    pub async fn thumbnail(&self, width: f64, secrets: &[String], deadline: &Deadline) -> Result<Vec<u8>> {
        let seen = &self.send("Page.getLayoutMetrics", json!({}), deadline).await?["cssVisualViewport"];
        let scale = (width / seen["clientWidth"].as_f64().unwrap_or(width).max(1.0)).min(1.0) / self.setup.scale();
        let clip = json!({
            "x": seen["pageX"], "y": seen["pageY"], "width": seen["clientWidth"], "height": seen["clientHeight"], "scale": scale,
        });
        self.capture_as(&json!({ "format": "webp", "quality": 60, "clip": clip }), secrets, deadline).await
    }

    async fn capture_as(&self, params: &Value, secrets: &[String], deadline: &Deadline) -> Result<Vec<u8>> {
        let take = |frames: Vec<String>| async move {
            for frame in frames.iter().filter(|_| !secrets.is_empty()) {
                self.call::<()>(frame, ScriptCall::once("coverSecrets", json!([secrets])), deadline).await?;
            }
            self.picture(params.clone(), deadline).await
        };
        self.retry(deadline, |_| self.then_uncover(take, deadline)).await
    }

    /// Lets `take` cover things in the frames that it is given, and uncovers them whatever comes of it.
    pub(super) async fn then_uncover<T, F: Future<Output = Result<T>>>(
        &self,
        take: impl FnOnce(Vec<String>) -> F,
        deadline: &Deadline,
    ) -> Result<T> {
        let documents = self.documents()?;
        let taken = take(documents.iter().map(|(frame, _)| frame.clone()).collect()).await;
        for (frame, _) in &documents {
            unless_closed(self.call::<()>(frame, ScriptCall::once("uncover", json!([])), deadline).await)?;
        }
        // A document that came meanwhile had nothing covered.
        if self.documents()? == documents { taken } else { Err(Error::DocumentGone) }
    }

    pub(crate) async fn picture(&self, params: Value, deadline: &Deadline) -> Result<Vec<u8>> {
        const METHOD: &str = "Page.captureScreenshot";
        let _turn = self.setup.resizing.lock().await;
        let taken = self.send(METHOD, params, deadline).await?;
        let decoded = BASE64_STANDARD.decode(text(&taken["data"]));
        decoded.map_err(|error| Error::Protocol { method: METHOD, message: error.to_string() })
    }

    /// The frames that have a document, and which one each has.
    fn documents(&self) -> Result<Vec<(String, String)>> {
        self.with_state(|page| {
            let shown = page.frames.iter().filter(|(id, frame)| frame.world.is_some() || **id == self.id);
            let mut documents: Vec<_> = shown.map(|(id, frame)| (id.clone(), frame.loader.clone())).collect();
            documents.sort();
            documents
        })
    }
}
