//! Asking the person, and not their agent: MCP's elicitation, in both of its forms.

use rmcp::RoleServer;
use rmcp::model::{
    CallToolRequestParams, ClientResult, ElicitRequest, ElicitRequestParams, ElicitationAction, ElicitationSchema,
    InputRequest, InputRequiredResult, ProtocolVersion, ServerRequest,
};
use rmcp::service::RequestContext;
use tokio::sync::oneshot;

const KEY: &str = "consent";

/// The question and its answer, in a call that the client makes again after it has asked.
pub struct EarlierAnswer(Option<(String, bool)>);

impl EarlierAnswer {
    pub fn of(request: &CallToolRequestParams) -> Self {
        let given = request.input_responses.as_ref().and_then(|all| all.get(KEY));
        Self(request.request_state.clone().zip(given.map(|it| it["action"] == "accept")))
    }
}

/// Gives a result if the call has to end with it, for the client to ask and then call again.
pub fn put(
    question: String,
    answer: oneshot::Sender<bool>,
    earlier: &EarlierAnswer,
    context: &RequestContext<RoleServer>,
) -> Option<InputRequiredResult> {
    context.client_capabilities()?.elicitation?;
    if let Some((_, agrees)) = earlier.0.as_ref().filter(|(asked, _)| *asked == question) {
        _ = answer.send(*agrees);
        return None;
    }
    let request = ElicitRequest::new(ElicitRequestParams::FormElicitationParams {
        meta: None,
        message: question.clone(),
        requested_schema: ElicitationSchema::new(Default::default()),
    });
    if context.protocol_version().is_some_and(|version| version >= ProtocolVersion::V_2026_07_28) {
        let requests = [(KEY.to_owned(), InputRequest::Elicitation(request))].into();
        return Some(InputRequiredResult::new(Some(requests), Some(question)));
    }
    let peer = context.peer.clone();
    // The person may take longer than the client waits for a call.
    tokio::spawn(async move {
        if let Ok(ClientResult::ElicitResult(given)) = peer.send_request(ServerRequest::ElicitRequest(request)).await {
            _ = answer.send(given.action == ElicitationAction::Accept);
        }
    });
    None
}
