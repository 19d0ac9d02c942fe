//! One call of a tool, and the way back to whoever made it.

use serde_json::Value;
use tokio::sync::mpsc::UnboundedSender;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;
use trodden_app::Frontend;
use trodden_app::agent::Reply;
use trodden_store::RunEvent;

pub struct Call {
    pub tool: String,
    pub arguments: Value,
    pub caller: Caller,
}

/// The way back to whoever made a call.
#[derive(Clone)]
pub struct Caller {
    pub cancel: CancellationToken,
    pub updates: UnboundedSender<CallUpdate>,
    /// The latest that it has been told.
    pub progress: tokio::sync::watch::Sender<String>,
}

pub enum CallUpdate {
    /// With the number of messages that are to follow the first, if that is known.
    Progress(String, Option<usize>),
    /// For the person, past the agent. The sender is dropped if the client cannot ask them.
    Question(String, oneshot::Sender<bool>),
    Reply(Reply),
}

impl Caller {
    pub fn tell(&self, message: impl Into<String>, total: Option<usize>) {
        let message = message.into();
        self.progress.send_replace(message.clone());
        _ = self.updates.send(CallUpdate::Progress(message, total));
    }

    /// Whether the person agrees. `None` if their client cannot ask them.
    pub async fn ask(&self, question: String) -> Option<bool> {
        let (answer, answered) = oneshot::channel();
        _ = self.updates.send(CallUpdate::Question(question, answer));
        self.cancel.run_until_cancelled(answered).await?.ok()
    }

    /// Only the first counts. Work may go on after it.
    pub fn reply(&self, reply: Reply) {
        _ = self.updates.send(CallUpdate::Reply(reply));
    }
}

impl Frontend for Caller {
    fn cancel(&self) -> CancellationToken {
        self.cancel.clone()
    }

    fn progress(&self, doing: &str) {
        self.tell(doing, None);
    }

    /// Tells of verification's progress. A flow's name may be a page's words, and a client shows this only to its user.
    fn event(&self, event: RunEvent<'_>) {
        match event {
            RunEvent::AttemptStarted { name, stage, .. } => self.tell(format!("{name}: {stage}"), None),
            RunEvent::SabotageStarted { number, of, .. } => self.tell(format!("sabotage {number} of {of}"), None),
            _ => {}
        }
    }
}
