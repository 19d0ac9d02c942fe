//! What a tool answers.

/// What the agent is told.
#[derive(Clone, Debug, Default)]
pub struct Reply {
    pub text: String,
    /// A WebP.
    pub picture: Option<Vec<u8>>,
    pub is_failure: bool,
    /// Why a step of the call has failed.
    pub step_failure: Option<trodden_common::Masked>,
}

impl From<String> for Reply {
    fn from(text: String) -> Self {
        Self { text, ..Self::default() }
    }
}
