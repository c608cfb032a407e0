//! Numbers as people read them.

use std::time::{SystemTime, UNIX_EPOCH};

use tideline_analysis::Spend;
use tideline_core::model::ProviderTokens;
use tideline_text::cut::grouped;

/// Stands for a figure that is not known.
pub const UNKNOWN: &str = "-";

pub fn count(number: impl TryInto<usize>) -> String {
    grouped(number.try_into().unwrap_or(usize::MAX))
}

pub fn maybe(number: Option<ProviderTokens>) -> String {
    number.map_or(UNKNOWN.to_owned(), |tokens| tokens.to_string())
}

/// `1 turn`, `2 turns`.
pub fn counted(number: usize, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        count(number),
        if number == 1 { "" } else { "s" }
    )
}

pub fn percent(share: Option<f64>) -> String {
    share.map_or(UNKNOWN.to_owned(), |share| {
        format!("{}%", (share * 100.0).round() as i64)
    })
}

/// With a `+` where some calls have no known prices.
pub fn dollars(spend: &Spend) -> String {
    let more = if spend.unpriced > 0 { "+" } else { "" };
    match spend.dollars {
        None => UNKNOWN.to_owned(),
        Some(f64::MIN_POSITIVE..0.00005) => format!("<$0.0001{more}"),
        Some(dollars @ 10.0..) => format!("${dollars:.2}{more}"),
        Some(dollars) => format!("${dollars:.4}{more}"),
    }
}

/// What to say under a table that holds this sum.
pub fn caveats(spend: &Spend) -> Vec<String> {
    let unpriced =
        "Cost leaves out {} to models with no known prices. Give them under modelPolicies.";
    let unreported = "Not counted: {} that ended before the provider reported usage.";
    let caveats = [(spend.unpriced, unpriced), (spend.unreported, unreported)].into_iter();
    caveats
        .filter(|(calls, _)| *calls > 0)
        .map(|(calls, text)| text.replace("{}", &counted(calls, "call")))
        .collect()
}

/// Milliseconds since 1970, as DSH logs them.
pub fn millis(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH)
        .map_or(0, |since| since.as_millis() as u64)
}

/// How long ago a logged time was.
pub fn age(time: u64) -> String {
    match millis(SystemTime::now()).saturating_sub(time) / 60_000 {
        0 => "just now".to_owned(),
        minutes @ 1..120 => format!("{minutes} min ago"),
        minutes @ 120..2880 => format!("{} h ago", minutes / 60),
        minutes => format!("{} days ago", minutes / 1440),
    }
}

/// The name that an enum's value has in JSON, as words: `coldCache` is `cold cache`.
pub fn words(value: impl serde::Serialize) -> String {
    let name = serde_json::to_value(value).unwrap_or_default();
    let parts = name.as_str().unwrap_or_default().chars();
    parts
        .flat_map(|c| {
            c.is_uppercase()
                .then_some(' ')
                .into_iter()
                .chain(c.to_lowercase())
        })
        .collect()
}
