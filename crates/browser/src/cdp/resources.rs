//! The files that draw a tab's documents.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::Chromium;
use super::events::resource_kind;
use crate::driver::calls::{items, owned, text};
use crate::driver::{Handle, ListedResource, Pending, ResourceKind};

impl Chromium {
    pub(super) fn list_resources(&self, tab: &str) -> Pending<Vec<ListedResource>> {
        let targets = self.targets.lock();
        let sessions = BTreeSet::from_iter(targets.frames.values().filter(|it| it.tab == tab).map(|it| &it.session));
        let ask =
            |session: &String| (session.clone(), self.connection.send(session, "Page.getResourceTree", json!({})));
        let trees = Vec::from_iter(sessions.into_iter().map(ask));
        Box::pin(async move {
            let mut listed = Vec::new();
            for (session, tree) in trees {
                tree.await.into_iter().for_each(|tree| list(&session, &tree["frameTree"], &mut listed));
            }
            Ok(listed)
        })
    }
}

fn list(session: &str, tree: &Value, listed: &mut Vec<ListedResource>) {
    for resource in items(&tree["resources"]).filter(|it| it["failed"] != true) {
        let (url, kind) = (text(&resource["url"]), resource_kind(&resource["type"]));
        let is_drawn = matches!(kind, ResourceKind::Stylesheet | ResourceKind::Image | ResourceKind::Font)
            || text(&resource["mimeType"]).starts_with("image/");
        if is_drawn && !url.starts_with("data:") {
            listed.push(ListedResource {
                url: url.split('#').next().unwrap_or_default().to_owned(),
                kind,
                media_type: owned(&resource["mimeType"]),
                size: resource["contentSize"].as_f64().unwrap_or_default() as usize,
                handle: Handle::new(session, format!("{} {url}", text(&tree["frame"]["id"]))),
            });
        }
    }
    items(&tree["childFrames"]).for_each(|child| list(session, child, listed));
}
