//! Telling the target of each element that somebody points at, and recording nothing.

use tokio_util::sync::CancellationToken;
use trodden_common::{Masked, Result};
use trodden_flow::yaml;
use trodden_project::{AppOptions, Project};
use trodden_runner::AuthoringSession;

use crate::file::RecordingFile;
use crate::session::{LAST_WORDS, Mode, Purpose, Session};
use crate::{RecordEvent, RecordOptions};

/// Goes on until the person is done, the browser is closed or `cancel` fires. `tell` gets each element's targets as a
/// flow writes them, the best first.
pub async fn pick(
    project: &Project,
    options: &RecordOptions,
    emit: &dyn Fn(RecordEvent<'_>),
    tell: &dyn Fn(&[Masked]),
    cancel: &CancellationToken,
) -> Result<()> {
    let draft = RecordingFile::begin(project, options)?;
    let app = AppOptions { url: Some(draft.app.to_string()), ..options.app.clone() };
    let authoring = AuthoringSession::open(project, &app, None).await?;
    let (person, start) = (draft.head.actor.as_ref().map(|actor| actor.person.clone()), draft.start.to_string());
    let (mut session, mut incoming) = Session::new(project, authoring, draft, Purpose::Picking, emit);
    (session.mode, session.has_window) = (Mode::Picking, true);
    cancel.run_until_cancelled(session.user_context(person, &start)).await.transpose()?;
    emit(RecordEvent::Ready);
    while session.mode != Mode::Off && !session.tabs.is_empty() && session.host.browser.is_alive() {
        tokio::select! {
            biased;
            () = cancel.cancelled() => break,
            Some((person, notice)) = incoming.recv() => session.notice(person, notice).await?,
            () = tokio::time::sleep(LAST_WORDS) => {}
        }
        if let Some(targets) = session.picked.take() {
            for context in session.contexts.values() {
                session.host.learn_credentials(context).await;
            }
            tell(&Vec::from_iter(targets.iter().map(|target| session.host.mask(yaml::target_line(target)))));
        }
    }
    Ok(())
}
