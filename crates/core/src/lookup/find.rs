use std::fmt::{self, Write};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use tideline_text::cut;
use tideline_text::search::{Hit, Query, Searcher};

use super::{LookupError, Original, OutputStore, heading, text_or_number};
use crate::marks::{View, parse_turns};
use crate::model::{
    Action, Handle, History, Kind, Lifetime, Node, NodeId, Role, Sources, Span, Stamp, Turns,
};
use crate::render::frame;

const USUAL_HITS: usize = 8;
const MOST_HITS: usize = 50;
const MOST_REPEATS: usize = 5;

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
    /// How many results could be searched only as far as the log has them.
    pub incomplete: usize,
    /// Whether no message has all the words, so that these are only the closest.
    #[serde(rename = "isPartial")]
    pub is_partial: bool,
    #[serde(skip)]
    pub sources: Sources,
}

impl Findings {
    pub fn stamp(&self) -> Stamp {
        let found = self.hits.iter().take(1).map(|best| best.handle).collect();
        Stamp {
            found,
            ..Stamp::new(Kind::Lookup, self.sources.clone())
        }
    }
}

/// A message that matches.
#[derive(Clone, Debug, Serialize, TS)]
pub struct Finding {
    pub handle: Handle,
    pub turn: u32,
    /// Its handle, turn and speaker.
    pub heading: String,
    /// Its rank within this conversation.
    pub score: f32,
    pub matches: usize,
    /// Its best lines, with their numbers.
    pub lines: Vec<(usize, String)>,
    /// The lines around them.
    pub context: Vec<(usize, String)>,
    /// Other messages that hold the same lines.
    pub also: Vec<Handle>,
}

/// Searches the originals that the view admits.
pub fn find(
    view: View,
    outputs: &dyn OutputStore,
    search: &Search,
) -> Result<Findings, LookupError> {
    let history = view.history;
    let query = Query::parse(&search.query, search.regex.unwrap_or(false))?;
    let filter = Filter::new(history, search)?;
    let candidates = history
        .all_originals()
        .filter(|node| filter.admits(history, node) && !view.hides(node));
    let (mut searcher, mut incomplete) = (Searcher::new(&query), 0);
    for node in candidates {
        let Some(weight) = weight(history, node) else {
            continue;
        };
        let original = Original::of(node, outputs);
        incomplete += usize::from(original.is_incomplete);
        let text = if node.is_reply() {
            searchable(history, node).into()
        } else {
            original.text
        };
        searcher.add(node.id.0, text, weight);
    }
    let found = searcher.finish(search.limit.unwrap_or(USUAL_HITS).clamp(1, MOST_HITS));

    let named = found
        .hits
        .iter()
        .flat_map(|hit| hit.also.iter().chain([&hit.index]));
    Ok(Findings {
        total: found.total,
        incomplete,
        is_partial: found.is_partial,
        sources: named
            .map(|&index| &history[NodeId(index)].sources)
            .collect(),
        hits: found
            .hits
            .into_iter()
            .map(|hit| finding(history, hit))
            .collect(),
    })
}

fn finding(history: &History, hit: Hit) -> Finding {
    let node = &history[NodeId(hit.index)];
    let lines = |is_match: bool| {
        let lines = hit.lines.iter().filter(|line| line.is_match == is_match);
        lines.map(|line| (line.number, line.text.clone())).collect()
    };
    Finding {
        handle: node.handle,
        turn: node.turn,
        heading: heading(history, node),
        score: hit.score,
        matches: hit.matches,
        lines: lines(true),
        context: lines(false),
        also: hit
            .also
            .iter()
            .map(|&index| history[NodeId(index)].handle)
            .collect(),
    }
}

impl Finding {
    /// Its lines and their context in order, each with its number and whether it matches.
    pub fn passage(&self) -> Vec<(usize, bool, &str)> {
        let matching = self
            .lines
            .iter()
            .map(|(number, line)| (*number, true, line.as_str()));
        let mut passage: Vec<_> = matching
            .chain(
                self.context
                    .iter()
                    .map(|(number, line)| (*number, false, line.as_str())),
            )
            .collect();
        passage.sort_by_key(|(number, ..)| *number);
        passage
    }

    /// Names the messages that hold the same lines, if there are any.
    pub fn repeats(&self) -> String {
        let named: Vec<String> = self
            .also
            .iter()
            .take(MOST_REPEATS)
            .map(Handle::to_string)
            .collect();
        match self.also.len() {
            0 => String::new(),
            1..=MOST_REPEATS => format!(" · same in {}", named.join(", ")),
            all => format!(
                " · same in {} and {} more",
                named.join(", "),
                all - MOST_REPEATS
            ),
        }
    }
}

struct Filter<'a> {
    turns: Option<Turns>,
    has_role: fn(&Node) -> bool,
    tool: Option<&'a str>,
}

impl<'a> Filter<'a> {
    fn new(history: &History, search: &'a Search) -> Result<Self, LookupError> {
        let turns = if search.turn.trim().is_empty() {
            None
        } else {
            Some(parse_turns(&search.turn, history)?)
        };
        let has_role: fn(&Node) -> bool = match search.role.as_deref().unwrap_or_default() {
            "" => |_| true,
            "user" => Node::is_request,
            "assistant" => Node::is_reply,
            "tool" => Node::is_result,
            other => return Err(LookupError::Role(cut::opening(other, 40))),
        };
        Ok(Self {
            turns,
            has_role,
            tool: search.tool.as_deref().filter(|tool| !tool.is_empty()),
        })
    }

    fn admits(&self, history: &History, node: &Node) -> bool {
        let has_tool = |tool: &str| {
            let answered = history.invocation_of(node).map(|made| made.call);
            let mut calls = node
                .calls()
                .iter()
                .chain(answered)
                .chain(node.nested.iter().map(|nested| &nested.call));
            calls.any(|call| call.name.eq_ignore_ascii_case(tool))
        };
        self.turns
            .as_ref()
            .is_none_or(|turns| turns.contains(&node.turn))
            && (self.has_role)(node)
            && self.tool.is_none_or(has_tool)
    }
}

/// None for what is not searched. The output of earlier look-ups is not, or a query would find itself.
fn weight(history: &History, node: &Node) -> Option<f32> {
    let is_lookup = || {
        let calls = history
            .invocation_of(node)
            .map(|made| made.call)
            .into_iter();
        calls
            .chain(node.nested.iter().map(|nested| &nested.call))
            .any(|call| call.action == Action::Lookup)
    };
    match node.role() {
        Role::Request => Some(1.5),
        Role::Result(_) if is_lookup() => None,
        Role::Reply(_) | Role::Result(_) | Role::Relay => Some(1.0),
        Role::Context(Lifetime::Attached | Lifetime::Skill | Lifetime::Notice) => Some(0.7),
        _ => None,
    }
}

/// Leaves out the calls of a reply that looked something up, or may be doing so now.
fn searchable<'a>(history: &History, node: &'a Node) -> &'a str {
    let text = node.text();
    let Some(reply) = node.reply() else {
        return text;
    };
    let is_running = node.step == history.steps() && node.results.contains(&None);
    let looks_up = history
        .invocations(Span::only(node.id))
        .any(|made| *made.action() == Action::Lookup);
    if is_running || looks_up {
        &text[..reply.said.end]
    } else {
        text
    }
}

impl fmt::Display for Findings {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = if self.hits.is_empty() {
            "Nothing in this conversation matches. Try fewer or shorter words.\n".to_owned()
        } else {
            format!(
                "{} of {} matching messages, best first. recall opens a handle.\n",
                self.hits.len(),
                self.total
            )
        };
        if self.is_partial {
            text += "No message has all the words; these are the closest.\n";
        }
        if self.incomplete > 0 {
            let count = self.incomplete;
            writeln!(
                text,
                "For {count} large result(s), the full text is no longer stored: only its ends were searched."
            )?;
        }
        for hit in &self.hits {
            write!(
                text,
                "\n{} · {} match(es){}\n",
                hit.heading,
                hit.matches,
                hit.repeats()
            )?;
            for (number, is_match, line) in hit.passage() {
                writeln!(
                    text,
                    "  {number}{} {line}",
                    if is_match { '|' } else { '-' }
                )?;
            }
        }
        out.write_str(frame::defused(&text).trim_end())
    }
}
