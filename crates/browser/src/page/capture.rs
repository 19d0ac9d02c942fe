//! Pictures of the page, with secrets covered.

use serde_json::json;

use super::{Page, ScriptCall, unless_closed};
use crate::deadline::Deadline;
use crate::driver::Picture;
use crate::{Error, Result};

impl Page {
    /// The viewport as it is now, as a JPEG. If the secrets cannot be covered in every frame, none is taken.
    pub async fn capture(&self, secrets: &[String], deadline: &Deadline) -> Result<Vec<u8>> {
        self.capture_as(Picture::Jpeg { quality: 70 }, secrets, deadline).await
    }

    /// Like [`Self::capture`], as a WebP that need be no wider than `width` pixels.
    pub async fn thumbnail(&self, width: f64, secrets: &[String], deadline: &Deadline) -> Result<Vec<u8>> {
        self.capture_as(Picture::Thumbnail { width }, secrets, deadline).await
    }

    async fn capture_as(&self, picture: Picture, secrets: &[String], deadline: &Deadline) -> Result<Vec<u8>> {
        let take = |frames: Vec<String>| async move {
            for frame in frames.iter().filter(|_| !secrets.is_empty()) {
                self.call::<()>(frame, ScriptCall::once("coverSecrets", json!([secrets])), deadline).await?;
            }
            self.picture(picture, deadline).await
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

    pub(crate) async fn picture(&self, picture: Picture, deadline: &Deadline) -> Result<Vec<u8>> {
        let _turn = self.setup.resizing.lock().await;
        self.ask_driver(|driver| driver.picture(&self.id, picture), deadline).await
    }

    /// The frames that have a document, and which one each has.
    fn documents(&self) -> Result<Vec<(String, String)>> {
        self.with_state(|page| {
            let shown =
                page.frames.iter().filter(|(id, _)| self.link.driver.document_of(id).is_some() || **id == self.id);
            let mut documents: Vec<_> = shown.map(|(id, frame)| (id.clone(), frame.loader.clone())).collect();
            documents.sort();
            documents
        })
    }
}
