//! Calls that outlast a client's patience. They go on, and `status` gives their reply.

use std::cell::RefCell;
use std::time::Duration;

use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use trodden_app::agent::{Reply, untrusted};
use trodden_common::{Error, Result};

use crate::caller::Caller;

const PREFIX: &str = "task-";

#[derive(Clone)]
struct Task {
    tool: String,
    cancel: CancellationToken,
    progress: watch::Receiver<String>,
    reply: watch::Receiver<Option<Reply>>,
}

pub struct Tasks {
    all: RefCell<Vec<Task>>,
    /// How long a call is waited for.
    pub patience: Duration,
}

impl Tasks {
    pub fn new(patience: Duration) -> Self {
        Self { all: RefCell::default(), patience }
    }

    pub fn is_id(id: &str) -> bool {
        id.starts_with(PREFIX)
    }

    /// Answers the caller with an id. The call's own reply goes into what this gives.
    pub fn detach(&self, tool: &str, caller: &Caller) -> watch::Sender<Option<Reply>> {
        let (sender, reply) = watch::channel(None);
        let task =
            Task { tool: tool.to_owned(), cancel: caller.cancel.clone(), progress: caller.progress.subscribe(), reply };
        let mut all = self.all.borrow_mut();
        caller.reply(task.still_working(&format!("{PREFIX}{}", all.len() + 1)));
        all.push(task);
        sender
    }

    pub async fn reply_of(&self, id: &str, cancels: bool) -> Result<Reply> {
        let at = id.strip_prefix(PREFIX).and_then(|number| number.parse::<usize>().ok()?.checked_sub(1));
        let task = at.and_then(|at| self.all.borrow().get(at).cloned());
        let mut task = task.ok_or_else(|| Error::Request(format!("this server has no {id}")))?;
        if cancels {
            task.cancel.cancel();
        }
        _ = tokio::time::timeout(self.patience, task.reply.wait_for(Option::is_some)).await;
        Ok(task.reply.borrow().clone().unwrap_or_else(|| task.still_working(id)))
    }
}

impl Task {
    fn still_working(&self, id: &str) -> Reply {
        let progress = Some(self.progress.borrow().clone()).filter(|it| !it.is_empty()).map(|it| untrusted(&it));
        let advice = format!(r#"Call `status` with "execution_id":"{id}", which waits for its reply"#);
        format!("STILL WORKING: `{}` goes on. {advice}.\n{}", self.tool, progress.unwrap_or_default()).into()
    }
}
