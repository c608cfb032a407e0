use std::borrow::Cow;

use crate::model::{FullText, Node};

/// Where the full texts of cut results are kept. The caller does the reading, so the core stays free of I/O.
pub trait OutputStore {
    /// None if the text is gone or damaged.
    fn load(&self, key: &str) -> Option<String>;
}

/// A store that holds nothing.
pub struct NoOutputs;

impl OutputStore for NoOutputs {
    fn load(&self, _: &str) -> Option<String> {
        None
    }
}

/// A message's text, with whatever the host cut from it before logging.
pub struct Original<'a> {
    pub text: Cow<'a, str>,
    /// The stored text is missing, so this is what the log has.
    pub is_incomplete: bool,
}

impl<'a> Original<'a> {
    pub fn of(node: &'a Node, outputs: &dyn OutputStore) -> Self {
        let text = match &node.full_text {
            None => Some(Cow::Borrowed(node.text())),
            Some(FullText::Logged(text)) => Some(Cow::Borrowed(&**text)),
            Some(FullText::Stored { key, .. }) => outputs.load(key).map(Cow::Owned),
        };
        Self {
            is_incomplete: text.is_none(),
            text: text.unwrap_or(Cow::Borrowed(node.text())),
        }
    }
}
