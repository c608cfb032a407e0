//! Migrates what was logged with version 1 of the stamp. It recorded no sources, and left results unstamped, so this
//! is the one place that reads our own wording back. That wording is frozen here, whatever is rendered today.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde_json::Value;
use tideline_core::model::{
    CallFault, Entry, FullText, Handle, Kind, Message, Notes, Origin, PinKey, Receipt, Role,
    Sources, Stamp, Turns,
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stamp1 {
    part: Kind,
    #[serde(default)]
    withheld: Turns,
    /// `rule <time>` or `turn <number>`.
    #[serde(default)]
    pins: Vec<String>,
    #[serde(default)]
    whole_files: Vec<String>,
    notes: Option<Notes1>,
    receipt: Option<Receipt<String>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Notes1 {
    text: String,
    through: String,
    /// The newest turn that their writer may have seen.
    last_turn: u32,
    withheld: Turns,
    call: Option<String>,
    corrected: bool,
}

/// Makes `message`, logged during `turn`, one of ours if `stored` is a stamp of version 1. Returns whether it is.
pub(super) fn migrate_message(stored: &Value, turn: u32, message: &mut Message) -> bool {
    let Some(old) = Stamp1::deserialize(stored)
        .ok()
        .filter(|_| stored["version"] == 1)
    else {
        return false;
    };
    let mut stamp = Stamp::new(old.part, Sources::default());
    match old.part {
        Kind::Checkpoint | Kind::WorkingSet => {
            stamp.sources = Sources::through(turn, &old.withheld)
        }
        Kind::Digest | Kind::Caption => message.origins.push(Origin::Originals),
        _ => {}
    }
    // A working set opens with the log of the step that it replaces, which may tell of a report or a look-up.
    if old.part == Kind::WorkingSet {
        message.origins.push(Origin::Originals);
    }
    // Reports from a withheld turn's jobs and subagents were not withheld with it.
    if matches!(old.part, Kind::Checkpoint | Kind::WorkingSet) && !old.withheld.is_empty() {
        message
            .origins
            .push(Origin::ReportsOutside(old.withheld.clone()));
    }
    stamp.pins = old.pins.iter().filter_map(|key| pin_key(key)).collect();
    for key in &stamp.pins {
        if let PinKey::Turn(pinned) = key {
            stamp.sources.add(&Sources::of_turn(*pinned));
        }
    }
    stamp.notes = old.notes.map(|notes| Notes {
        sources: Sources::through(notes.last_turn, &notes.withheld),
        text: notes.text,
        through: notes.through,
        withheld: notes.withheld,
        call: notes.call,
        corrected: notes.corrected,
    });
    if let Some(notes) = &stamp.notes {
        stamp.sources.add(&notes.sources);
    }
    stamp.withheld = old.withheld;
    stamp.whole_files = old.whole_files;
    stamp.receipt = old
        .receipt
        .map(|receipt| receipt.map_fault(|message| CallFault::Reported { message }));
    stamp.entries = entries(&message.text);
    message.role = Role::Ours;
    message.stamp = Some(Box::new(stamp));
    true
}

fn pin_key(key: &str) -> Option<PinKey> {
    match key.split_once(' ')? {
        ("rule", time) => time.parse().ok().map(PinKey::Rule),
        ("turn", number) => number.parse().ok().map(PinKey::Turn),
        _ => None,
    }
}

/// The requests under their headings, and the lines that name a handle, each with its indented continuation.
fn entries(text: &str) -> Vec<Entry> {
    static REQUEST: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\n## [^\n#]* · #([0-9]{1,18})[^\n]*\n").expect("valid"));
    static SECTION: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\n\n(?:## [^\n#]* · #[0-9]|# 3\. )").expect("valid"));
    static LINE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^(?:- [^\n#]*)?#([0-9]{1,18})[^\n]*(?:\n  [^\n]*)*").expect("valid")
    });
    let handle = |digits: &str| Handle(digits.parse().unwrap_or_default());
    let requests = REQUEST.captures_iter(text).map(|found| {
        let start = found.get_match().end();
        Entry(
            handle(&found[1]),
            start,
            SECTION
                .find_at(text, start)
                .map_or(text.len(), |next| next.start()),
        )
    });
    let lines = LINE.captures_iter(text).map(|found| {
        Entry(
            handle(&found[1]),
            found.get_match().start(),
            found.get_match().end(),
        )
    });
    requests.chain(lines).collect()
}

/// The headings of a search or a recall name the turns and the messages that it quotes.
pub(super) fn migrate_lookup(text: &str) -> (Option<Box<Stamp>>, Vec<Origin>) {
    static HEADING: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"#([0-9]{1,18}) · turns? ([0-9]{1,9})(?:-([0-9]{1,9}))? · (?:messages up to #([0-9]{1,18}))?";
        Regex::new(pattern).expect("valid")
    });
    let (mut turns, mut origins) = (Vec::new(), Vec::new());
    for found in HEADING.captures_iter(text) {
        let number = |group: usize| found.get(group)?.as_str().parse::<u64>().ok();
        let (handle, turn) = (number(1).unwrap_or_default(), number(2).unwrap_or_default());
        turns.push((turn as u32, number(3).unwrap_or(turn) as u32));
        origins.push(Origin::Messages(
            Handle(handle)..=Handle(number(4).unwrap_or(handle)),
        ));
    }
    (
        Some(Box::new(Stamp::new(Kind::Lookup, turns.into()))),
        origins,
    )
}

/// The parts so far of a full text that stands in the log.
#[derive(Debug, Default)]
pub(super) struct Fragments(String);

impl Fragments {
    /// The stamp for an unstamped copy of a result, if we wrote it. A fragment gives up its text.
    pub fn migrate_copy(&mut self, text: &mut String) -> Option<Box<Stamp>> {
        let stamp = |kind| Box::new(Stamp::new(kind, Sources::default()));
        if text.starts_with("[Preview of #") {
            return Some(stamp(Kind::Preview));
        }
        if text.starts_with("[Result #") {
            return Some(stamp(Kind::Pointer));
        }
        let (numbers, part) = text.strip_prefix("[Full text, part ")?.split_once("]\n")?;
        let (number, count) = numbers.split_once(" of ")?;
        if number == "1" {
            self.0.clear();
        }
        self.0.push_str(part);
        let mut stamp = stamp(Kind::Fragment);
        if number == count {
            stamp.full_text = Some(FullText::Logged(std::mem::take(&mut self.0).into()));
        }
        text.truncate(text.len() - part.len());
        Some(stamp)
    }
}
