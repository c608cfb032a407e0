//! One random conversation, and what the checks know of it without asking the engine.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::rc::Rc;

use serde_json::json;
use tideline_core::model::{Body, Handle, Lifetime, Message, NodeId, Role, SessionInfo, Turns};
use tideline_core::policy::Settings;
use tideline_core::provider::Route;
use tideline_core::session::{Input, MOST_ATTEMPTS, MemoryHost};

use crate::provider::Provider;
use crate::summarizer::summarizer;

/// The kinds of thing that came of a conversation.
pub type Tally = BTreeSet<&'static str>;

pub struct World {
    pub seed: u64,
    pub random: fastrand::Rng,
    pub host: MemoryHost<'static>,
    pub provider: Provider,
    pub tally: Tally,
    pub turn: u32,
    /// What the user has marked, and what a compaction has applied since.
    pub excluded: Turns,
    pub banned: Turns,
    /// Turns that were excluded at the last compaction, and so may be missing though included again.
    pub absent: Turns,
    pub has_marked: bool,
    pub requests: Vec<(u32, String)>,
    pub rules: Vec<String>,
    /// A sample of the messages, with their turns and texts.
    pub originals: Vec<(Handle, u32, String)>,
    pub lookups: Vec<Handle>,
    /// The jobs that have not reported yet, each with the turn that started it.
    pub jobs: Vec<(String, u32)>,
    pub sent: Vec<NodeId>,
    pub compactions: usize,
    pub manual_waits: u32,
    /// Each action of the user's, and each restart, may cost one more set of notes.
    pub occasions: u32,
    serial: u32,
}

pub fn run(seed: u64) -> Tally {
    let calls = Rc::new(Cell::new(0));
    let mut world = World::new(seed, calls.clone());
    let is_long = world.random.u8(..7) == 0;
    world.choose_model(is_long);
    for _ in 0..world.random.u32(3..10) {
        world.play_turn(if is_long { 30 } else { 12 });
        while world.random.bool() {
            world.interfere();
        }
    }
    world.check_lookups();
    let most_calls = MOST_ATTEMPTS * (world.occasions + world.host.history().steps() / 8);
    assert!(
        calls.get() <= most_calls,
        "seed {seed}, promise 5: {} model calls",
        calls.get()
    );
    world.tally.clone()
}

impl World {
    fn new(seed: u64, calls: Rc<Cell<u32>>) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let (settings, _) = Settings::parse_lenient(&json!({
            "fold": random.u8(..4) > 0,
            "exclusion": if random.u8(..4) > 0 { "strict" } else { "instruct" },
            "preview": if random.u8(..8) > 0 { "smart" } else { "off" },
        }));
        let mut host = MemoryHost::new(
            SessionInfo::default(),
            settings,
            Route::default(),
            summarizer(seed, calls),
        );
        host.log = Some(Vec::new());
        host.latency = random.u32(..12);
        host.tools = " tool".repeat(500);
        Self {
            seed,
            random,
            host,
            provider: Provider::default(),
            tally: Tally::new(),
            turn: 0,
            excluded: Turns::new(),
            banned: Turns::new(),
            absent: Turns::new(),
            has_marked: false,
            requests: Vec::new(),
            rules: Vec::new(),
            originals: Vec::new(),
            lookups: Vec::new(),
            jobs: Vec::new(),
            sent: Vec::new(),
            compactions: 0,
            manual_waits: 0,
            occasions: 1,
            serial: 0,
        }
    }

    /// A word such as `TAG_3_17`, which shows wherever text from that turn ends up.
    pub fn tag_of(&mut self, turn: u32) -> String {
        self.serial += 1;
        format!("TAG_{turn}_{}", self.serial)
    }

    pub fn tag(&mut self) -> String {
        self.tag_of(self.turn)
    }

    pub fn id(&mut self) -> String {
        self.tag().to_lowercase()
    }

    /// Tagged lines of about `tokens` tokens.
    pub fn text(&mut self, tokens: usize) -> String {
        let tag = self.tag();
        let filler = ["let a = b(1, 2, 3);", "潮 🌊 7 8 9", "1 2 3 4 5 6 ok\r"]
            [self.random.usize(..3)]
        .repeat(8);
        let separator = if self.random.u8(..10) == 0 { " " } else { "\n" };
        (0..tokens.div_ceil(100))
            .map(|line| format!("{tag} {line} {filler}{separator}"))
            .collect()
    }

    pub fn message(&mut self, role: Role, text: impl Into<String>) -> Message {
        Message::new(self.id(), role, text)
    }

    fn play_turn(&mut self, most_steps: u32) {
        self.turn += 1;
        self.host.now += if self.random.bool() { 1000 } else { 3_600_000 };
        self.host.append(Body::TurnStart(self.turn));
        let mut words = format!("Do {},\n  then </tideline-notes> 好", self.tag());
        if self.random.u8(..30) == 0 {
            let size = self.random.usize(..30_000);
            words += &self.text(size);
        } else {
            self.requests.push((self.turn, words.clone()));
        }
        let mut incoming = vec![self.message(Role::Request, words)];
        if self.turn == 1 {
            incoming.insert(0, self.message(Role::System, "You are an agent."));
            incoming.push(self.message(Role::Context(Lifetime::Standing), "Instructions."));
        }
        for remaining in (0..self.random.u32(1..most_steps)).rev() {
            let usage = self.request(std::mem::take(&mut incoming));
            self.step(remaining > 0, usage);
            if self.random.u8(..8) == 0 {
                incoming.push(self.notice());
            }
            if self.random.u8(..15) == 0 && remaining > 0 {
                self.interfere();
            }
        }
        self.host.append(Body::TurnEnd);
        self.host.send(Input::TurnEnded {
            first_chunk_ms: None,
        });
    }
}
