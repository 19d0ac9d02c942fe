//! What steps do to a context's network: taking it away, and taking the server's part on its WebSockets.

use serde_json::{Value, json};
use trodden_flow::{MockSocket, TextRule};

use crate::backend::emulation;
use crate::backend::sockets::{MOCK_BINDING, SocketMessage};
use crate::context::Context;
use crate::deadline::Deadline;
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
        self.tell_all_sessions(&[emulation::network(is_offline)]).await;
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
            if page.send("Runtime.evaluate", json!({ "expression": push }), deadline).await?["result"]["value"] == true
            {
                added["message"] = Value::Null;
            }
        }
        let commands = [
            ("Runtime.addBinding", json!({ "name": MOCK_BINDING })),
            ("Page.addScriptToEvaluateOnNewDocument", json!({ "source": script(&added), "runImmediately": true })),
        ];
        self.own(&mut self.link.state.lock()).for_new_sessions.extend(commands.clone());
        self.tell_all_sessions(&commands).await;
        Ok(())
    }

    /// Those of its tabs, and of their frames in other processes.
    pub(super) fn sessions(&self) -> Vec<String> {
        let state = self.link.state.lock();
        let is_own = |page: &String| state.pages.get(page).is_some_and(|page| page.context == self.id);
        state.page_of_session.iter().filter(|(_, page)| is_own(page)).map(|(session, _)| session.clone()).collect()
    }

    /// No other flow gets the context after that.
    async fn tell_all_sessions(&self, commands: &[(&'static str, Value)]) {
        self.own(&mut self.link.state.lock()).residue.is_spoilt = true;
        let sessions = self.sessions();
        let each = sessions.iter().flat_map(|session| commands.iter().map(move |command| (session, command)));
        let sent = each.map(|(session, (method, params))| self.link.connection.send(session, method, params.clone()));
        _ = tokio::time::timeout(crate::backend::BROWSER_PATIENCE, futures_util::future::join_all(sent)).await;
    }
}
