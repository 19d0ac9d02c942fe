//! Keeping a run's writes on this machine, wherever the app's pages send them.

use std::sync::{Arc, OnceLock};

use trodden_browser::{Decision, Interceptor, Outgoing};
use trodden_flow::{Action, Personal, Plan};
use url::Url;

use super::changes_data;
use super::execution::Seats;
use crate::{Result, is_loopback};

#[derive(Debug, Default)]
pub(super) struct Fence {
    /// The origin of the first write that was held back.
    pub stopped: OnceLock<String>,
}

impl Fence {
    /// Everybody has signed in by now. A flow that signs in by itself may do so anywhere.
    pub async fn put_around(self: &Arc<Self>, seats: &Seats, plan: &Plan) -> Result<()> {
        let uses_password = |at| plan.personal_values(at).iter().any(|(_, meaning)| *meaning == Personal::Password);
        let operates = |action: &Action| action.acts() && !matches!(action, Action::Goto(_));
        if plan.steps.iter().any(|planned| operates(&planned.step.action)) && !(0..plan.steps.len()).any(uses_password)
        {
            for seat in seats.values() {
                seat.context.inspect(Arc::clone(self) as _).await?;
            }
        }
        Ok(())
    }
}

impl Interceptor for Fence {
    fn decide(&self, request: &Outgoing) -> Decision {
        match Url::parse(&request.url) {
            Ok(url) if !is_loopback(&url) && changes_data(request) => {
                _ = self.stopped.set(url.origin().ascii_serialization());
                Decision::Block
            }
            _ => Decision::Send,
        }
    }
}
