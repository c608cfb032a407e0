//! The language in which Tideline speaks to the model and the user.

use crate::history::History;
use crate::text;

/// A user who changes language is followed after this many requests.
const RECENT_REQUESTS: usize = 12;

/// The languages that our own words exist in.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Language {
    /// Also the frame for any other language.
    English,
    /// Simplified.
    Chinese,
}

impl Language {
    /// The setting `language`, or else the language of the user's recent requests.
    pub fn of(setting: Option<&str>, history: &History) -> Self {
        let is_chinese = setting.map_or_else(
            || {
                let requests = history
                    .originals(0..history.len())
                    .rev()
                    .filter(|(_, node)| node.is_request());
                let votes: Vec<bool> = requests
                    .take(RECENT_REQUESTS)
                    .map(|(_, node)| is_chinese(node.text()))
                    .collect();
                // People who write Chinese also paste English logs and answer "ok".
                votes.iter().filter(|&&vote| vote).count() * 3 >= votes.len().max(1)
            },
            |name| {
                name.starts_with("zh")
                    || name.contains("中文")
                    || name.to_lowercase().contains("chinese")
            },
        );
        if is_chinese {
            Self::Chinese
        } else {
            Self::English
        }
    }

    /// One of two wordings.
    pub fn pick<T>(self, english: T, chinese: T) -> T {
        match self {
            Self::English => english,
            Self::Chinese => chinese,
        }
    }
}

/// Whether `c` is a common Chinese character.
pub fn is_han(c: char) -> bool {
    ('\u{4e00}'..='\u{9fff}').contains(&c)
}

/// People write their own words before or after what they paste.
fn is_chinese(request: &str) -> bool {
    [text::head(request, 200), text::tail(request, 200)]
        .iter()
        .any(|part| {
            let han = part.chars().filter(|&c| is_han(c)).count();
            let has_kana = part.contains(|c| ('\u{3040}'..='\u{30ff}').contains(&c));
            han >= 2
                && !has_kana
                && han * 15 >= part.chars().filter(char::is_ascii_alphabetic).count()
        })
}
