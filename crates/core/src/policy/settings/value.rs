//! Reads one value as people type it in YAML or a form.

use serde_json::Value;

use super::catalog::{SettingInfo, SettingKind};
use crate::provider::Prices;
use tideline_text::cut::{grouped, longer_than};

impl SettingInfo {
    /// `given` in the form that [`super::Policy`] holds, or `None` if it is not as [`Self::allowed`] says.
    pub(super) fn read(&self, given: &Value) -> Option<Value> {
        let (min, max) = self.range();
        let in_range = |number: &f64| (min..=max).contains(number);
        match self.kind {
            SettingKind::Boolean => boolean(given).map(Value::from),
            SettingKind::Ratio => ratio(given).filter(in_range).map(Value::from),
            SettingKind::Integer => integer(given)
                .filter(in_range)
                .map(|number| Value::from(number as u64)),
            SettingKind::Choice => choice(given, &self.choices).map(Value::from),
            SettingKind::Text => match text(given, max as usize)?.as_str() {
                "" => Some(Value::Null),
                name if self.key == "language" => Some(language(name).into()),
                text => Some(text.into()),
            },
            SettingKind::List => list(given, max as usize),
            SettingKind::Policies => None,
        }
    }

    /// The values that [`Self::read`] accepts, in words.
    pub(super) fn allowed(&self) -> String {
        let (min, max) = self.range();
        let (least, most) = (grouped(min as usize), grouped(max as usize));
        match self.kind {
            SettingKind::Boolean => "true or false".into(),
            SettingKind::Ratio => format!("a share from {min} to {max}, written like 0.8 or 80%"),
            SettingKind::Integer => format!("a whole number from {least} to {most}"),
            SettingKind::Choice => format!("one of {}", self.choices.join(", ")),
            SettingKind::Text => format!("text of at most {most} characters"),
            SettingKind::List => format!("a list of texts, with at most {most} characters in all"),
            SettingKind::Policies => {
                format!("a list of at most {most} entries, each with a provider and a model")
            }
        }
    }

    fn range(&self) -> (f64, f64) {
        (self.min.unwrap_or(0.0), self.max.unwrap_or(f64::MAX))
    }
}

/// A finite number, bare or quoted.
fn decimal(given: &Value) -> Option<f64> {
    given
        .as_f64()
        .or_else(|| given.as_str()?.trim().parse().ok())
        .filter(|number| number.is_finite())
}

pub(super) const ALLOWED_PRICES: &str = "hit, miss, output and optionally write, in US dollars per million tokens, \
    with miss above 0, hit no more than miss, and write no less";

/// The prices that a user gave for `model`, if they are as [`ALLOWED_PRICES`] says.
pub(super) fn prices(model: &str, given: &Value) -> Option<Prices> {
    let fields = given.as_object()?;
    if fields.len() != 3 + usize::from(fields.contains_key("write")) {
        return None;
    }
    let price = |name| decimal(fields.get(name)?).filter(|price| *price >= 0.0);
    let mut prices = Prices::given(model, price("hit")?, price("miss")?, price("output")?);
    if fields.contains_key("write") {
        prices.write = price("write")?;
    }
    (prices.miss > 0.0 && prices.hit <= prices.miss && prices.miss <= prices.write)
        .then_some(prices)
}

/// Trimmed text with plain line ends.
pub(super) fn text(given: &Value, max_chars: usize) -> Option<String> {
    let text = given.as_str()?.trim().replace("\r\n", "\n");
    (!longer_than(&text, max_chars)).then_some(text)
}

/// The items one to a line, or null if there are none.
fn list(given: &Value, max_chars: usize) -> Option<Value> {
    let items: Vec<&str> = match given {
        Value::Array(items) => items.iter().map(Value::as_str).collect::<Option<_>>()?,
        _ => given.as_str()?.split(['\n', ',', '，']).collect(),
    };
    let lines = items
        .into_iter()
        .map(str::trim)
        .filter(|item| !item.is_empty())
        .collect::<Vec<_>>()
        .join("\n");
    if longer_than(&lines, max_chars) {
        return None;
    }
    Some(if lines.is_empty() {
        Value::Null
    } else {
        lines.into()
    })
}

fn word(given: &Value) -> Option<String> {
    Some(given.as_str()?.trim().to_lowercase())
}

fn boolean(given: &Value) -> Option<bool> {
    given.as_bool().or_else(|| match word(given)?.as_str() {
        "true" | "yes" | "on" => Some(true),
        "false" | "no" | "off" => Some(false),
        _ => None,
    })
}

fn ratio(given: &Value) -> Option<f64> {
    decimal(given).or_else(|| {
        Some(
            word(given)?
                .strip_suffix(['%', '％'])?
                .trim_end()
                .parse::<f64>()
                .ok()?
                / 100.0,
        )
    })
}

fn integer(given: &Value) -> Option<f64> {
    decimal(given)
        .or_else(|| abbreviated(&word(given)?))
        .filter(|number| number.fract() == 0.0)
}

/// `150k`, `1.5m`, `15万`, `150,000` or `150_000`.
fn abbreviated(word: &str) -> Option<f64> {
    for (suffix, exponent) in [('k', 3), ('万', 4), ('m', 6)] {
        if let Some(digits) = word.strip_suffix(suffix) {
            // Parsed as an exponent, because multiplying would leave 1.001k a hair off 1,001.
            return format!("{}e{exponent}", digits.trim_end()).parse().ok();
        }
    }
    // A comma before anything but three digits may be a decimal mark.
    let in_thousands = word.split([',', '_']).skip(1).all(|group| group.len() == 3);
    word.replace([',', '_'], "")
        .parse()
        .ok()
        .filter(|_| in_thousands)
}

fn choice(given: &Value, choices: &[&'static str]) -> Option<&'static str> {
    // YAML 1.1 reads a bare `off` as false.
    match boolean(given).filter(|_| choices.contains(&"off")) {
        Some(true) => choices.first().copied(),
        Some(false) => Some("off"),
        None => word(given).and_then(|word| choices.iter().copied().find(|choice| *choice == word)),
    }
}

fn language(name: &str) -> Option<&str> {
    match name.to_lowercase().replace('_', "-").as_str() {
        "auto" => None,
        "zh" | "zh-cn" | "zh-hans" | "chinese" | "中文" | "简体中文" => Some("zh"),
        "en" | "en-us" | "en-gb" | "english" | "英文" => Some("en"),
        _ => Some(name),
    }
}
