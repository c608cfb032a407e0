//! The language of our own words.

use tideline_text::cut;

use crate::model::History;

/// A user who changes language is followed after this many requests.
const RECENT_REQUESTS: usize = 12;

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
        let is_chinese = match setting {
            Some(name) => {
                name.starts_with("zh")
                    || name.contains("中文")
                    || name.to_lowercase().contains("chinese")
            }
            None => writes_chinese(history),
        };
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

/// A third of the requests is enough: people who write Chinese also paste English logs and answer "ok".
fn writes_chinese(history: &History) -> bool {
    let requests = history
        .all_originals()
        .rev()
        .filter(|node| node.is_request())
        .take(RECENT_REQUESTS);
    let votes: Vec<bool> = requests.map(|node| is_chinese(node.text())).collect();
    votes.iter().filter(|&&vote| vote).count() * 3 >= votes.len().max(1)
}

/// People write their own words before or after what they paste.
fn is_chinese(request: &str) -> bool {
    [cut::head(request, 200), cut::tail(request, 200)]
        .iter()
        .any(|part| {
            let han = part.chars().filter(|&c| cut::is_han(c)).count();
            let has_kana = part.contains(|c| ('\u{3040}'..='\u{30ff}').contains(&c));
            han >= 2
                && !has_kana
                && han * 15 >= part.chars().filter(char::is_ascii_alphabetic).count()
        })
}
