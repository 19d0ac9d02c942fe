//! What steps do to a context's network: taking it away, and taking the server's part on its WebSockets.

use serde_json::{Value, json};
use trodden_flow::{MockSocket, TextRule};

use crate::backend::in_time;
use crate::backend::sockets::SocketMessage;
use crate::context::Context;
use crate::deadline::Deadline;
use crate::driver::{Binding, Code, Pending, ScriptScope, StartScript, World};
use crate::error::Result;
use crate::page::Page;

const SOCKET_MOCK: &str = include_str!(concat!(env!("OUT_DIR"), "/socket_mock.js"));

impl Context {
    /// The WebSocket messages since `forget_exchanges`.
    pub fn socket_messages(&self) -> Vec<SocketMessage> {
        self.own(&mut self.link.state.lock()).socket_messages.iter().cloned().collect()
    }

    pub fn has_been_offline(&self) -> bool {
        self.own(&mut self.link.state.lock()).is_offline.is_some()
    }

    pub async fn set_offline(&self, is_offline: bool) {
        self.own(&mut self.link.state.lock()).is_offline = Some(is_offline);
        self.change_for_good(self.link.driver.set_offline(&self.id, is_offline)).await;
    }

    /// `page` is the tab whose open sockets get a message that answers none.
    pub async fn mock_socket(&self, page: &Page, mock: &MockSocket, deadline: &Deadline) -> Result<()> {
        let rule = |rule: TextRule| json!({ "source": rule.to_pattern(), "flags": rule.regex_flags() });
        let mut added = json!({
            "url": rule(mock.url.url_rule()),
            "on": mock.on.as_ref().map(|on| rule(on.rule())),
            "message": mock.message(),
        });
        let script = |added: &Value| format!("((added)=>{{{SOCKET_MOCK}}})({added})");
        if mock.on.is_none() && mock.message().is_some() {
            let push = format!("globalThis[Symbol.for('trodden.sockets')]?.push({added})");
            if page.run(&page.id, World::App, Code::Expression(push), deadline).await?.is_truthy {
                added["message"] = Value::Null;
            }
        }
        let script = StartScript::new(World::App, script(&added)).reporting(Binding::SocketMock);
        self.change_for_good(self.link.driver.add_script(ScriptScope::Context(&self.id), script)).await;
        Ok(())
    }

    /// No other flow gets the context after that. A frame that is gone meanwhile need not be told.
    async fn change_for_good<T>(&self, change: Pending<T>) {
        self.own(&mut self.link.state.lock()).residue.is_spoilt = true;
        _ = in_time(change).await;
    }
}
