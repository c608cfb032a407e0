//! A model call of our own, and what comes back.

use serde::Serialize;
use tideline_text::{cut, secrets};
use ts_rs::TS;

use crate::follower::Follower;
use crate::marks::Purpose;
use crate::model::{CallFault, Failure, Handle, Model, ProviderTokens, Tokens, Usage};

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Ask {
    /// Names its answer.
    pub id: String,
    pub purpose: Purpose,
    pub model: Model,
    /// The reasoning effort; none for the model's default.
    pub effort: Option<String>,
    pub max_tokens: ProviderTokens,
    /// Whether it carries the conversation's tools, as the cache requires.
    pub with_tools: bool,
    pub messages: Vec<Said>,
    /// The ids of the replies to send without their thinking.
    pub stale_thinking: Vec<String>,
    /// How long to wait before sending it.
    pub delay_ms: u64,
    /// Give up after this long without a chunk. A slow model that keeps writing may take as long as it needs.
    pub patience_ms: u64,
}

/// A message of a model call.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(untagged)]
pub enum Said {
    Logged(Handle),
    /// A user message with this text.
    Text(String),
}

impl Said {
    pub(super) fn tokens(&self, log: &Follower) -> Tokens {
        match self {
            Self::Logged(handle) => log
                .history
                .by_handle(*handle)
                .map_or(Tokens::ZERO, |node| node.tokens()),
            Self::Text(text) => Tokens::of_message(text),
        }
    }
}

impl Ask {
    /// The size of its input.
    pub fn size(&self, log: &Follower) -> Tokens {
        let tools = if self.with_tools {
            log.tools_tokens()
        } else {
            Tokens::ZERO
        };
        tools + self.messages.iter().map(|said| said.tokens(log)).sum()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Answer {
    pub id: String,
    /// Without reasoning.
    pub text: String,
    pub called_tool: bool,
    /// Whether it stopped at the output cap.
    pub was_cut: bool,
    pub timed_out: bool,
    pub failure: Option<Failure>,
    pub usage: Option<Usage>,
}

impl Answer {
    /// Why the call did not run to a proper end with some text, if it did not.
    pub(super) fn fault(&self) -> Option<CallFault> {
        if self.timed_out {
            Some(CallFault::TimedOut)
        } else if let Some(failure) = &self.failure {
            let message = cut::opening(&secrets::mask(cut::head(&failure.message, 2000)), 300);
            Some(CallFault::Reported { message })
        } else if self.called_tool {
            Some(CallFault::CalledTool)
        } else if self.was_cut {
            Some(CallFault::CutOff)
        } else if self.text.trim().is_empty() {
            Some(CallFault::NoText)
        } else {
            None
        }
    }
}
