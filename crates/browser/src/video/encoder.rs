//! Has the browser's own VP8 encoder make a video of footage.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use trodden_common::Masker;

use super::footage::{Footage, Picture};
use super::webm::{self, Packet};
use crate::driver::calls::text;
use crate::page::lazy_script::LazyScript;
use crate::{Browser, ContextOptions, Deadline, Error, Result};

const SCRIPT: LazyScript =
    LazyScript { name: "troddenEncoder", source: include_str!(concat!(env!("OUT_DIR"), "/encoder.js")) };
/// Only a secure context has the encoder. The document is Trodden's own, and nothing is sent to this address.
const ORIGIN: &str = "https://trodden.invalid";
const PICTURES_PER_CALL: usize = 30;
const PATIENCE: Duration = Duration::from_secs(30);

impl Footage {
    /// `masker` has the secrets that are known by now.
    pub async fn into_webm(self, masker: &Masker, browser: &Browser) -> Result<Vec<u8>> {
        let (size, length) = (self.size, self.length.as_millis() as u64);
        let pictures = self.safe_pictures(masker);
        let context = browser.new_context(ContextOptions::default()).await?;
        let (page, deadline) = (context.new_page().await?, || Deadline::new(PATIENCE, PATIENCE));
        page.open_empty(ORIGIN, &deadline()).await?;
        page.ask_lazy_script(&SCRIPT, &page.id, "begin", json!([size.width, size.height]), &deadline()).await?;

        // Frames without a picture make the video begin and end with the steps.
        let still = |millis: u64| json!({ "millis": millis, "jpeg": null, "covers": [] });
        let frame = |Picture { at, jpeg, covers }| json!({ "millis": at.as_millis() as u64, "jpeg": BASE64_STANDARD.encode(jpeg), "covers": covers });
        let mut frames =
            std::iter::once(still(0)).chain(pictures.into_iter().map(frame)).chain([still(length)]).peekable();
        let mut packets = Vec::new();
        while frames.peek().is_some() {
            let some = json!([Vec::from_iter(frames.by_ref().take(PICTURES_PER_CALL))]);
            let encoded = page.ask_lazy_script(&SCRIPT, &page.id, "encode", some, &deadline()).await?;
            for packet in encoded.as_array().into_iter().flatten() {
                let data = BASE64_STANDARD.decode(text(&packet["data"]));
                packets.push(Packet {
                    millis: packet["millis"].as_u64().unwrap_or_default(),
                    is_key: packet["is_key"] == true,
                    data: data.map_err(|error| Error::Protocol { method: "encode", message: error.to_string() })?,
                });
            }
        }
        Ok(webm::write(size, length, &packets))
    }
}
