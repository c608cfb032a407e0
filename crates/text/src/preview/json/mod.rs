//! Previews of JSON and JSON Lines: the shape, the first record in detail, and what names each further one.

mod tree;

use std::fmt::Write;

pub(super) use tree::payload_start;
use tree::{MAX_CHILDREN, MAX_DEPTH, MINOR_ITEMS, Node};

use super::{
    counted,
    excerpt::{Excerpt, surroundings},
    rules::Kind,
    signals, units,
};
use crate::cut::{self, grouped};

/// A string without spaces may be an id, path or URL. Up to this size it is shown whole, and beyond it not at all.
const MAX_ID_CHARS: usize = 200;
/// Fields that tell records apart, most telling first. `user_id` and `userId` count as `id`.
const NAMING_KEYS: [&str; 14] = [
    "id", "number", "name", "title", "path", "file", "key", "status", "state", "level", "message",
    "msg", "type", "url",
];
const BRIEF_FIELDS: usize = 3;
const BRIEF_STRING_CHARS: usize = 60;

#[derive(Clone, Copy)]
struct Detail {
    depth: usize,
    fields: usize,
    string_chars: usize,
    /// How many more children of a major container are shown in brief.
    briefs: usize,
}

/// Depth, fields per object and characters per string, from the richest view to the barest.
const LADDER: [(usize, usize, usize); 8] = [
    (MAX_DEPTH, 40, 160),
    (MAX_DEPTH, 30, 60),
    (5, 24, 40),
    (4, 20, 30),
    (3, 20, 30),
    (3, 8, 30),
    (2, 8, 20),
    (1, 4, 20),
];

pub(super) fn outline(text: &str, room: usize) -> Option<String> {
    let (values, mut others) = tree::values(text, payload_start(text)?);
    others.retain(|line| !line.trim().is_empty());
    // Scraps from inside a broken document would misstate its shape.
    if values.count == values.first.len()
        && values.first.iter().map(|(_, raw)| raw.len()).sum::<usize>() < text.len() / 3
    {
        return None;
    }
    let title = match values.count {
        1 => "JSON, abridged at each …:\n".to_owned(),
        count => format!("{}, abridged at each …:\n", counted(count, "JSON value")),
    };
    let errors = if values.count > 1 {
        logged_errors(text, room / 3)
    } else {
        String::new()
    };
    let root = Node::root(text, values)?;
    let others = errors + &surroundings(text, &others, room);
    let room = room.checked_sub(units(&title) + units(&others) + 1)?;
    let within = |detail: Detail, room: usize| {
        let mut writer = Writer {
            output: String::new(),
            detail,
            max_bytes: room.saturating_mul(3),
        };
        writer.value(&root, detail.depth);
        (writer.output.len() <= writer.max_bytes && units(&writer.output) <= room)
            .then_some(writer.output)
    };
    let ladder = LADDER.map(|(depth, fields, string_chars)| Detail {
        depth,
        fields,
        string_chars,
        briefs: 0,
    });
    // The first record leaves room to name the others, if there are others to name.
    let fits = |detail: &Detail| {
        within(*detail, room / 2).is_some()
            || within(
                Detail {
                    briefs: MAX_CHILDREN,
                    ..*detail
                },
                room,
            )
            .is_some()
    };
    let detail = ladder
        .into_iter()
        .find(fits)
        .unwrap_or(ladder[LADDER.len() - 1]);
    let counts: Vec<usize> = (1..=MAX_CHILDREN).collect();
    let briefs =
        counts.partition_point(|&briefs| within(Detail { briefs, ..detail }, room).is_some());
    Some(format!(
        "{title}{}\n{others}",
        within(Detail { briefs, ..detail }, room)?
    ))
}

/// The records of a structured log that are at the error level.
fn logged_errors(text: &str, room: usize) -> String {
    let mut excerpt = Excerpt::new(text, room);
    for signal in signals::scan(text).lines {
        if signal.kind == Kind::Error && signal.row.text(text).contains("level\":") {
            excerpt.offer_signal(signal);
        }
    }
    excerpt.fill(|_, _, _| {});
    excerpt.render()
}

struct Writer {
    output: String,
    detail: Detail,
    /// Past this size the output cannot fit, and writing stops.
    max_bytes: usize,
}

impl Writer {
    fn value(&mut self, node: &Node<'_>, depth: usize) {
        if !node.is_container() {
            return self.scalar(node.raw, self.detail.string_chars);
        }
        let (detailed, briefs) = match (node.is_object(), node.is_major) {
            _ if depth == 0 => (0, 0),
            (true, true)
                if node.child_count > 40 && node.children.iter().all(Node::is_container) =>
            {
                (1, self.detail.briefs)
            }
            (true, true) => (self.detail.fields, self.detail.briefs),
            (true, false) => (self.detail.fields, 0),
            (false, true) => (1, self.detail.briefs),
            (false, false) if node.children.iter().any(Node::is_container) => (1, 0),
            (false, false) => (MINOR_ITEMS, 0),
        };
        self.output.push(if node.is_object() { '{' } else { '[' });
        let shown = &node.children[..node.children.len().min(detailed + briefs)];
        for (index, child) in shown.iter().enumerate() {
            if self.output.len() > self.max_bytes {
                return;
            }
            self.output.push_str(if index > 0 { "," } else { "" });
            if node.is_major
                && node.child_count > 1
                && child.is_container()
                && (index >= detailed || !node.is_object())
            {
                let _ = write!(self.output, "\n{}| ", child.line);
            }
            self.key(child);
            // What wraps the bulk of the text costs no depth, so that a deep payload is still reached.
            if child.is_major {
                self.value(child, depth);
            } else if index < detailed {
                self.value(child, depth - 1);
            } else {
                self.brief(child);
            }
        }
        self.close(node, shown.len());
    }

    fn close(&mut self, node: &Node<'_>, shown: usize) {
        let noun = if node.is_object() { "key" } else { "item" };
        let _ = match (shown, node.child_count - shown) {
            (_, 0) => Ok(()),
            (0, hidden) => write!(self.output, "…{}", counted(hidden, noun)),
            (_, hidden) => write!(
                self.output,
                ",…{}",
                counted(hidden, &format!("more {noun}"))
            ),
        };
        self.output.push(if node.is_object() { '}' } else { ']' });
    }

    /// Only what names a record: its telling fields or, without any, its first ones.
    fn brief(&mut self, node: &Node<'_>) {
        if !node.is_container() {
            return self.scalar(node.raw, BRIEF_STRING_CHARS);
        }
        let mut fields: Vec<&Node<'_>> = node
            .children
            .iter()
            .filter(|child| !child.is_container())
            .collect();
        fields.sort_by_cached_key(|field| naming_rank(field.key.unwrap_or_default()));
        fields.truncate(BRIEF_FIELDS);
        if fields.is_empty() {
            return self.value(node, 0);
        }
        self.output.push(if node.is_object() { '{' } else { '[' });
        for (index, field) in fields.iter().enumerate() {
            self.output.push_str(if index > 0 { "," } else { "" });
            self.key(field);
            self.scalar(field.raw, BRIEF_STRING_CHARS);
        }
        self.output.push_str(if fields.len() < node.child_count {
            ",…"
        } else {
            ""
        });
        self.output.push(if node.is_object() { '}' } else { ']' });
    }

    fn key(&mut self, node: &Node<'_>) {
        if let Some(key) = node.key {
            self.scalar(key, MAX_ID_CHARS);
            self.output.push(':');
        }
    }

    /// A string is cut only between words, or in a script that has no spaces.
    fn scalar(&mut self, raw: &str, chars: usize) {
        let start = cut::head(raw, chars + 2);
        let longest_id = cut::head(raw, MAX_ID_CHARS + 2);
        let is_id = longest_id.len() == raw.len()
            && !raw.contains(' ')
            && (raw.is_ascii() || raw.contains(['/', '.']));
        let cut = start
            .rfind(|c: char| c == ' ' || !c.is_ascii())
            .max(start.rfind("\\n"));
        let _ = match cut.or_else(|| longest_id.find(' ')) {
            _ if start.len() == raw.len() || is_id => write!(self.output, "{raw}"),
            Some(cut) => write!(self.output, "{}…\"", &raw[..cut]),
            None => write!(self.output, "\"…{} bytes\"", grouped(raw.len() - 2)),
        };
    }
}

/// Lower for a key that tells more. An exact name beats one that only ends with it.
fn naming_rank(quoted_key: &str) -> usize {
    let key = quoted_key.trim_matches('"');
    let last_word = &key[key
        .rfind(|c: char| c.is_ascii_uppercase() || c == '_')
        .unwrap_or(0)..];
    let rank = |word: &str| {
        NAMING_KEYS
            .iter()
            .position(|name| name.eq_ignore_ascii_case(word))
    };
    rank(key)
        .or_else(|| Some(NAMING_KEYS.len() + rank(last_word.trim_start_matches('_'))?))
        .unwrap_or(usize::MAX)
}
