//! A bounded sample of a JSON text. Values stay slices of the text, so that numbers and ids keep their spelling.

use std::fmt;

use serde::de::{Deserializer as _, MapAccess, SeqAccess, Visitor};
use serde_json::{Deserializer, value::RawValue};

use crate::{page::line_ends, preview::rows::offset_in};

/// Levels below this are never shown.
pub(super) const MAX_DEPTH: usize = 7;
/// The most children of one container that are sampled.
pub(super) const MAX_CHILDREN: usize = 200;
/// The most items of an array that are sampled, unless it holds much of the text.
pub(super) const MINOR_ITEMS: usize = 4;
/// How many lines of a wrapper may come before the JSON.
const MAX_HEADER_LINES: usize = 12;

pub(super) struct Node<'a> {
    /// The quoted key, in an object.
    pub key: Option<&'a str>,
    pub raw: &'a str,
    /// The line on which the value starts.
    pub line: usize,
    /// Whether this holds a third or more of the text.
    pub is_major: bool,
    pub child_count: usize,
    pub children: Vec<Node<'a>>,
}

/// The first children of a container, and how many it has.
#[derive(Default)]
pub(super) struct Children<'a> {
    pub first: Vec<(Option<&'a str>, &'a str)>,
    pub count: usize,
}

impl<'a> Children<'a> {
    fn push(&mut self, key: Option<&'a str>, raw: &'a str) {
        self.count += 1;
        if self.first.len() < MAX_CHILDREN {
            self.first.push((key, raw));
        }
    }
}

impl<'a> Visitor<'a> for Children<'a> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an array or object")
    }

    fn visit_seq<A: SeqAccess<'a>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(item) = items.next_element::<&RawValue>()? {
            self.push(None, item.get());
        }
        Ok(self)
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut fields: A) -> Result<Self, A::Error> {
        while let Some((key, value)) = fields.next_entry::<&RawValue, &RawValue>()? {
            self.push(Some(key.get()), value.get());
        }
        Ok(self)
    }
}

/// Whether an object or array seems to start here, as opposed to `[INFO]` or a block of code.
fn opens_json(text: &str) -> bool {
    let start = &text[..text.floor_char_boundary(200)];
    start.starts_with(['{', '[']) && start.trim_end().len() > 2 && {
        let first = Deserializer::from_str(start)
            .into_iter::<&RawValue>()
            .next();
        match first {
            Some(Ok(value)) => start[value.get().len()..]
                .trim_start_matches([' ', ','])
                .lines()
                .next()
                .is_none_or(str::is_empty),
            Some(Err(error)) => error.is_eof(),
            None => false,
        }
    }
}

/// Where the JSON starts, after any header.
pub(in crate::preview) fn payload_start(text: &str) -> Option<usize> {
    let start = &text[..text.floor_char_boundary(2_000)];
    let starts = start
        .lines()
        .take(MAX_HEADER_LINES)
        .map(|line| offset_in(text, line.trim_start_matches([' ', '\u{feff}'])));
    starts.into_iter().find(|&at| opens_json(&text[at..]))
}

/// The top-level values from `start` on, and the lines between them.
///
/// Where a value is broken, as when a tool cut out its middle, the whole objects inside it stand in for it.
pub(super) fn values(text: &str, start: usize) -> (Children<'_>, Vec<&str>) {
    let mut values = Children::default();
    let mut others: Vec<&str> = text[..start].lines().collect();
    let mut rest = &text[start..];
    // Each broken value is read up to its fault. This keeps the sum of those attempts linear.
    let mut attempt_bytes = 8 * text.len();
    while !rest.is_empty() {
        let mut stream = Deserializer::from_str(rest).into_iter::<&RawValue>();
        let parsed = (attempt_bytes > 0 && opens_json(rest))
            .then(|| stream.next())
            .flatten();
        let length = match parsed {
            Some(Ok(value)) => {
                values.push(None, value.get());
                stream.byte_offset()
            }
            failed => {
                if let Some(Err(error)) = failed {
                    let read = rest
                        .split_inclusive('\n')
                        .take(error.line())
                        .map(str::len)
                        .sum();
                    attempt_bytes = attempt_bytes.saturating_sub(read);
                }
                let line = rest.lines().next().unwrap_or(rest);
                if !line.starts_with(['"', '{', '}', ']']) {
                    others.push(line);
                }
                line.len()
            }
        };
        rest = rest[length..].trim_start_matches(|c: char| c.is_whitespace() || c == ',');
    }
    (values, others)
}

impl<'a> Node<'a> {
    /// The sample of `text`, whose top-level values are `values`. Several are the items of a root that is the text.
    pub fn root(text: &'a str, values: Children<'a>) -> Option<Node<'a>> {
        let mut root = Node {
            key: None,
            raw: text,
            line: 1,
            is_major: true,
            child_count: 0,
            children: Vec::new(),
        };
        let is_single = values.count == 1;
        root.adopt(values, text.len(), usize::from(!is_single));
        if is_single {
            root.children.pop()
        } else {
            (root.child_count > 0).then_some(root)
        }
    }

    fn adopt(&mut self, children: Children<'a>, text_bytes: usize, depth: usize) {
        self.child_count = children.count;
        let (mut line, mut counted_to) = (self.line, 0);
        for (key, raw) in children.first {
            if key.is_none() && !self.is_major && self.children.len() == MINOR_ITEMS {
                break;
            }
            let start = offset_in(self.raw, raw);
            line += line_ends(&self.raw[counted_to..start]);
            counted_to = start;
            let is_major = raw.len() >= text_bytes / 3;
            let mut child = Node {
                key,
                raw,
                line,
                is_major,
                child_count: 0,
                children: Vec::new(),
            };
            if child.is_container() {
                let mut inner = Deserializer::from_str(raw)
                    .deserialize_any(Children::default())
                    .unwrap_or_default();
                // Past the first few, a child is only ever shown in brief.
                let is_brief = self.children.len() >= MINOR_ITEMS && key.is_none();
                if depth >= MAX_DEPTH {
                    inner.first.clear();
                }
                child.adopt(
                    inner,
                    text_bytes,
                    if is_brief { MAX_DEPTH } else { depth + 1 },
                );
            }
            self.children.push(child);
        }
    }

    pub fn is_container(&self) -> bool {
        self.raw.starts_with(['{', '[']) || self.child_count > 0
    }

    pub fn is_object(&self) -> bool {
        self.children
            .first()
            .map_or(self.raw.starts_with('{'), |child| child.key.is_some())
    }
}
