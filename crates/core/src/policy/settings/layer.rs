//! Settings come in layers: the defaults, the user's top level, and one entry of `modelPolicies`.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::catalog::{SettingInfo, SettingKind, catalog, model_catalog};
use super::error::advice_for_unknown;
use super::{Policy, SettingError};

/// Checked values by key. Null clears what a lower layer set.
#[derive(Clone, Default)]
pub(super) struct Layer(Map<String, Value>);

/// The place in the configuration that a layer is read from.
pub(super) struct Scope<'a> {
    /// What precedes a key in an error.
    pub prefix: &'a str,
    pub settings: &'a [SettingInfo],
    /// Keys that the caller reads itself.
    pub other_keys: &'a [&'a str],
}

impl Layer {
    /// This layer with `given` on top, less the keys that are refused into `errors`.
    pub fn with(
        &self,
        given: &Map<String, Value>,
        scope: &Scope,
        errors: &mut Vec<SettingError>,
    ) -> Self {
        let mut refuse = |key: &str, allowed: String| {
            let value = given.get(key).unwrap_or(&Value::Null);
            errors.push(SettingError::new(
                &format!("{}{key}", scope.prefix),
                value,
                allowed,
            ));
        };
        let mut own = Map::new();
        for (key, value) in given
            .iter()
            .filter(|(key, _)| !scope.other_keys.contains(&key.as_str()))
        {
            match scope.settings.iter().find(|setting| setting.key == key) {
                _ if value.is_null() => {}
                None => refuse(key, scope.advice(key)),
                Some(setting) if setting.kind != SettingKind::Text && is_blank(value) => {}
                Some(setting) => match setting.read(value) {
                    Some(value) => own.extend([(key.clone(), value)]),
                    None => refuse(key, setting.allowed()),
                },
            }
        }
        // The layer below has no conflict, so dropping keys of this one always ends them.
        loop {
            let merged = self.merged(&own);
            let mut blamed = conflicts(&merged.policy()).into_iter();
            let Some((key, allowed)) = blamed.find(|(key, _)| own.contains_key(*key)) else {
                return merged;
            };
            own.remove(key);
            refuse(key, allowed);
        }
    }

    fn merged(&self, own: &Map<String, Value>) -> Self {
        let mut values = self.0.clone();
        // An inherited size would otherwise win over the share that this layer asks for.
        for (share, size) in [
            ("thresholdRatio", "thresholdTokens"),
            ("retainRatio", "retainTokens"),
        ] {
            if own.contains_key(share) {
                values.remove(size);
            }
        }
        values.extend(own.clone());
        Self(values)
    }

    /// These values over the defaults.
    pub fn policy(&self) -> Policy {
        let defaults = catalog()
            .into_iter()
            .filter_map(|it| Some((it.key.to_owned(), it.read(&it.default)?)));
        let values = Value::Object(defaults.chain(self.0.clone()).collect());
        let mut policy =
            Policy::deserialize(values).expect("the catalog lists the fields of a policy");
        // An early trigger is usual in a large window, and should not fail on a tail that the user never chose.
        if !self.0.contains_key("retainRatio") && policy.retain_ratio >= policy.threshold_ratio {
            policy.retain_ratio = policy.threshold_ratio / 5.0;
        }
        policy
    }
}

impl Scope<'_> {
    fn advice(&self, key: &str) -> String {
        let lists = |settings: Vec<SettingInfo>| settings.iter().any(|setting| setting.key == key);
        if lists(catalog()) {
            "moved to the top level: it applies to every model".into()
        } else if lists(model_catalog()) || key == "prices" {
            "moved into an entry of modelPolicies: it describes one model".into()
        } else {
            let known = self.settings.iter().map(|setting| setting.key);
            advice_for_unknown(key, known.chain(self.other_keys.iter().copied()))
        }
    }
}

/// Whether a value is left out, as an empty YAML key or an emptied form field is.
pub(super) fn is_blank(value: &Value) -> bool {
    value.is_null() || value.as_str().is_some_and(|text| text.trim().is_empty())
}

/// The keys that contradict each other and what each would have to be, the one to refuse first.
fn conflicts(policy: &Policy) -> Vec<(&'static str, String)> {
    let mut blamed = Vec::new();
    match (policy.retain_tokens, policy.threshold_tokens) {
        (None, None) if policy.retain_ratio >= policy.threshold_ratio => blamed.extend([
            (
                "retainRatio",
                format!("less than thresholdRatio ({})", policy.threshold_ratio),
            ),
            (
                "thresholdRatio",
                format!("more than retainRatio ({})", policy.retain_ratio),
            ),
        ]),
        (Some(retain), Some(threshold)) if retain >= threshold => blamed.extend([
            (
                "retainTokens",
                format!("less than thresholdTokens ({threshold})"),
            ),
            (
                "thresholdTokens",
                format!("more than retainTokens ({retain})"),
            ),
        ]),
        _ => {}
    }
    let (head, tail, threshold) = (
        policy.prune_head_chars,
        policy.prune_tail_chars,
        policy.prune_threshold_chars,
    );
    if head + tail >= threshold {
        let allowed = format!(
            "such that pruneHeadChars ({head}) plus pruneTailChars ({tail}) is less than pruneThresholdChars ({threshold})"
        );
        let (longer, shorter) = if head >= tail {
            ("pruneHeadChars", "pruneTailChars")
        } else {
            ("pruneTailChars", "pruneHeadChars")
        };
        blamed.extend([longer, shorter, "pruneThresholdChars"].map(|key| (key, allowed.clone())));
    }
    if policy.summarization_provider.is_some() != policy.summarization_model.is_some() {
        let mut pair = [
            (
                "summarizationProvider",
                "set together with summarizationModel".to_owned(),
            ),
            (
                "summarizationModel",
                "set together with summarizationProvider".to_owned(),
            ),
        ];
        pair.rotate_left(usize::from(policy.summarization_model.is_some()));
        blamed.extend(pair);
    }
    blamed
}
