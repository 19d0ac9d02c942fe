//! Scripts that a run has no use for, and that are loaded into a document only when they are first asked something.

use serde_json::Value;

use crate::deadline::Deadline;
use crate::driver::Code;
use crate::error::{Error, Result};
use crate::page::Page;

pub(crate) struct LazyScript {
    /// The global that holds its methods.
    pub name: &'static str,
    pub source: &'static str,
}

impl Page {
    pub(crate) async fn ask_lazy_script(
        &self,
        script: &LazyScript,
        frame: &str,
        method: &'static str,
        args: Value,
        deadline: &Deadline,
    ) -> Result<Value> {
        const CALL: &str = "async (name, method, args) => Object.hasOwn(globalThis, name) ? [await globalThis[name][method](...args)] : undefined";
        let code = || Code::call(CALL, vec![script.name.into(), method.into(), args.clone()]);
        let answer = self.call_script(frame, script.source, code, deadline).await?;
        match answer.is_thrown {
            true => Err(Error::Refused(format!("the page cannot be read: {}", answer.description))),
            false => Ok(answer.value.unwrap_or_default()[0].take()),
        }
    }
}
