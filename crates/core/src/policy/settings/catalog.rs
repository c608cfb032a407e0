//! The one table of settings. Parsing, the host's schema and the settings card are all driven from it.

use serde::Serialize;
use serde_json::{Value, json};
use ts_rs::TS;

pub(super) const MODEL_POLICIES: &str = "modelPolicies";
pub(super) const MAX_POLICIES: u32 = 1_000;
pub(super) const MAX_NAME_CHARS: u32 = 256;
const MAX_INSTRUCTIONS_CHARS: u32 = 8_000;
const MAX_SIZE: u32 = 100_000_000;
const MAX_RETRIES: u32 = 20;

/// What a setting holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum SettingKind {
    /// On or off.
    Boolean,
    /// A share, from 0 to 1.
    Ratio,
    /// A whole number.
    Integer,
    /// One of the setting's `choices`.
    Choice,
    /// Free text. An empty one means unset.
    Text,
    /// Short texts, given as a list or one to a line.
    List,
    /// A list of settings for single models.
    Policies,
}

/// One setting, as a form or a schema needs it.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SettingInfo {
    /// Its name in the configuration.
    pub key: &'static str,
    /// What it holds.
    pub kind: SettingKind,
    /// Its value when the user gives none; null for unset.
    #[ts(type = "boolean | number | string | null")]
    pub default: Value,
    /// The smallest number allowed.
    pub min: Option<f64>,
    /// The largest number allowed, or the most characters of a text, or the most entries of a list.
    pub max: Option<f64>,
    /// The values of a choice; empty for other kinds.
    pub choices: Vec<&'static str>,
    /// Whether a form shows it up front.
    pub common: bool,
    /// Whether an entry of `modelPolicies` may set it.
    pub per_model: bool,
}

/// Every top-level setting, in the order that a form shows them.
pub fn catalog() -> Vec<SettingInfo> {
    vec![
        boolean("engine", true).per_model(),
        boolean("auto", true).per_model().common(),
        ratio("thresholdRatio", 0.8, 0.01).per_model().common(),
        integer("thresholdTokens", None, 1_000, MAX_SIZE)
            .per_model()
            .common(),
        integer("headroomTokens", None, 0, MAX_SIZE).per_model(),
        ratio("retainRatio", 0.16, 0.0).per_model().common(),
        integer("retainTokens", None, 0, MAX_SIZE).per_model(),
        integer("maxOverflowRetries", Some(2), 0, MAX_RETRIES).per_model(),
        integer("compactionRetries", Some(1), 0, MAX_RETRIES).per_model(),
        integer("maxTokens", Some(12_288), 1, MAX_SIZE).per_model(),
        text("summarizationProvider", None, MAX_NAME_CHARS).per_model(),
        text("summarizationModel", None, MAX_NAME_CHARS).per_model(),
        text("language", Some("auto"), 40).per_model().common(),
        text("instructions", None, MAX_INSTRUCTIONS_CHARS)
            .per_model()
            .common(),
        SettingInfo {
            max: Some(MAX_POLICIES.into()),
            ..setting(MODEL_POLICIES, SettingKind::Policies, Value::Null)
        },
        boolean("fold", true).common(),
        choice("preview", &["smart", "all", "off"]).common(),
        SettingInfo {
            max: Some(MAX_INSTRUCTIONS_CHARS.into()),
            ..setting("keepWhole", SettingKind::List, Value::Null)
        },
        ratio("previewThresholdRatio", 0.0, 0.0),
        integer("pruneThresholdChars", Some(8_192), 1, MAX_SIZE),
        integer("pruneHeadChars", Some(1_792), 0, MAX_SIZE),
        integer("pruneTailChars", Some(448), 0, MAX_SIZE),
        boolean("applyMarks", true).common(),
        choice("unmarkedPolicy", &["valid", "invalid"]),
        choice("exclusion", &["strict", "instruct"]),
        choice("digestFormat", &["spans", "anchors"]),
        boolean("observeCache", false),
    ]
}

/// The settings of one entry of `modelPolicies`, besides its provider, model and prices.
pub(super) fn model_catalog() -> Vec<SettingInfo> {
    let shared = catalog().into_iter().filter(|setting| setting.per_model);
    shared
        .chain([integer("contextWindow", None, 1_000, MAX_SIZE).per_model()])
        .collect()
}

impl SettingInfo {
    fn common(self) -> Self {
        Self {
            common: true,
            ..self
        }
    }

    fn per_model(self) -> Self {
        Self {
            per_model: true,
            ..self
        }
    }
}

fn setting(key: &'static str, kind: SettingKind, default: Value) -> SettingInfo {
    SettingInfo {
        key,
        kind,
        default,
        min: None,
        max: None,
        choices: Vec::new(),
        common: false,
        per_model: false,
    }
}

fn boolean(key: &'static str, default: bool) -> SettingInfo {
    setting(key, SettingKind::Boolean, json!(default))
}

fn ratio(key: &'static str, default: f64, min: f64) -> SettingInfo {
    SettingInfo {
        min: Some(min),
        max: Some(1.0),
        ..setting(key, SettingKind::Ratio, json!(default))
    }
}

fn integer(key: &'static str, default: Option<u32>, min: u32, max: u32) -> SettingInfo {
    SettingInfo {
        min: Some(min.into()),
        max: Some(max.into()),
        ..setting(key, SettingKind::Integer, json!(default))
    }
}

fn text(key: &'static str, default: Option<&str>, max_chars: u32) -> SettingInfo {
    SettingInfo {
        max: Some(max_chars.into()),
        ..setting(key, SettingKind::Text, json!(default))
    }
}

/// The first choice is the default.
fn choice(key: &'static str, choices: &[&'static str]) -> SettingInfo {
    SettingInfo {
        choices: choices.to_vec(),
        ..setting(key, SettingKind::Choice, json!(choices.first()))
    }
}
