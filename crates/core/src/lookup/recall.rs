use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tideline_text::cut;
use tideline_text::page::{Lines, Page, page};
use ts_rs::TS;

use super::{LookupError, Original, OutputStore, heading, text_or_number};
use crate::marks::{View, parse_turns};
use crate::model::{Handle, History, Kind, Node, Sources, Stamp, Tokens, Turn};
pub use crate::policy::budgets::MOST_PAGE;

/// Below the size at which the host would cut the page.
const MOST_PAGE_BYTES: usize = 40_000;
/// Enough for a step. The rest of a turn or a range was not asked for in particular.
const MOST_FOUND: usize = 4;
const INCOMPLETE: &str =
    " · the full text is no longer stored, so this is the part that the log has";

/// The arguments of a recall.
#[derive(Clone, Debug, Default, Deserialize, TS)]
#[serde(default)]
pub struct Recall {
    /// `#412`, `#412-#440`, `step #412` or `turn 3`.
    #[serde(deserialize_with = "text_or_number")]
    #[ts(type = "string")]
    pub id: String,
    /// Such as `120-180`; empty for all.
    #[serde(deserialize_with = "text_or_number")]
    #[ts(type = "string", optional)]
    pub lines: String,
    /// Bytes into the chosen lines.
    #[ts(optional)]
    pub offset: Option<usize>,
}

/// One page of an original.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Recalled {
    /// One line: whose text this is, which part, and how to get the next.
    pub heading: String,
    /// Byte for byte.
    pub text: String,
    pub next_offset: Option<usize>,
    /// The host's references to its images, on the first page of a single message.
    #[ts(type = "unknown[]")]
    pub images: Vec<Value>,
    /// Whether a stored full text is missing from it.
    pub is_incomplete: bool,
    #[serde(skip)]
    pub sources: Sources,
    /// The first of its messages.
    #[serde(skip)]
    pub found: Vec<Handle>,
}

impl Recalled {
    pub fn stamp(&self) -> Stamp {
        Stamp {
            found: self.found.clone(),
            ..Stamp::new(Kind::Lookup, self.sources.clone())
        }
    }
}

impl fmt::Display for Recalled {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "[{}]\n{}", self.heading, self.text)
    }
}

/// A page of at most `most` tokens, or with `None` all that is asked for.
pub fn recall(
    view: View,
    outputs: &dyn OutputStore,
    args: &Recall,
    most: Option<Tokens>,
) -> Result<Recalled, LookupError> {
    let history = view.history;
    let id = cut::opening(&args.id, 40);
    let mut nodes = resolve(history, &id)?;
    nodes.retain(|node| !view.hides(node));
    let (mut title, whole) = match nodes[..] {
        [] => return Err(LookupError::Withheld(id)),
        [node] => (heading(history, node), Original::of(node, outputs)),
        [first, ..] => {
            let last = nodes
                .iter()
                .max_by_key(|node| node.handle)
                .unwrap_or(&first);
            let title = format!(
                "{} · turns {}-{} · messages up to {}",
                first.handle, first.turn, last.turn, last.handle
            );
            (title, joined(history, &nodes, outputs))
        }
    };

    let range = args.lines.trim();
    let mut lines = if range.is_empty() {
        None
    } else {
        Some(range.parse::<Lines>()?)
    };
    let mut offset = args.offset.unwrap_or(0);
    if whole.is_incomplete {
        title += INCOMPLETE;
        // Line numbers in a preview count in the full text, so they would name other lines here.
        if nodes.len() == 1 && lines.take().is_some() {
            offset = 0;
            title += ", from its start, since its lines are numbered differently";
        }
    }
    let shown = fitting_page(&whole.text, lines, offset, most)?;
    title += &format!(
        " · lines {}-{} of {}",
        shown.first_line, shown.last_line, shown.total_lines
    );
    if nodes.iter().any(|node| !node.is_request()) {
        title += " · historical: files may have changed since";
    }
    if let Some(next) = shown.next_offset {
        let mut more = json!({ "id": id, "offset": next });
        if lines.is_some() {
            more["lines"] = range.into();
        }
        title += &format!(" · next page: recall {more}");
    }
    let images = match nodes[..] {
        [node] if offset == 0 => node
            .message
            .images
            .iter()
            .map(|image| image.reference.clone())
            .collect(),
        _ => Vec::new(),
    };
    Ok(Recalled {
        heading: title,
        text: shown.text.to_owned(),
        next_offset: shown.next_offset,
        images,
        is_incomplete: whole.is_incomplete,
        found: nodes
            .iter()
            .take(MOST_FOUND)
            .map(|node| node.handle)
            .collect(),
        sources: nodes.iter().map(|node| &node.sources).collect(),
    })
}

/// Several messages as one text, each under its heading.
fn joined(history: &History, nodes: &[&Node], outputs: &dyn OutputStore) -> Original<'static> {
    let (mut text, mut is_incomplete) = (String::new(), false);
    for node in nodes {
        let original = Original::of(node, outputs);
        let images = if node.message.images.is_empty() {
            ""
        } else {
            " · has images"
        };
        let incomplete = if original.is_incomplete {
            INCOMPLETE
        } else {
            ""
        };
        text.extend([
            "[",
            &heading(history, node),
            images,
            incomplete,
            "]\n",
            &original.text,
            "\n",
        ]);
        is_incomplete |= original.is_incomplete;
    }
    Original {
        text: Cow::Owned(text),
        is_incomplete,
    }
}

/// A turn's requests and its answer, then the steps between them, so that the first page has the point.
fn gist_first<'a>(history: &'a History, turn: &Turn) -> Vec<&'a Node> {
    let mut nodes: Vec<&Node> = history.spoken(turn.nodes).collect();
    let answer = nodes
        .iter()
        .rfind(|node| node.is_reply())
        .filter(|node| node.calls().is_empty())
        .map(|node| node.id);
    nodes.sort_by_key(|node| !node.is_request() && Some(node.id) != answer);
    nodes
}

fn fitting_page(
    text: &str,
    lines: Option<Lines>,
    offset: usize,
    most: Option<Tokens>,
) -> Result<Page<'_>, LookupError> {
    let Some(most) = most else {
        return Ok(page(text, lines, offset, usize::MAX)?);
    };
    let by_bytes = page(text, lines, offset, MOST_PAGE_BYTES)?;
    let fitting = most.head(by_bytes.text).len();
    if fitting < by_bytes.text.len() {
        Ok(page(text, lines, offset, fitting)?)
    } else {
        Ok(by_bytes)
    }
}

/// The nodes that an id names. A preview's handle leads to the original, never to another stand-in.
fn resolve<'a>(history: &'a History, id: &str) -> Result<Vec<&'a Node>, LookupError> {
    let lowered = id.to_lowercase();
    let malformed = || LookupError::Id(id.to_owned());
    let last = history.last().map(|node| node.handle).unwrap_or_default();
    let missing = || LookupError::Missing {
        asked: id.to_owned(),
        last,
    };
    let handle = |word: &str| {
        word.trim()
            .trim_start_matches('#')
            .parse()
            .map(Handle)
            .map_err(|_| malformed())
    };
    let node = |word: &str| history.by_handle(handle(word)?).ok_or_else(missing);

    let nodes: Vec<&Node> = if let Some(turns) = lowered.strip_prefix("turn") {
        let turns = parse_turns(turns.trim_start_matches(['s', ':', ' ']), history)?;
        turns
            .iter()
            .filter_map(|&number| history.turn(number))
            .flat_map(|turn| gist_first(history, turn))
            .collect()
    } else if let Some(word) = lowered.strip_prefix("step") {
        let original = history.original_of(node(word)?);
        let reply = original
            .answers
            .map_or(original, |(reply, _)| &history[reply]);
        std::iter::once(reply)
            .chain(
                reply
                    .results
                    .iter()
                    .flatten()
                    .map(|&result| &history[result]),
            )
            .collect()
    } else if let Some((first, last)) = lowered.split_once(['-', '–']) {
        let (first, last) = (handle(first)?, handle(last)?);
        if first > last {
            return Err(malformed());
        }
        history.spoken(history.between(first, last)).collect()
    } else {
        let node = node(&lowered)?;
        let is_copy = node.is_result() || node.is(Kind::Caption);
        vec![if is_copy {
            history.original_of(node)
        } else {
            node
        }]
    };
    if nodes.is_empty() {
        Err(missing())
    } else {
        Ok(nodes)
    }
}
