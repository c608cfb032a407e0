//! What must hold of every request and of every finished conversation.

use tideline_core::lookup::{Recall, Search};
use tideline_core::model::{Kind, Method, Node, NodeId, Role, Trigger};

use crate::world::World;

/// The tags in a text, each with its turn.
pub fn tags(text: &str) -> impl Iterator<Item = (u32, &str)> {
    memchr::memmem::find_iter(text.as_bytes(), "TAG_").filter_map(|at| {
        let tag = text[at..]
            .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
            .next()?;
        Some((tag[4..].split_once('_')?.0.parse().ok()?, tag))
    })
}

pub fn assert_paired<'a>(seed: u64, nodes: impl Iterator<Item = &'a Node>) {
    let mut open: Vec<&str> = Vec::new();
    for node in nodes {
        match node.role() {
            Role::Result(result) => {
                assert_eq!(
                    open.pop(),
                    Some(result.call_id.as_str()),
                    "seed {seed}, promise 6: a stray result"
                )
            }
            _ => {
                assert!(
                    open.is_empty(),
                    "seed {seed}, promise 6: a call without its result"
                );
                open = node
                    .calls()
                    .iter()
                    .rev()
                    .map(|call| call.id.as_str())
                    .collect();
            }
        }
    }
    assert!(
        open.is_empty(),
        "seed {seed}, promise 6: a call without its result"
    );
}

impl World {
    /// Notes the compactions since the last look: from each on, the turns excluded by then must stay out.
    pub fn review_compactions(&mut self) {
        let (seed, compactions) = (self.seed, &self.host.engine.conversation.log.compactions);
        for receipt in compactions[self.compactions..]
            .iter()
            .map(|done| &done.receipt)
        {
            assert!(
                self.has_marked || receipt.after < receipt.before,
                "seed {seed}, promise 5: no gain in {receipt:?}"
            );
            self.banned.clone_from(&self.excluded);
            if !self.banned.is_empty() {
                self.tally.insert("exclusion");
            }
            self.tally.insert(match (receipt.method, receipt.cause) {
                (Method::Fold, Trigger::Cost) => "fold for cost",
                (Method::Fold, Trigger::ColdCache) => "fold on a cold cache",
                (Method::Fold, _) => "fold",
                (Method::Summary, _) => "summary",
                _ => "rescue",
            });
            self.sent.clear();
            self.absent.clone_from(&self.excluded);
        }
        self.compactions = compactions.len();
    }

    pub fn check_request(&mut self) {
        self.review_compactions();
        let (seed, history) = (self.seed, self.host.history());
        let surface: Vec<_> = history.surface().map(|node| node.id).collect();
        assert_paired(seed, history.surface());
        assert!(
            surface.starts_with(&self.sent),
            "seed {seed}, promise 5: sent text was rewritten for nothing"
        );
        assert_eq!(
            self.host.waits, self.manual_waits,
            "seed {seed}, promise 5: the agent waited for a summary"
        );
        let last_compaction = self
            .host
            .engine
            .conversation
            .log
            .compactions
            .last()
            .map(|done| done.node);
        for node in history.surface().skip(self.sent.len()) {
            assert!(
                !node.text().contains("BROKEN"),
                "seed {seed}: broken notes were committed"
            );
            // A report that comes after its turn was taken out goes with the next compaction.
            let is_late_report =
                !node.message.origins.is_empty() && Some(node.id) > last_compaction;
            let leak =
                tags(node.text()).find(|(turn, _)| self.banned.contains(turn) && !is_late_report);
            assert_eq!(
                leak, None,
                "seed {seed}, promise 4: {} holds an excluded turn",
                node.handle
            );
            if node.is(Kind::Preview) {
                self.tally.insert("preview");
            }
        }
        let requests = self
            .requests
            .iter()
            .filter(|(turn, _)| !self.absent.contains(turn) && !self.excluded.contains(turn));
        for words in requests.map(|(_, words)| words).chain(&self.rules) {
            let mut spoken = history
                .surface()
                .filter(|node| !node.is_result() && !node.is_reply());
            assert!(
                spoken.any(|node| node.text().contains(words)),
                "seed {seed}, promise 3: lost {words:?}"
            );
        }
        self.sent = surface;
    }

    /// All the pages of a recall, or nothing if it is refused.
    fn recalled(&self, id: String) -> String {
        let (mut text, mut args) = (
            String::new(),
            Recall {
                id,
                ..Recall::default()
            },
        );
        while let Ok(page) = self.host.engine.recall(&args) {
            text += &page.text;
            args.offset = page.next_offset;
            if args.offset.is_none() {
                break;
            }
        }
        text
    }

    pub fn check_lookups(&self) {
        let seed = self.seed;
        for (handle, turn, original) in &self.originals {
            let text = self.recalled(handle.to_string());
            if self.excluded.contains(turn) {
                assert!(
                    text.is_empty(),
                    "seed {seed}, promise 4: recall returned excluded {handle}"
                );
            } else {
                assert!(
                    text == *original,
                    "seed {seed}, promise 2: {handle} did not come back whole"
                );
            }
        }
        let found = self
            .host
            .engine
            .search(&Search {
                query: "TAG_".into(),
                limit: Some(50),
                ..Search::default()
            })
            .unwrap();
        let derived = self
            .host
            .history()
            .nodes(NodeId::FIRST..self.host.history().end());
        let derived = derived.filter(|node| node.is_ours() || self.lookups.contains(&node.handle));
        for text in derived
            .map(|node| self.recalled(node.handle.to_string()))
            .chain([found.to_string()])
        {
            let leak = tags(&text).find(|(turn, _)| self.excluded.contains(turn));
            assert_eq!(
                leak, None,
                "seed {seed}, promise 4: a look-up returned an excluded turn in {text:.200}"
            );
        }
    }
}

impl Drop for World {
    /// A failed check shows the request that it failed on.
    fn drop(&mut self) {
        if !std::thread::panicking() {
            return;
        }
        for node in self.host.history().surface() {
            let opening = tideline_text::cut::opening(
                node.text(),
                if node.is_original() { 60 } else { 1500 },
            );
            let receipt = node.stamp().and_then(|stamp| stamp.receipt.as_ref());
            eprintln!("{} {} {receipt:?} {opening}", node.handle, node.tokens());
        }
    }
}
