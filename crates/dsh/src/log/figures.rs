//! Usage and failures as DSH reports them. Both come from providers and gateways, so anything may be in them.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tideline_core::model::{Failure, FailureClass, ProviderTokens, Usage};
use ts_rs::TS;

/// More than any request holds. It keeps sums from overflowing.
const MOST_TOKENS: f64 = 4e9;

/// The first code of a class is the one that we give to a failure of our own.
const CODES: [(&str, FailureClass); 18] = [
    ("CONTEXT_WINDOW_EXCEEDED", FailureClass::Overflow),
    ("RATE_LIMIT", FailureClass::RateLimit),
    ("SERVER", FailureClass::Transient),
    ("TIMEOUT", FailureClass::Transient),
    ("TRANSPORT", FailureClass::Transient),
    ("STREAM_CLOSED", FailureClass::Transient),
    ("EMPTY_RESPONSE", FailureClass::Transient),
    ("MALFORMED_RESPONSE", FailureClass::Transient),
    ("AUTH", FailureClass::Denied),
    ("QUOTA", FailureClass::Denied),
    ("MISSING_CREDENTIAL", FailureClass::Denied),
    ("INVALID_CREDENTIAL", FailureClass::Denied),
    ("ABORTED", FailureClass::Cancelled),
    ("UNSUPPORTED_REASONING_EFFORT", FailureClass::Effort),
    ("IMAGE_OFFLOAD_REQUIRED", FailureClass::ImageBudget),
    ("TIDELINE_TOO_LARGE", FailureClass::Unsent),
    ("TIDELINE_COLLISION", FailureClass::Contention),
    ("UNKNOWN", FailureClass::Unknown),
];

/// A count of tokens. None for what cannot be one.
pub(super) fn tokens(figure: &Value) -> Option<ProviderTokens> {
    let count = figure
        .as_f64()
        .filter(|count| *count >= 0.0 && count.fract() == 0.0)?;
    Some(ProviderTokens(count.min(MOST_TOKENS) as u64))
}

/// None unless the whole input is accounted for, since a part of it would pass for the size of the request.
pub fn usage(reported: &Value) -> Option<Usage> {
    let cached = |key: &str| {
        if reported[key].is_null() {
            Some(ProviderTokens::ZERO)
        } else {
            tokens(&reported[key])
        }
    };
    let written = cached("cacheWriteTokens")?;
    Some(Usage {
        hit: cached("cacheReadTokens")?,
        miss: tokens(&reported["inputTokens"])? + written,
        written,
        output: output_tokens(reported).unwrap_or_default(),
    })
}

pub fn output_tokens(reported: &Value) -> Option<ProviderTokens> {
    tokens(&reported["outputTokens"])
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, TS)]
#[serde(default)]
pub struct HostFailure {
    #[ts(optional)]
    pub code: Option<String>,
    #[serde(skip_serializing_if = "Value::is_null")]
    #[ts(type = "number", optional)]
    pub status: Value,
    pub message: String,
}

impl From<HostFailure> for Failure {
    fn from(
        HostFailure {
            code,
            status,
            message,
        }: HostFailure,
    ) -> Self {
        let code = code.unwrap_or_default();
        let class = match CODES.iter().find(|(known, _)| *known == code) {
            Some((_, class)) => *class,
            None if code.starts_with("ACCOUNT_") => FailureClass::Denied,
            None => FailureClass::Unknown,
        };
        Self {
            class,
            status: status.as_u64().and_then(|status| status.try_into().ok()),
            message,
        }
    }
}

impl From<Failure> for HostFailure {
    fn from(Failure { class, message, .. }: Failure) -> Self {
        let code = CODES
            .iter()
            .find(|(_, known)| *known == class)
            .map(|(code, _)| (*code).to_owned());
        Self {
            code,
            status: Value::Null,
            message,
        }
    }
}
