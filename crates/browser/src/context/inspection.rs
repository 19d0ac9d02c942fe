//! Putting an interceptor between a context and the network.

use std::sync::Arc;

use crate::backend::in_time;
use crate::backend::inspection::{Inspection, Inspector};
use crate::context::Context;
use crate::driver::Interceptor;
use crate::driver::ScriptScope;
use crate::error::Result;

impl Context {
    /// Puts `interceptor` between the context's pages and the network from now on. A context has one at most.
    pub async fn inspect(&self, interceptor: Arc<dyn Interceptor>, inspection: Inspection) -> Result<()> {
        self.remove_tap();
        {
            let mut state = self.link.state.lock();
            self.own(&mut state).residue.is_spoilt |= inspection == Inspection::Everything;
            self.own(&mut state).inspector = Some(Inspector { interceptor, inspection, script: None });
        }
        let intercepting = self.link.update_interceptions(&self.id);
        let adding = self.link.driver.add_script(ScriptScope::Context(&self.id), inspection.tap());
        // A frame that is gone meanwhile needs neither.
        let (_, script) = tokio::join!(in_time(intercepting), in_time(adding));
        let script = Some(script?);
        self.own(&mut self.link.state.lock()).inspector.iter_mut().for_each(|it| it.script.clone_from(&script));
        Ok(())
    }

    /// For a context whose tab is to serve another flow.
    pub(crate) fn end_inspection(&self) {
        self.remove_tap();
        self.own(&mut self.link.state.lock()).inspector = None;
        drop(self.link.update_interceptions(&self.id));
    }

    fn remove_tap(&self) {
        let script = self.own(&mut self.link.state.lock()).inspector.as_mut().and_then(|it| it.script.take());
        script.inspect(|script| self.link.driver.remove_script(&self.id, script));
    }
}
