use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use ts_rs::TS;

use super::{LookupError, heading, text_or_number};
use crate::history::{History, Ix};
use crate::log::{Seq, Turns};
use crate::marks::{exposes, parse_turns};
use crate::page::{Lines, page};
use crate::scene::Scene;
use crate::text;
use crate::tokens::{self, Tokens};

/// Below the size at which DSH would cut the page.
const MOST_PAGE_BYTES: usize = 40_000;
const MOST_PAGE_TOKENS: Tokens = 10_000;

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
    /// Where the next page starts.
    pub next_offset: Option<usize>,
    /// DSH's references to its images, on the first page of a single message.
    #[ts(type = "unknown[]")]
    pub images: Vec<Value>,
}

impl fmt::Display for Recalled {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "[{}]\n{}", self.heading, self.text)
    }
}

/// A page that will be shown whole, and will not bring on a compaction by itself.
pub fn page_tokens(scene: &Scene) -> Tokens {
    (scene.limits.trigger.saturating_sub(scene.size()) / 2)
        .clamp(scene.limits.budget(0.04, 1500).max(100), MOST_PAGE_TOKENS)
}

/// A page of at most `most` tokens, or with `None` all that is asked for.
pub fn recall(
    history: &History,
    withheld: &Turns,
    args: &Recall,
    most: Option<Tokens>,
) -> Result<Recalled, LookupError> {
    let id = text::opening(&args.id, 40);
    let mut nodes = resolve(history, &id)?;
    nodes.retain(|&ix| !exposes(history, &history[ix], withheld));
    let (mut title, whole) = match nodes[..] {
        [] => return Err(LookupError::Withheld(id)),
        [ix] => (
            heading(history, &history[ix]),
            Cow::Borrowed(history.full_text(ix)),
        ),
        [first, .., last] => {
            let (first, last) = (&history[first], &history[last]);
            let parts = nodes.iter().map(|&ix| {
                let images = if history[ix].message.images.is_empty() {
                    ""
                } else {
                    " · has images"
                };
                format!(
                    "[{}{images}]\n{}\n",
                    heading(history, &history[ix]),
                    history.full_text(ix)
                )
            });
            let title = format!(
                "#{} · turns {}-{} · messages up to #{}",
                first.seq, first.turn, last.turn, last.seq
            );
            (title, Cow::Owned(parts.collect()))
        }
    };
    let lines = (!args.lines.trim().is_empty())
        .then(|| args.lines.parse::<Lines>())
        .transpose()?;
    let offset = args.offset.unwrap_or(0);
    let mut shown = page(
        &whole,
        lines,
        offset,
        most.map_or(usize::MAX / 2, |_| MOST_PAGE_BYTES),
    )?;
    if let Some(fitting) = most
        .map(|most| tokens::head(shown.text, most).len())
        .filter(|&bytes| bytes < shown.text.len())
    {
        shown = page(&whole, lines, offset, fitting)?;
    }
    title += &format!(
        " · lines {}-{} of {}",
        shown.first_line, shown.last_line, shown.total_lines
    );
    if nodes.iter().any(|&ix| !history[ix].is_request()) {
        title += " · historical: files may have changed since";
    }
    if let Some(next) = shown.next_offset {
        let mut more = json!({ "id": id, "offset": next });
        if lines.is_some() {
            more["lines"] = args.lines.trim().into();
        }
        title += &format!(" · next page: recall {more}");
    }
    let images = match nodes[..] {
        [ix] if offset == 0 => history[ix].message.images.clone(),
        _ => Vec::new(),
    };
    Ok(Recalled {
        heading: title,
        text: shown.text.to_owned(),
        next_offset: shown.next_offset,
        images,
    })
}

/// The nodes that an id names. A preview's handle leads to the original, never to another stand-in.
fn resolve(history: &History, id: &str) -> Result<Vec<Ix>, LookupError> {
    let lowered = id.to_lowercase();
    let missing = || LookupError::Missing {
        asked: id.to_owned(),
        last: history.len().checked_sub(1).map_or(0, |ix| history[ix].seq),
    };
    let seq = |word: &str| {
        word.trim()
            .trim_start_matches('#')
            .parse::<Seq>()
            .map_err(|_| LookupError::Id(id.to_owned()))
    };
    let node = |word: &str| history.by_seq(seq(word)?).ok_or_else(missing);
    let spoken = |range: Range<Ix>| {
        history
            .originals(range)
            .filter(|(_, n)| !n.is_standing() && n.part().is_none())
            .map(|(ix, _)| ix)
    };
    let nodes: Vec<Ix> = if let Some(turns) = lowered.strip_prefix("turn") {
        let turns = parse_turns(turns.trim_start_matches(['s', ':', ' ']), history)?;
        turns
            .iter()
            .filter_map(|&number| history.turn(number))
            .flat_map(|turn| spoken(turn.nodes.clone()))
            .collect()
    } else if let Some(handle) = lowered.strip_prefix("step") {
        let original = history[node(handle)?].covers.start;
        let reply = history[original]
            .answers
            .map_or(original, |(reply, _)| reply);
        std::iter::once(reply)
            .chain(history[reply].results.iter().flatten().copied())
            .collect()
    } else if let Some((first, last)) = lowered.split_once(['-', '–']) {
        let range = seq(first)?..=seq(last)?;
        if range.is_empty() {
            return Err(LookupError::Id(id.to_owned()));
        }
        spoken(0..history.len())
            .filter(|&ix| range.contains(&history[ix].seq))
            .collect()
    } else {
        let ix = node(&lowered)?;
        let is_copy =
            history[ix].is_result() || history[ix].part() == Some(crate::log::Part::Caption);
        vec![if is_copy {
            history[ix].covers.start
        } else {
            ix
        }]
    };
    if nodes.is_empty() {
        Err(missing())
    } else {
        Ok(nodes)
    }
}
