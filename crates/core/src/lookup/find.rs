use std::fmt::{self, Write};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{LookupError, heading, text_or_number};
use crate::history::{History, Ix, Node};
use crate::log::{Lifetime, Role, Seq, Turns};
use crate::marks::{exposes, parse_turns};
use crate::search::{self, Document, Query};
use crate::tools::Action;
use crate::{frame, text};

const USUAL_HITS: usize = 8;
const MOST_HITS: usize = 50;

/// The arguments of a search. An empty filter lets everything through.
#[derive(Clone, Debug, Default, Deserialize, TS)]
#[serde(default)]
pub struct Search {
    /// Words, "phrases" or /a pattern/.
    #[serde(deserialize_with = "text_or_number")]
    #[ts(type = "string")]
    pub query: String,
    /// Whether all of the query is a pattern.
    #[ts(optional)]
    pub regex: Option<bool>,
    /// Such as `3` or `3-5`.
    #[serde(deserialize_with = "text_or_number")]
    #[ts(type = "string", optional)]
    pub turn: String,
    /// `user`, `assistant` or `tool`.
    #[ts(optional)]
    pub role: Option<String>,
    /// A tool's name.
    #[ts(optional)]
    pub tool: Option<String>,
    /// The most hits to return.
    #[ts(optional)]
    pub limit: Option<usize>,
}

/// The best hits of a search.
#[derive(Clone, Debug, Serialize, TS)]
pub struct Findings {
    /// How many messages match.
    pub total: usize,
    /// Best first.
    pub hits: Vec<Finding>,
}

/// A message that matches.
#[derive(Clone, Debug, Serialize, TS)]
pub struct Finding {
    /// Its handle.
    pub handle: Seq,
    /// Its turn.
    pub turn: u32,
    /// Its handle, turn and speaker.
    pub heading: String,
    /// Its rank within this conversation.
    pub score: f32,
    /// How often it matches.
    pub matches: usize,
    /// Its best lines, with their numbers.
    pub lines: Vec<(usize, String)>,
}

/// Searches the originals, without the `withheld` turns.
pub fn find(history: &History, withheld: &Turns, search: &Search) -> Result<Findings, LookupError> {
    let query = Query::parse(&search.query, search.regex.unwrap_or(false))?;
    let turns = (!search.turn.trim().is_empty())
        .then(|| parse_turns(&search.turn, history))
        .transpose()?;
    let has_role: fn(&Node) -> bool = match search.role.as_deref().unwrap_or_default() {
        "" => |_| true,
        "user" => Node::is_request,
        "assistant" => |node| node.reply().is_some(),
        "tool" => Node::is_result,
        other => return Err(LookupError::Role(text::opening(other, 40))),
    };
    let has_tool = |node: &Node| {
        search
            .tool
            .as_deref()
            .filter(|tool| !tool.is_empty())
            .is_none_or(|tool| {
                let answered = history.deed_of(node).map(|deed| deed.call);
                let mut calls = node
                    .calls()
                    .iter()
                    .chain(answered)
                    .chain(node.nested.iter().map(|nested| &nested.call));
                calls.any(|call| call.name.eq_ignore_ascii_case(tool))
            })
    };
    let (nodes, documents): (Vec<&Node>, Vec<Document>) = history
        .originals(0..history.len())
        .filter(|(_, node)| {
            turns
                .as_ref()
                .is_none_or(|turns| turns.contains(&node.turn))
                && has_role(node)
                && has_tool(node)
        })
        .filter(|(_, node)| !exposes(history, node, withheld))
        .filter_map(|(ix, node)| Some((node, document(history, ix)?)))
        .unzip();
    let found = search::search(
        &query,
        &documents,
        search.limit.unwrap_or(USUAL_HITS).clamp(1, MOST_HITS),
    );
    let hits = found.hits.into_iter().map(|hit| Finding {
        handle: nodes[hit.index].seq,
        turn: nodes[hit.index].turn,
        heading: heading(history, nodes[hit.index]),
        score: hit.score,
        matches: hit.matches,
        lines: hit
            .lines
            .into_iter()
            .map(|line| (line.number, line.text))
            .collect(),
    });
    Ok(Findings {
        total: found.total,
        hits: hits.collect(),
    })
}

/// What is searched of a message. Earlier searches and their output are not, or a query would find itself.
fn document(history: &History, ix: Ix) -> Option<Document<'_>> {
    let node = &history[ix];
    let looks_up = |reply: Ix| {
        history
            .deeds(reply..reply + 1)
            .filter(|deed| *deed.action == Action::Lookup)
    };
    let (text, weight) = match node.role() {
        Role::Request => (node.text(), 1.5),
        Role::Reply(reply) => {
            let is_running = node.step == history.steps() && node.results.contains(&None);
            let end = if is_running || looks_up(ix).next().is_some() {
                reply.said.end
            } else {
                node.text().len()
            };
            (&node.text()[..end], 1.0)
        }
        Role::Result { .. }
            if node
                .answers
                .is_some_and(|(reply, _)| looks_up(reply).any(|d| d.result == Some(ix))) =>
        {
            return None;
        }
        Role::Result { .. } | Role::Relay(_) => (history.full_text(ix), 1.0),
        Role::Context(Lifetime::Attached | Lifetime::Skill | Lifetime::Notice) => {
            (node.text(), 0.7)
        }
        _ => return None,
    };
    Some(Document { text, weight })
}

impl fmt::Display for Findings {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.hits.is_empty() {
            return out
                .write_str("Nothing in this conversation matches. Try fewer or shorter words.");
        }
        let mut text = format!(
            "{} of {} matching messages, best first. recall opens a handle.\n",
            self.hits.len(),
            self.total
        );
        for hit in &self.hits {
            write!(text, "\n{} · {} match(es)\n", hit.heading, hit.matches)?;
            hit.lines
                .iter()
                .try_for_each(|(number, line)| writeln!(text, "  {number}| {line}"))?;
        }
        out.write_str(frame::defused(&text).trim_end())
    }
}
