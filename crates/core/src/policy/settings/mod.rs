//! Settings: what the user typed, checked once and resolved into a [`Policy`] for each model.
//!
//! The host's own compaction settings keep their names and meanings. [`catalog`] lists every key with its range.

mod catalog;
mod error;
mod layer;
mod policy;
#[cfg(test)]
mod tests;
mod value;

use serde_json::{Map, Value};

use self::catalog::{MAX_NAME_CHARS, MAX_POLICIES, MODEL_POLICIES, model_catalog};
pub use self::catalog::{SettingInfo, SettingKind, catalog};
pub use self::error::SettingError;
use self::layer::{Layer, Scope, is_blank};
pub use self::policy::{DigestFormat, ExclusionMode, Policy, PreviewMode, UnmarkedPolicy};
use crate::model::Model;
use crate::provider::Prices;

/// The user's settings, checked.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    general: Policy,
    models: Vec<ModelPolicy>,
}

#[derive(Clone, Debug, PartialEq)]
struct ModelPolicy {
    provider: String,
    model: String,
    policy: Policy,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            general: Layer::default().policy(),
            models: Vec::new(),
        }
    }
}

impl Settings {
    /// Reads the settings, or lists every key that is refused. What is null or absent has its default.
    pub fn parse(value: &Value) -> Result<Self, Vec<SettingError>> {
        let (settings, errors) = Self::parse_lenient(value);
        if errors.is_empty() {
            Ok(settings)
        } else {
            Err(errors)
        }
    }

    /// Reads the settings as if the refused keys were absent, so that a typo never stops the engine.
    pub fn parse_lenient(value: &Value) -> (Self, Vec<SettingError>) {
        let mut errors = Vec::new();
        let Some(given) = value.as_object() else {
            if !is_blank(value) {
                errors.push(SettingError::new(
                    "config",
                    value,
                    "a mapping of setting names to values",
                ));
            }
            return (Self::default(), errors);
        };
        let scope = Scope {
            prefix: "",
            settings: &catalog(),
            other_keys: &[MODEL_POLICIES],
        };
        let general = Layer::default().with(given, &scope, &mut errors);
        let mut settings = Self {
            general: general.policy(),
            models: Vec::new(),
        };
        match &value[MODEL_POLICIES] {
            Value::Array(entries) if entries.len() <= MAX_POLICIES as usize => {
                for (index, entry) in entries.iter().enumerate() {
                    settings.add_model(
                        &format!("{MODEL_POLICIES}[{index}]"),
                        entry,
                        &general,
                        &mut errors,
                    );
                }
            }
            other if is_blank(other) => {}
            other => {
                let list = scope
                    .settings
                    .iter()
                    .find(|setting| setting.key == MODEL_POLICIES);
                errors.extend(list.map(|list| SettingError::new(list.key, other, list.allowed())));
            }
        }
        (settings, errors)
    }

    /// The policy for one model. An entry of `modelPolicies` must match both names exactly.
    pub fn policy(&self, Model { provider, model }: &Model) -> Policy {
        let policy = self.entry(provider, model).unwrap_or(&self.general);
        let prices = if policy.prices.known {
            policy.prices
        } else {
            Prices::listed(model)
        };
        Policy {
            prices,
            ..policy.clone()
        }
    }

    /// Sets `engine: false` for every model.
    pub fn leave_compaction_to_the_host(&mut self) {
        self.general.engine = false;
        for entry in &mut self.models {
            entry.policy.engine = false;
        }
    }

    fn entry(&self, provider: &str, model: &str) -> Option<&Policy> {
        self.models
            .iter()
            .find(|entry| entry.provider == provider && entry.model == model)
            .map(|entry| &entry.policy)
    }

    fn add_model(
        &mut self,
        path: &str,
        entry: &Value,
        general: &Layer,
        errors: &mut Vec<SettingError>,
    ) {
        let Some(given) = entry.as_object() else {
            return errors.push(SettingError::new(
                path,
                entry,
                "a mapping with a provider and a model",
            ));
        };
        let prefix = format!("{path}.");
        let [provider, model] = ["provider", "model"].map(|key| {
            let name =
                value::text(&entry[key], MAX_NAME_CHARS as usize).filter(|name| !name.is_empty());
            if name.is_none() {
                errors.push(SettingError::new(
                    &format!("{prefix}{key}"),
                    &entry[key],
                    format!("the {key}'s id"),
                ));
            }
            name
        });
        let policy = model_policy(
            &prefix,
            model.as_deref().unwrap_or_default(),
            given,
            general,
            errors,
        );
        let (Some(provider), Some(model)) = (provider, model) else {
            return;
        };
        if self.entry(&provider, &model).is_some() {
            let route = Value::from(format!("{provider}/{model}"));
            return errors.push(SettingError::new(
                path,
                &route,
                "a model that no earlier entry names",
            ));
        }
        self.models.push(ModelPolicy {
            provider,
            model,
            policy,
        });
    }
}

fn model_policy(
    prefix: &str,
    model: &str,
    given: &Map<String, Value>,
    general: &Layer,
    errors: &mut Vec<SettingError>,
) -> Policy {
    let scope = Scope {
        prefix,
        settings: &model_catalog(),
        other_keys: &["provider", "model", "prices"],
    };
    let mut policy = general.with(given, &scope, errors).policy();
    // A host's schema may fill in an absent mapping as an empty one.
    let is_given =
        |prices: &&Value| !is_blank(prices) && !prices.as_object().is_some_and(Map::is_empty);
    if let Some(prices) = given.get("prices").filter(is_given) {
        match value::prices(model, prices) {
            Some(prices) => policy.prices = prices,
            None => errors.push(SettingError::new(
                &format!("{prefix}prices"),
                prices,
                value::ALLOWED_PRICES,
            )),
        }
    }
    policy
}
