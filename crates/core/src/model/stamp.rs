//! What we record beside every text that we write or return. This is a stored format.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Handle, Receipt, Sources, Turns};

/// Enough about one of our texts to rebuild the engine's state from the log, without reading the text.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Stamp {
    pub version: u32,
    pub kind: Kind,
    #[serde(default, skip_serializing_if = "Sources::is_empty")]
    pub sources: Sources,
    /// The turns that it was written without. It is written again once one of them is included.
    #[serde(default, skip_serializing_if = "Turns::is_empty")]
    pub withheld: Turns,
    /// The pins that it states.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pins: Vec<PinKey>,
    /// The files whose whole text it holds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub whole_files: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub entries: Vec<Entry>,
    /// The bytes, from and to, of each line that stands for text which was left out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub markers: Vec<(usize, usize)>,
    /// On a look-up: the originals that it opened, or its best hit.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub found: Vec<Handle>,
    /// A checkpoint's notes, uncut.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub notes: Option<Notes>,
    /// On the last message that a compaction writes, so that a torn write claims nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub receipt: Option<Receipt>,
    /// On the preview of a result that the host had cut before logging it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub full_text: Option<FullText>,
}

impl Stamp {
    pub const VERSION: u32 = 2;

    pub fn new(kind: Kind, sources: Sources) -> Self {
        Self {
            version: Self::VERSION,
            kind,
            sources,
            withheld: Turns::new(),
            pins: Vec::new(),
            whole_files: Vec::new(),
            entries: Vec::new(),
            markers: Vec::new(),
            found: Vec::new(),
            notes: None,
            receipt: None,
            full_text: None,
        }
    }
}

/// The kinds of text that we write.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Kind {
    /// A log of old steps.
    Digest,
    /// A digest followed by the text still in use. Each fold replaces it.
    WorkingSet,
    /// Stands where an excluded turn was.
    Tombstone,
    /// The pins in force.
    Pins,
    /// A message without its images, with a broken character mended, or whole again in place of a pointer.
    Caption,
    /// Stands for everything before the recent tail.
    Checkpoint,
    /// The telling part of a large result.
    Preview,
    /// Stands for a result that is identical to an earlier one.
    Pointer,
    /// What `search_history` or `recall` returned.
    Lookup,
    /// A piece of a full text that stands in the log. It must never stay in view.
    Fragment,
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum PinKey {
    /// The rule that was pinned at this time.
    Rule(u64),
    Turn(u32),
}

/// The bytes of a stamped text, from and to, that tell of the original with this handle.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize, TS)]
pub struct Entry(pub Handle, pub usize, pub usize);

/// The whole of a result that the host cut before logging it.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, TS)]
#[serde(untagged)]
pub enum FullText {
    /// In our own storage.
    Stored { key: String, lines: usize },
    /// Put together from fragments in the log.
    #[serde(skip)]
    Logged(Arc<str>),
}

/// The part of a checkpoint that a model wrote, or the user corrected.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Notes {
    pub text: String,
    /// The id of the last message that they cover.
    pub through: String,
    /// The turns that their writer may have seen. Through a working set, that includes turns after `through`.
    pub sources: Sources,
    /// The turns that were kept from their writer.
    pub withheld: Turns,
    /// The id of the call that wrote them.
    pub call: Option<String>,
    /// Whether the user has edited them.
    pub corrected: bool,
}
