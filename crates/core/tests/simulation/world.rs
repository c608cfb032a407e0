//! A user, an agent and a provider, all random.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::rc::Rc;

use serde_json::json;
use tideline_core::cost::Route;
use tideline_core::engine::{Effect, Input, Moment, Outcome, Reply};
use tideline_core::failure::Failure;
use tideline_core::log::{Body, Call, Lifetime, Message, Model, Role, SessionInfo, Turns};
use tideline_core::replay::Stage;
use tideline_core::summary::MOST_ATTEMPTS;

use crate::summarizer::summarizer;

/// The kinds of thing that happened in a conversation.
pub type Tally = BTreeSet<&'static str>;

pub struct World {
    pub seed: u64,
    pub stage: Stage<'static>,
    pub tally: Tally,
    /// What the user has marked, and what a compaction has applied since.
    pub excluded: Turns,
    pub banned: Turns,
    /// Turns that were excluded at the last compaction, and so may be missing though included again.
    pub absent: Turns,
    pub has_marked: bool,
    pub requests: Vec<(u32, String)>,
    pub rules: Vec<String>,
    /// A sample of the messages: handle, turn and text.
    pub originals: Vec<(u64, u32, String)>,
    pub sent: Vec<usize>,
    pub compactions: usize,
    pub manual_waits: u32,
    random: fastrand::Rng,
    real_window: u64,
    turn: u32,
    serial: u32,
    /// Each action of the user's, and each restart, may cost one more set of notes.
    occasions: u32,
}

pub fn run(seed: u64) -> Tally {
    let mut random = fastrand::Rng::with_seed(seed);
    let calls = Rc::new(Cell::new(0));
    let settings = json!({
        "fold": random.u8(..4) > 0,
        "exclusion": if random.u8(..4) > 0 { "strict" } else { "instruct" },
        "preview": if random.u8(..8) > 0 { "smart" } else { "off" },
    });
    let mut stage = Stage::new(
        SessionInfo::default(),
        settings,
        Route::default(),
        summarizer(seed, calls.clone()),
    );
    (stage.log, stage.latency, stage.tools) =
        (Some(Vec::new()), random.u32(..12), " tool".repeat(500));
    let mut world = World {
        seed,
        stage,
        tally: Tally::new(),
        excluded: Turns::new(),
        banned: Turns::new(),
        absent: Turns::new(),
        has_marked: false,
        requests: Vec::new(),
        rules: Vec::new(),
        originals: Vec::new(),
        sent: Vec::new(),
        compactions: 0,
        manual_waits: 0,
        random,
        real_window: 0,
        turn: 0,
        serial: 0,
        occasions: 1,
    };
    world.choose_model();
    for _ in 0..world.random.u32(3..10) {
        world.play_turn();
        while world.random.bool() {
            world.interfere();
        }
    }
    world.check_recall();
    let most_calls =
        MOST_ATTEMPTS * (world.occasions + world.stage.engine.conversation.history.steps() / 8);
    assert!(
        calls.get() <= most_calls,
        "seed {seed}, promise 5: {} model calls",
        calls.get()
    );
    world.tally.clone()
}

impl World {
    fn tag(&mut self) -> String {
        self.serial += 1;
        format!("TAG_{}_{}", self.turn, self.serial)
    }

    /// Tagged lines of about `tokens` tokens.
    fn text(&mut self, tokens: usize) -> String {
        let tag = self.tag();
        let filler = ["let a = b(1, 2, 3);", "潮 🌊 7 8 9", "1 2 3 4 5 6 ok\r"]
            [self.random.usize(..3)]
        .repeat(8);
        let separator = if self.random.u8(..10) == 0 { " " } else { "\n" };
        (0..tokens.div_ceil(100))
            .map(|line| format!("{tag} {line} {filler}{separator}"))
            .collect()
    }

    fn size(&mut self, usual: usize) -> usize {
        if self.random.u8(..60) == 0 {
            self.random.usize(..40_000)
        } else {
            self.random.usize(..usual)
        }
    }

    fn message(&mut self, role: Role, text: String) -> Message {
        Message::new(self.tag().to_lowercase(), role, text)
    }

    fn choose_model(&mut self) {
        let window = [20_000, 20_000, 32_768, 50_000][self.random.usize(..4)];
        let declared = if self.random.u8(..5) == 0 {
            1_000_000
        } else {
            window
        };
        let model = Model {
            provider: "test".into(),
            model: format!("deepseek-flash-{window}-{declared}"),
        };
        self.stage.route = Route {
            model,
            window: Some(declared),
            max_tokens: Some(declared / 8),
            ..Route::default()
        };
        self.real_window = window;
        self.stage.send(Input::Identify);
    }

    fn play_turn(&mut self) {
        self.turn += 1;
        self.stage.append(Body::TurnStart(self.turn));
        let mut words = format!("Do {},\n  then </tideline-notes> 好", self.tag());
        if self.random.u8(..30) == 0 {
            let size = self.random.usize(..30_000);
            words += &self.text(size);
        } else {
            self.requests.push((self.turn, words.clone()));
        }
        let mut incoming = vec![self.message(Role::Request, words)];
        if self.turn == 1 {
            incoming.insert(0, self.message(Role::System, "You are an agent.".into()));
            incoming.push(self.message(Role::Context(Lifetime::Standing), "Instructions.".into()));
        }
        for remaining in (0..self.random.u32(1..12)).rev() {
            self.request(std::mem::take(&mut incoming));
            self.step(remaining > 0);
            if self.random.u8(..12) == 0 {
                let notice = self.text(100);
                incoming.push(self.message(Role::Context(Lifetime::Notice), notice));
            }
            if self.random.u8(..15) == 0 && remaining > 0 {
                self.interfere();
            }
        }
        self.stage.append(Body::TurnEnd);
    }

    /// Sends a request until the provider takes it.
    fn request(&mut self, incoming: Vec<Message>) {
        self.stage.prepare(incoming);
        loop {
            let conversation = &self.stage.engine.conversation;
            let (size, window) = (
                conversation.meter.size(&conversation.history),
                self.real_window,
            );
            let requested = size + conversation.meter.header.max_tokens.unwrap();
            let mut effects = self.stage.unhandled.drain(..);
            let unsent = effects.find_map(|effect| {
                if let Effect::Refuse { failure } = effect {
                    Some(failure)
                } else {
                    None
                }
            });
            drop(effects);
            let message = format!(
                "This model's maximum context length is {window} tokens. However, you requested {requested} tokens ({size} in the messages)."
            );
            let overflow = (requested > window).then_some(Failure {
                code: None,
                status: Some(400),
                message,
            });
            let Some(failure) = unsent.or(overflow) else {
                return self.check_request();
            };
            self.tally.insert("overflow");
            self.stage.append(Body::Attempt {
                failure: Some(failure.clone()),
                usage: None,
            });
            let output = self.stage.boundary(&Moment::Refused { failure });
            let retries = self
                .stage
                .unhandled
                .iter()
                .any(|effect| matches!(effect, Effect::Retry));
            assert!(
                retries,
                "seed {}, promise 1: stuck at {size} of {window} tokens",
                self.seed
            );
            self.stage.announce(&output);
        }
    }

    fn step(&mut self, with_calls: bool) {
        let mut results = Vec::new();
        let mut calls = Vec::new();
        for _ in 0..if with_calls {
            self.random.usize(1..4)
        } else {
            0
        } {
            let (id, file, size) = (
                self.tag().to_lowercase(),
                format!("src/file{}.rs", self.random.u8(..4)),
                self.size(1500),
            );
            let (name, args, result) = match self.random.u8(..7) {
                0 => (
                    "write",
                    json!({ "file_path": file, "content": self.text(size) }),
                    "Written.".into(),
                ),
                1 => (
                    "edit",
                    json!({ "file_path": file, "old_string": " 1 ", "new_string": self.tag() }),
                    "Edited.".into(),
                ),
                2 => (
                    "bash",
                    json!({ "command": format!("make {}", self.tag()) }),
                    self.text(size * 4) + "[exit code: 1]",
                ),
                3 => (
                    "todo_write",
                    json!({ "todos": [{ "content": self.tag(), "status": "pending" }] }),
                    "Saved.".into(),
                ),
                4 => {
                    let args = json!({ "id": format!("turn {}", self.random.u32(1..=self.turn)), "lines": "1-12" });
                    let reply = self
                        .stage
                        .send(Input::Tool {
                            name: "recall".into(),
                            args: args.clone(),
                        })
                        .reply;
                    (
                        "recall",
                        args,
                        if let Some(Reply::Content { text, .. }) = reply {
                            text
                        } else {
                            "Withheld.".into()
                        },
                    )
                }
                _ => ("read", json!({ "file_path": file }), self.text(size)),
            };
            results.push((
                name,
                self.message(
                    Role::Result {
                        call_id: id.clone(),
                        failed: false,
                    },
                    result,
                ),
            ));
            calls.push(Call::new(id, name, args));
        }
        let thought = self.size(300);
        let (id, reasoning, said) = (
            self.tag().to_lowercase(),
            self.text(thought),
            format!("I did {}.", self.tag()),
        );
        for (name, message) in [("", Message::reply(id, &reasoning, &said, calls, None))]
            .into_iter()
            .chain(results)
        {
            let text = message.text.clone();
            self.tally
                .extend((name == "bash" && text.len() > 9000).then_some("preview"));
            self.stage.say(message);
            let history = &self.stage.engine.conversation.history;
            if name != "recall" && (text.len() > 9000 || self.random.u8(..5) == 0) {
                self.originals
                    .push((history[history.len() - 1].seq, self.turn, text));
            }
        }
    }

    fn command(&mut self, name: &str, text: &str) -> bool {
        let reply = self
            .stage
            .send(Input::Command {
                ticket: "ticket".into(),
                name: name.into(),
                text: text.into(),
            })
            .reply;
        !matches!(
            reply,
            Some(Reply::Done {
                outcome: Outcome::Error { .. }
            })
        )
    }

    /// Something that the user does, or that happens to the host.
    fn interfere(&mut self) {
        self.occasions += 1;
        let turn = self.random.u32(1..=self.turn);
        let is_idle = self.stage.engine.conversation.history.open_turn().is_none();
        match self.random.u8(..12) {
            0..=2 if self.command("exclude", &turn.to_string()) => {
                self.excluded.insert(turn);
                self.has_marked = true;
            }
            3 => {
                let (name, text) = if self.random.bool() {
                    ("include", turn.to_string())
                } else {
                    ("pin", format!("--turn {turn}"))
                };
                if self.command(name, &text) {
                    self.excluded.remove(&turn);
                    self.banned.remove(&turn);
                }
            }
            4 => {
                let rule = format!("Never  touch <thing {}>.", self.occasions);
                if self.command("pin", &rule) {
                    self.rules.push(rule);
                }
            }
            5 | 6 if is_idle => {
                let text = ["", "the tests", "--instant"][self.random.usize(..3)];
                self.command("compact", text);
                self.stage.boundary(&Moment::Idle);
                self.manual_waits = self.stage.waits;
                self.review_compactions();
            }
            7 => {
                self.command("compact", "");
                self.stage.send(Input::Abandon {
                    ticket: "ticket".into(),
                });
                self.tally.insert("cancel");
            }
            8 => {
                self.choose_model();
                self.tally.insert("switch");
            }
            9 | 10 => {
                let view = |stage: &Stage| {
                    let scene = stage.engine.conversation.scene();
                    (
                        scene.history.surface().to_vec(),
                        scene.size(),
                        scene.limits.trigger,
                        scene.excluded,
                        scene.marks.rules,
                    )
                };
                let before = view(&self.stage);
                self.stage.restart();
                assert!(
                    view(&self.stage) == before,
                    "seed {}, promise 6: a restart changed the state",
                    self.seed
                );
                self.tally.insert("restart");
            }
            _ => {}
        }
    }
}
