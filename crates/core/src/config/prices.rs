//! What a model's tokens cost. List prices change often, so they are data: see `prices.json`.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;

use super::value;

/// US dollars per million tokens.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Prices {
    /// Input served from the cache. May be zero, and is never above `miss`.
    pub hit: f64,
    /// Input that missed the cache. Always above zero.
    pub miss: f64,
    /// Output, reasoning included.
    pub output: f64,
    /// `false` when the figures are only typical ratios, which must not be shown as money.
    pub known: bool,
}

impl Default for Prices {
    fn default() -> Self {
        Self {
            hit: 0.1,
            miss: 1.0,
            output: 5.0,
            known: false,
        }
    }
}

#[derive(Deserialize)]
struct PriceList {
    models: Vec<Listing>,
}

#[derive(Deserialize)]
struct Listing {
    ids: Vec<String>,
    hit: f64,
    miss: f64,
    output: f64,
}

static LIST: LazyLock<PriceList> = LazyLock::new(|| {
    serde_json::from_str(include_str!("prices.json")).expect("the price list is compiled in")
});

impl Prices {
    pub(super) const ALLOWED: &str = "hit, miss and output in US dollars per million tokens, with miss above 0 and hit no more than miss";

    /// The list prices of `model`, whatever its vendor prefix (`deepseek/…`) or variant suffix (`…-0813`).
    pub(super) fn listed(model: &str) -> Self {
        let name = model.rsplit('/').next().unwrap_or(model).to_lowercase();
        let names = |id: &String| {
            name.strip_prefix(id)
                .is_some_and(|rest| !rest.starts_with(|c: char| c.is_alphanumeric()))
        };
        LIST.models
            .iter()
            .find(|listing| listing.ids.iter().any(names))
            .map_or_else(
                Self::default,
                |&Listing {
                     hit, miss, output, ..
                 }| Self {
                    hit,
                    miss,
                    output,
                    known: true,
                },
            )
    }

    /// The prices that a user gave, if they are as [`Self::ALLOWED`] says.
    pub(super) fn read(given: &Value) -> Option<Self> {
        let fields = given.as_object().filter(|fields| fields.len() == 3)?;
        let price = |name| value::decimal(fields.get(name)?).filter(|price| *price >= 0.0);
        let (hit, miss, output) = (price("hit")?, price("miss")?, price("output")?);
        (miss > 0.0 && hit <= miss).then_some(Self {
            hit,
            miss,
            output,
            known: true,
        })
    }
}
