//! Takes pictures of a tab, one after another, while steps go on.
//!
//! A screencast would give more of them, but nothing says which state of the page each of its pictures shows. One that
//! is asked for is drawn between the question and the answer, and the page is watched for all of that time.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::{Notify, OwnedMutexGuard, oneshot, watch};
use tokio::task::JoinHandle;
use trodden_common::Masker;

use super::footage::{Footage, Picture};
use super::sighting::Sightings;
use crate::{Deadline, Page};

const INTERVAL: Duration = Duration::from_millis(80);
const PATIENCE: Duration = Duration::from_secs(2);
const LONGEST_CATCHING_UP: Duration = Duration::from_millis(500);
/// A document that has only just come is known in full by the last of them.
const MOST_CLOSING_PICTURES: usize = 3;

/// Films until it is stopped or dropped.
pub struct Camera {
    shared: Arc<Shared>,
    stop: Option<oneshot::Sender<()>>,
    task: JoinHandle<()>,
    /// When the latest picture that was kept was asked for.
    pictured: watch::Receiver<Instant>,
}

struct Shared {
    began: Instant,
    page: Mutex<Page>,
    footage: Mutex<Footage>,
    shutter: Arc<tokio::sync::Mutex<()>>,
    hurry: Notify,
}

impl Camera {
    /// The video's clock starts now.
    pub fn start(page: Page, masker: &Masker) -> Self {
        let footage = Mutex::new(Footage::new(page.setup.viewport(), page.setup.scale(), masker.clone()));
        let shared = Arc::new(Shared {
            began: Instant::now(),
            page: page.into(),
            footage,
            shutter: Arc::default(),
            hurry: Notify::new(),
        });
        let (stop, stopped) = oneshot::channel();
        let (tell, pictured) = watch::channel(shared.began);
        Self { task: tokio::spawn(Arc::clone(&shared).film(stopped, tell)), shared, stop: Some(stop), pictured }
    }

    /// Turns to `page`, and covers these secrets too.
    pub fn follow(&self, page: Page, masker: &Masker) {
        *self.shared.page.lock() = page;
        self.shared.footage.lock().masker.add_all_of(masker);
    }

    /// Waits a little for a picture of the tab as it is now.
    pub async fn catch_up(&self) {
        let (now, mut pictured) = (Instant::now(), self.pictured.clone());
        let hurrying = async {
            while *pictured.borrow_and_update() < now {
                self.shared.hurry.notify_one();
                if pictured.changed().await.is_err() {
                    break;
                }
            }
        };
        _ = tokio::time::timeout(LONGEST_CATCHING_UP, hurrying).await;
    }

    /// No picture is taken until the guard is dropped.
    pub async fn pause(&self) -> OwnedMutexGuard<()> {
        Arc::clone(&self.shared.shutter).lock_owned().await
    }

    /// Ends with a picture of the tab as it is now.
    pub async fn stop(mut self) -> Footage {
        drop(self.stop.take());
        _ = tokio::time::timeout(2 * PATIENCE, &mut self.task).await;
        self.shared.footage.lock().finish(self.shared.began.elapsed())
    }
}

impl Drop for Camera {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl Shared {
    async fn film(self: Arc<Self>, mut stopped: oneshot::Receiver<()>, pictured: watch::Sender<Instant>) {
        let mut last = Sightings::default();
        loop {
            if !self.footage.lock().has_room(self.began.elapsed()) {
                return;
            }
            let asked = Instant::now();
            let is_kept = self.take_picture(&mut last).await;
            pictured.send_modify(|at| *at = if is_kept { asked } else { *at });
            tokio::select! {
                biased;
                _ = &mut stopped => break,
                () = self.hurry.notified() => {}
                () = tokio::time::sleep_until((asked + INTERVAL).into()) => {}
            }
        }
        for _ in 0..MOST_CLOSING_PICTURES {
            let was_complete = last.are_complete();
            if self.take_picture(&mut last).await && was_complete && last.are_complete() {
                break;
            }
        }
    }

    /// False if none could be kept.
    async fn take_picture(&self, last: &mut Sightings) -> bool {
        let _shutter = self.shutter.lock().await;
        let (page, asked) = (self.page.lock().clone(), self.began.elapsed());
        let jpeg = if last.of(&page.id).is_some() { page.picture_for_video().await } else { None };
        let at = (asked + self.began.elapsed()) / 2;
        let cookies = page.credentials().await;
        let secrets = {
            let masker = &mut self.footage.lock().masker;
            masker.add_credentials(&cookies);
            masker.secrets()
        };
        let mut sightings = page.sight(&secrets, last).await;
        let picture = jpeg.zip(sightings.covers(last, &page)).map(|(jpeg, covers)| Picture { at, jpeg, covers });
        let is_kept = picture.is_some();
        self.footage.lock().add(picture, &mut sightings, secrets.len());
        *last = sightings;
        is_kept
    }
}

impl Page {
    async fn picture_for_video(&self) -> Option<Vec<u8>> {
        let deadline = Deadline::new(PATIENCE, PATIENCE);
        let loader = self.with_state(|page| page.frame(&self.id).loader.clone()).ok()?;
        tokio::select! {
            taken = self.picture(crate::driver::Picture::Jpeg { quality: 80 }, &deadline) => taken.ok(),
            // The browser may never answer for a document that has gone.
            _ = self.until(deadline.instant(), |page| (page.frame(&self.id).loader != loader).then_some(())) => None,
        }
    }

    async fn credentials(&self) -> Vec<String> {
        match self.with_state(|page| page.context.clone()) {
            Ok(context) => crate::context::credentials_of(&self.link, &context).await,
            Err(_) => Vec::new(),
        }
    }
}
