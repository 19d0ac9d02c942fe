//! A browser context: its tabs, dialogs, downloads and log.

mod inspection;
mod network;
mod sharing;
mod storage;
mod wiping;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

pub use self::sharing::Turn;
pub use self::storage::SavedSession;
use crate::backend::state::{ContextState, DialogPlan, DownloadState, PageLog, State};
use crate::backend::trace_recorder::TraceRecorder;
use crate::backend::traffic::RequestRecord;
use crate::backend::{Backend, in_time};
use crate::deadline::Deadline;
use crate::driver::setup::ContextSetup;
use crate::{Error, Page, Result};

/// A set of tabs with cookies and storage of their own. Dropping it closes them and forgets all that they stored.
pub struct Context {
    pub(crate) link: Arc<Backend>,
    pub(crate) id: String,
    pub(crate) setup: Arc<ContextSetup>,
}

/// A file that lasts as long as its context.
#[derive(Clone, Debug)]
pub struct Download {
    pub name: String,
    pub path: PathBuf,
}

impl Context {
    pub async fn new_page(&self) -> Result<Page> {
        let tab = in_time(self.link.driver.new_tab(&self.id)).await?;
        self.own(&mut self.link.state.lock()).new_pages.retain(|new| *new != tab);
        Ok(self.page(tab))
    }

    /// The oldest tab that the app has opened and that has not been asked for yet.
    pub async fn next_popup(&self, deadline: &Deadline) -> Result<Page> {
        let opened = self.link.until(deadline.instant(), |state| self.own(state).new_pages.pop_front()).await?;
        let page = self.page(opened.ok_or_else(|| Error::waiting("no tab or window opened"))?);
        page.await_first_document(deadline).await?;
        Ok(page)
    }

    pub fn options(&self) -> &crate::ContextOptions {
        &self.setup.options
    }

    /// True if [`Self::next_popup`] has one to give.
    pub fn has_popup(&self) -> bool {
        !self.own(&mut self.link.state.lock()).new_pages.is_empty()
    }

    /// The oldest download that has not been asked for yet, once it is complete.
    pub async fn next_download(&self, deadline: &Deadline) -> Result<Download> {
        let begun = self.link.until(deadline.instant(), |state| self.own(state).downloads.front().map(drop)).await?;
        begun.ok_or_else(|| Error::waiting("no download began"))?;
        let take = |state: &mut State| self.own(state).downloads.pop_front_if(|download| download.ended.is_some());
        match self.link.until(Instant::now() + deadline.navigation_timeout(), take).await? {
            Some(DownloadState { name, ended: Some(Some(path)), .. }) => Ok(Download { name, path }),
            Some(broken) => Err(Error::Refused(format!("the download of \"{}\" was broken off", broken.name))),
            None => Err(Error::waiting("the download did not finish")),
        }
    }

    /// A copy of the file under another name and with `appended` at its end, which lasts as long as the context.
    pub fn copy_as(&self, file: &Path, name: &str, appended: &str) -> Result<PathBuf> {
        if Path::new(name).file_name().is_none_or(|plain| plain != name) {
            return Err(Error::Refused(format!("\"{name}\" is no name for a file")));
        }
        let copy = self.setup.downloads.join("uploads").join(name);
        let copying = std::fs::create_dir_all(self.setup.downloads.join("uploads")).and_then(|()| {
            let mut content = std::io::Read::chain(std::fs::File::open(file)?, appended.as_bytes());
            std::io::copy(&mut content, &mut std::fs::File::create(&copy)?)
        });
        copying.map(|_| copy).map_err(|error| Error::Refused(format!("cannot copy {}: {error}", file.display())))
    }

    /// Downloads that have begun so far will not be taken for a later step's.
    pub fn forget_downloads(&self) {
        self.own(&mut self.link.state.lock()).downloads.clear();
    }

    /// From now on a person is at the browser: they answer its dialogs, and what they do goes to `notices`.
    pub fn watch(&self, notices: tokio::sync::mpsc::UnboundedSender<crate::backend::watching::WatchEvent>) {
        self.own(&mut self.link.state.lock()).watcher = Some(crate::backend::watching::Watcher::new(notices));
    }

    pub fn begin_trace(&self, recorder: &TraceRecorder) {
        self.own(&mut self.link.state.lock()).trace_recorder = Some(recorder.clone());
    }

    pub fn end_trace(&self) {
        let recorder = self.own(&mut self.link.state.lock()).trace_recorder.take();
        recorder.inspect(|it| it.ask_for_unread_bodies(&*self.link.driver, &self.id));
    }

    /// The requests since `forget_exchanges`.
    pub fn exchanges(&self) -> Vec<RequestRecord> {
        self.own(&mut self.link.state.lock()).exchanges.iter().cloned().collect()
    }

    pub fn forget_exchanges(&self) {
        let mut state = self.link.state.lock();
        self.own(&mut state).exchanges.clear();
        self.own(&mut state).socket_messages.clear();
    }

    /// Forgets all that steps have left behind, but for what the browser itself stores.
    pub fn forget_past(&self) {
        self.end_inspection();
        let mut state = self.link.state.lock();
        let own = self.own(&mut state);
        *own = ContextState {
            credentials: std::mem::take(&mut own.credentials),
            residue: std::mem::take(&mut own.residue),
            http_logins: std::mem::take(&mut own.http_logins),
            ..own.renewed()
        };
    }

    /// Those that steps have planned, and that have not opened.
    pub fn forget_dialogs(&self) {
        self.own(&mut self.link.state.lock()).dialog_plans.clear();
    }

    pub fn plan_dialog(&self, plan: DialogPlan) {
        let mut state = self.link.state.lock();
        let own = self.own(&mut state);
        if plan.dialog.always { own.standing_dialog_plan = Some(plan) } else { own.dialog_plans.push_back(plan) }
    }

    /// A plan whose dialog said something other than its `message`, and what it said.
    pub fn wrong_dialog(&self) -> Option<(DialogPlan, String)> {
        self.own(&mut self.link.state.lock()).wrong_dialog.clone()
    }

    /// A plan with a `message` whose dialog does not open in time.
    pub async fn missing_dialog(&self, deadline: &Deadline) -> Result<Option<DialogPlan>> {
        let awaited =
            |state: &mut State| self.own(state).dialog_plans.iter().find(|plan| plan.dialog.message.is_some()).cloned();
        self.link.until(deadline.instant(), |state| awaited(state).is_none().then_some(())).await?;
        Ok(awaited(&mut self.link.state.lock()))
    }

    /// True if a page has sent anything since then that may have changed data, and that the app has not refused.
    pub fn has_written_since(&self, since: Instant) -> bool {
        self.own(&mut self.link.state.lock()).writes.iter().any(|(_, sent)| *sent >= since)
    }

    pub fn has_script_written(&self) -> bool {
        self.own(&mut self.link.state.lock()).has_script_written
    }

    pub fn log(&self) -> PageLog {
        self.own(&mut self.link.state.lock()).log.clone()
    }

    /// The values of the cookies and Authorization headers seen so far, and of the cookies that scripts have set.
    pub async fn credentials(&self) -> Vec<String> {
        credentials_of(&self.link, &self.id).await
    }

    pub(crate) fn own<'a>(&self, state: &'a mut State) -> &'a mut ContextState {
        state.contexts.get_mut(&self.id).expect("a context's state lasts until it is dropped")
    }

    /// The tab with an id that a [`crate::Notice`] has given.
    pub fn page(&self, id: String) -> Page {
        Page::new(Arc::clone(&self.link), Arc::clone(&self.setup), id)
    }
}

pub(crate) async fn credentials_of(link: &Backend, context: &str) -> Vec<String> {
    let asked = tokio::time::timeout(Duration::from_secs(5), link.driver.cookies(context));
    let stored = asked.await.ok().and_then(Result::ok).unwrap_or_default();
    let mut state = link.state.lock();
    let Some(own) = state.contexts.get_mut(context) else { return Vec::new() };
    stored.iter().for_each(|cookie| own.note_credential(&cookie.value));
    own.credentials.iter().cloned().collect()
}

impl Drop for Context {
    fn drop(&mut self) {
        self.link.driver.dispose_context(&self.id);
        let mut state = self.link.state.lock();
        state.contexts.remove(&self.id);
        state.pages.retain(|_, page| page.context != self.id);
        _ = std::fs::remove_dir_all(&self.setup.downloads);
    }
}
