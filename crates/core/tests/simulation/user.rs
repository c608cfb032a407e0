//! What the user does, and what happens to the host.

use tideline_core::marks::Mark;
use tideline_core::model::NodeId;
use tideline_core::session::{Command, Input, MemoryHost, Moment};

use crate::world::World;

impl World {
    /// False if it was refused.
    fn command(&mut self, command: Command) -> bool {
        self.host.outcomes.clear();
        self.host.send(Input::Command {
            ticket: "ticket".into(),
            command,
            command_id: None,
        });
        self.host.outcomes.iter().all(Result::is_ok)
    }

    fn mark(&mut self, turn: u32, mark: Mark) -> bool {
        self.command(Command::Mark {
            turns: turn.to_string(),
            mark: Some(mark),
        })
    }

    pub fn interfere(&mut self) {
        self.occasions += 1;
        let turn = self.random.u32(1..=self.turn);
        let is_idle = self.host.history().open_turn().is_none();
        match self.random.u8(..12) {
            0..=2 if self.mark(turn, Mark::Invalid) => {
                self.excluded.insert(turn);
                self.has_marked = true;
            }
            3 => {
                let mark = if self.random.bool() {
                    Mark::Valid
                } else {
                    Mark::Pinned
                };
                if self.mark(turn, mark) {
                    self.excluded.remove(&turn);
                    self.banned.remove(&turn);
                }
            }
            4 => {
                let text = format!("Never  touch <thing {}>.", self.occasions);
                if self.command(Command::Pin { text: text.clone() }) {
                    self.rules.push(text);
                }
            }
            5 | 6 if is_idle => self.compact(),
            7 => {
                self.command(Command::Compact {
                    focus: String::new(),
                    instant: false,
                });
                self.host.send(Input::Abandon {
                    ticket: "ticket".into(),
                });
                self.tally.insert("cancel");
            }
            8 => {
                self.choose_model(false);
                self.tally.insert("switch");
            }
            9 | 10 => self.restart(),
            _ => {}
        }
    }

    fn compact(&mut self) {
        let focus = if self.random.bool() { "the tests" } else { "" };
        let command = Command::Compact {
            focus: focus.into(),
            instant: self.random.u8(..3) == 0,
        };
        self.command(command);
        let (before, crashes) = (self.host.history().end(), self.random.bool());
        self.host.edits_until_crash = Some(1).filter(|_| crashes);
        self.host.boundary(&Moment::Idle);
        self.manual_waits = self.host.waits;
        let has_receipt = self.host.engine.conversation.log.compactions.len() > self.compactions;
        if self.host.history().end() > before && !has_receipt {
            self.tally.insert("torn write");
            self.sent.clear();
            self.absent.extend(&self.excluded);
        }
        self.review_compactions();
        if crashes {
            self.restart();
        }
    }

    fn restart(&mut self) {
        let state = |host: &MemoryHost| {
            let next = host.engine.conversation.next_request();
            let surface: Vec<NodeId> = next.history().surface().map(|node| node.id).collect();
            (surface, next.size(), next.limits, next.excluded, next.marks)
        };
        let before = state(&self.host);
        self.host.restart();
        assert!(
            state(&self.host) == before,
            "seed {}, promise 6: a restart changed the state",
            self.seed
        );
        self.tally.insert("restart");
    }
}
