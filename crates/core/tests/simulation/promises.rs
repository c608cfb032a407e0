//! What must hold of every request and of every finished conversation.

use tideline_core::engine::{Input, Reply};
use tideline_core::history::Node;
use tideline_core::log::{Method, Role};

use crate::world::World;

/// Every message carries a tag such as `TAG_3_17`, which names its turn.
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
            Role::Result { call_id, .. } => {
                assert_eq!(
                    open.pop(),
                    Some(call_id.as_str()),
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
        let (seed, conversation) = (self.seed, &self.stage.engine.conversation);
        for done in &conversation.meter.compactions[self.compactions..] {
            let receipt = &done.receipt;
            assert!(
                self.has_marked || receipt.after < receipt.before,
                "seed {seed}, promise 5: no gain in {receipt:?}"
            );
            self.banned.clone_from(&self.excluded);
            self.tally
                .extend((!self.banned.is_empty()).then_some("exclusion"));
            self.tally.insert(match receipt.method {
                Method::Fold => "fold",
                Method::Summary => "summary",
                _ => "rescue",
            });
            self.sent.clear();
            self.absent.clone_from(&self.excluded);
        }
        self.compactions = conversation.meter.compactions.len();
    }

    pub fn check_request(&mut self) {
        self.review_compactions();
        let (seed, history) = (self.seed, &self.stage.engine.conversation.history);
        let nodes = || history.surface().iter().map(|&ix| &history[ix]);
        assert_paired(seed, nodes());
        assert!(
            history.surface().starts_with(&self.sent),
            "seed {seed}, promise 5: sent text was rewritten for nothing"
        );
        assert_eq!(
            self.stage.waits, self.manual_waits,
            "seed {seed}, promise 5: the agent waited for a summary"
        );
        for node in nodes().skip(self.sent.len()) {
            assert!(
                !node.text().contains("BROKEN"),
                "seed {seed}: broken notes were committed"
            );
            let leak = tags(node.text()).find(|(turn, _)| self.banned.contains(turn));
            assert_eq!(
                leak, None,
                "seed {seed}, promise 4: #{} holds an excluded turn",
                node.seq
            );
        }
        let requests = self
            .requests
            .iter()
            .filter(|(turn, _)| !self.absent.contains(turn) && !self.excluded.contains(turn));
        for words in requests.map(|(_, words)| words).chain(&self.rules) {
            let spoken = nodes().filter(|node| !node.is_result() && node.reply().is_none());
            assert!(
                spoken.into_iter().any(|node| node.text().contains(words)),
                "seed {seed}, promise 3: lost {words:?}"
            );
        }
        self.sent = history.surface().to_vec();
    }

    /// Pages through the originals as the model would.
    pub fn check_recall(&mut self) {
        let seed = self.seed;
        for (seq, turn, original) in std::mem::take(&mut self.originals) {
            let (mut text, mut args) = (
                String::new(),
                Some(serde_json::json!({ "id": format!("#{seq}") })),
            );
            while let Some(next) = args.take() {
                let reply = self
                    .stage
                    .send(Input::Tool {
                        name: "recall".into(),
                        args: next,
                    })
                    .reply;
                let Some(Reply::Content { text: page, .. }) = reply else {
                    break;
                };
                let (heading, page) = page.split_once('\n').unwrap();
                args = heading
                    .split_once("next page: recall ")
                    .map(|(_, json)| json.trim_end_matches(']').parse().unwrap());
                text += page;
            }
            match self.excluded.contains(&turn) {
                true => assert!(
                    text.is_empty(),
                    "seed {seed}, promise 4: recall returned excluded #{seq}"
                ),
                false => assert!(
                    text == original,
                    "seed {seed}, promise 2: #{seq} did not come back whole"
                ),
            }
        }
        let found = self.stage.send(Input::Tool {
            name: "search_history".into(),
            args: serde_json::json!({ "query": "TAG_", "limit": 50 }),
        });
        let Some(Reply::Content { text, .. }) = found.reply else {
            panic!("seed {seed}: the search failed")
        };
        assert_eq!(
            tags(&text).find(|(turn, _)| self.excluded.contains(turn)),
            None,
            "seed {seed}, promise 4: search"
        );
    }
}

impl Drop for World {
    /// A failed check shows the request that it failed on.
    fn drop(&mut self) {
        let history = &self.stage.engine.conversation.history;
        for node in history
            .surface()
            .iter()
            .map(|&ix| &history[ix])
            .filter(|_| std::thread::panicking())
        {
            let shown = if node.is_original() { 60 } else { 1500 };
            let receipt = node.stamp().and_then(|stamp| stamp.receipt.as_ref());
            eprintln!(
                "#{} {} {receipt:?} {}",
                node.seq,
                node.tokens(),
                tideline_core::text::opening(node.text(), shown)
            );
        }
    }
}
