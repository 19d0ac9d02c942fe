//! What a person can ask of the debugger.

use tokio::sync::{mpsc, oneshot};
use trodden_common::{Error, Result};

use crate::step_ref::StepRef;

/// Steps and targets are YAML, as a flow has them. "The step" is the one that the flow has stopped at.
pub enum Order {
    /// Take the step, or take it again, and stop.
    Step,
    Continue,
    Pause,
    Skip,
    Jump(StepRef),
    /// Set the mark at which the flow stops, or take it away.
    Mark(StepRef),
    /// Put this in the step's place, and take it.
    Edit(String),
    /// The same, with only the step's target changed.
    Retarget(String),
    Delete,
    /// Take a step that is not the flow's.
    Try(String),
    /// Put the step that was last tried before the step.
    Keep,
    Undo,
    Pick,
    Match(String),
    /// What is done in the page goes before the step.
    Record,
    /// End picking or recording.
    Finish,
    Save,
    /// Clean up, and begin again with the edits.
    Restart,
    Quit,
}

/// A front end's end of the line.
#[derive(Clone)]
pub struct Remote(mpsc::UnboundedSender<Request>);

pub struct Orders(mpsc::UnboundedReceiver<Request>);

pub(crate) type Request = (Order, Reply);

/// An order is accepted before its steps are taken.
pub(crate) type Reply = oneshot::Sender<Result<()>>;

pub fn channel() -> (Remote, Orders) {
    let (sender, receiver) = mpsc::unbounded_channel();
    (Remote(sender), Orders(receiver))
}

impl Remote {
    /// The error says why it cannot be done.
    pub async fn order(&self, order: Order) -> Result<()> {
        let (reply, replied) = oneshot::channel();
        _ = self.0.send((order, reply));
        replied.await.unwrap_or_else(|_| Err(Error::Request("the debugger has ended".into())))
    }
}

impl Orders {
    /// A front end that has gone has quit.
    pub(crate) async fn next(&mut self) -> Request {
        self.0.recv().await.unwrap_or_else(|| (Order::Quit, oneshot::channel().0))
    }
}
