//! Why a setting was refused.

use serde::Serialize;
use serde_json::Value;
use ts_rs::TS;

use tideline_text::{cut, secrets};

const SHOWN_CHARS: usize = 80;

/// A refused setting.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS, thiserror::Error)]
#[error("{key} is {value}, but must be {allowed}")]
#[ts(export)]
pub struct SettingError {
    /// Where it stands, such as `modelPolicies[0].retainRatio`.
    pub key: String,
    /// The start of what was given, as JSON.
    pub value: String,
    /// What would be accepted.
    pub allowed: String,
}

impl SettingError {
    pub(super) fn new(key: &str, value: &Value, allowed: impl Into<String>) -> Self {
        // Errors are logged and shown, and people paste keys into the wrong block.
        let value = if value.is_null() {
            "missing".into()
        } else {
            secrets::mask(&value.to_string()).into_owned()
        };
        Self {
            key: cut::opening(key, SHOWN_CHARS),
            value: cut::opening(&value, SHOWN_CHARS),
            allowed: allowed.into(),
        }
    }
}

/// What to do about `key`, which is none of the `known` names.
pub(super) fn advice_for_unknown<'a>(key: &str, known: impl Iterator<Item = &'a str>) -> String {
    let typed = cut::head(key, SHOWN_CHARS)
        .to_lowercase()
        .replace(['_', '-'], "");
    let distance = |name: &str| {
        let name = name.to_lowercase();
        // The stock pruner says `headChars` for our `pruneHeadChars`.
        let is_part = typed.len() > 4 && (name.starts_with(&typed) || name.ends_with(&typed));
        strsim::levenshtein(&typed, &name).min(if is_part { 2 } else { usize::MAX })
    };
    match known
        .min_by_key(|name| distance(name))
        .filter(|name| distance(name) <= (typed.len() / 3).max(2))
    {
        Some(name) => format!("renamed: there is no such setting (did you mean {name}?)"),
        None => "removed: there is no such setting".into(),
    }
}
