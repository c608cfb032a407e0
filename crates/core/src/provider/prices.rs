//! What a model's tokens cost. List prices change often, so they are data: see `prices.json`.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::model::Usage;

/// US dollars per million tokens.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Prices {
    /// Input served from the cache. May be zero, and is never above `miss`.
    pub hit: f64,
    /// Input that missed the cache. Always above zero.
    pub miss: f64,
    /// Input that missed the cache and is written to it, as all new text in a conversation is.
    pub write: f64,
    /// Reasoning included.
    pub output: f64,
    /// How long an unused prefix stays cached, where that is short.
    pub cache_life_ms: Option<u64>,
    /// `false` when the figures are only typical ratios, which must not be shown as money.
    pub known: bool,
}

impl Default for Prices {
    fn default() -> Self {
        Self {
            hit: 0.1,
            miss: 1.0,
            write: 1.0,
            output: 5.0,
            cache_life_ms: None,
            known: false,
        }
    }
}

#[derive(Deserialize)]
struct PriceList {
    models: Vec<ListedModel>,
    caches: Vec<ListedCache>,
}

#[derive(Deserialize)]
struct ListedModel {
    ids: Vec<String>,
    hit: f64,
    miss: f64,
    output: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ListedCache {
    id_contains: Vec<String>,
    write_ratio: f64,
    life_minutes: u64,
}

static LIST: LazyLock<PriceList> = LazyLock::new(|| {
    serde_json::from_str(include_str!("prices.json")).expect("the price list is compiled in")
});

impl Prices {
    /// The list prices of `model`, whatever its vendor prefix (`deepseek/…`) or variant suffix (`…-0813`).
    pub(crate) fn listed(model: &str) -> Self {
        let name = model.rsplit('/').next().unwrap_or(model).to_lowercase();
        let names = |id: &String| {
            name.strip_prefix(id)
                .is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
        };
        match LIST
            .models
            .iter()
            .find(|listed| listed.ids.iter().any(names))
        {
            Some(listed) => Self::given(model, listed.hit, listed.miss, listed.output),
            None => Self::default().with_cache_terms(model),
        }
    }

    pub(crate) fn given(model: &str, hit: f64, miss: f64, output: f64) -> Self {
        Self {
            hit,
            miss,
            write: miss,
            output,
            cache_life_ms: None,
            known: true,
        }
        .with_cache_terms(model)
    }

    fn with_cache_terms(self, model: &str) -> Self {
        let name = model.to_lowercase();
        match LIST
            .caches
            .iter()
            .find(|cache| cache.id_contains.iter().any(|part| name.contains(part)))
        {
            Some(cache) => Self {
                write: self.miss * cache.write_ratio,
                cache_life_ms: Some(cache.life_minutes * 60_000),
                ..self
            },
            None => self,
        }
    }

    /// In US dollars where the prices are known.
    pub fn cost(self, usage: Usage) -> f64 {
        let input = usage.hit.as_f64() * self.hit + usage.miss.as_f64() * self.miss;
        let surcharge = usage.written.as_f64() * (self.write - self.miss);
        (input + surcharge + usage.output.as_f64() * self.output) / 1e6
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::ProviderTokens;

    #[test]
    fn a_write_to_a_short_lived_cache_costs_more_than_a_miss() {
        let million = ProviderTokens(1_000_000);
        let usage = Usage {
            miss: million * 2,
            written: million,
            ..Usage::default()
        };
        let claude = Prices::given("us.anthropic.claude-sonnet-5", 0.4, 4.0, 20.0);
        assert_eq!(
            (claude.cost(usage), claude.cache_life_ms),
            (9.0, Some(300_000))
        );
        let deepseek = Prices::listed("deepseek-flash");
        assert_eq!(
            (deepseek.write, deepseek.cache_life_ms),
            (deepseek.miss, None)
        );
    }
}
