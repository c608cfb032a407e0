//! Everything that the user can do or ask, whether by a command or in the web interface.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::manual::{Manual, Task};
use super::{Engine, Output, Reply};
use crate::checkpoint::pins;
use crate::log::{Receipt, Turns};
use crate::lookup::{self, Findings, Recall, Recalled, Search};
use crate::marks::{Book, Mark, describe_turns, parse_turns};
use crate::report::{self, Activity, Gauge, Report, TurnList, TurnSteps};
use crate::text::{self, grouped};

const MOST_FOCUS_CHARS: usize = 4000;
const ORIGINAL_PAGE_TOKENS: u64 = 10_000;

/// What the user does or asks.
#[derive(Clone, Debug, Deserialize, TS)]
#[serde(
    tag = "kind",
    rename_all = "camelCase",
    rename_all_fields = "camelCase"
)]
pub enum Operation {
    /// How full the window is. Cheap enough to ask at every step.
    Gauge,
    /// What fills it, and what it has cost.
    Report,
    /// The turns.
    Turns,
    /// A page of one turn's messages.
    Steps {
        /// Which turn.
        turn: u32,
        /// How many messages to skip.
        skip: usize,
    },
    /// Searches everything, excluded turns too.
    Search {
        /// The query.
        search: Search,
    },
    /// A page of an original, excluded or not.
    Original {
        /// Which.
        recall: Recall,
    },
    /// Marks turns.
    Mark {
        /// Such as `3`, `3-5` or `last`.
        turns: String,
        /// None clears their marks.
        mark: Option<Mark>,
    },
    /// Pins a rule.
    Pin {
        /// The user's words.
        text: String,
    },
    /// Removes a pin.
    Unpin {
        /// Its place in the list, from 1.
        number: usize,
    },
    /// Switches folding for this conversation.
    Fold {
        /// Whether to fold.
        on: bool,
    },
    /// Writes a checkpoint.
    Compact {
        /// What the notes should dwell on.
        focus: String,
        /// Whether to do without a model.
        instant: bool,
    },
    /// Has the checkpoint's notes written again from the originals.
    Redo {
        /// What they should dwell on.
        focus: String,
    },
    /// Replaces the checkpoint's notes.
    Correct {
        /// The new notes.
        notes: String,
    },
    /// Rewrites a draft.
    Enhance {
        /// The draft.
        draft: String,
    },
}

/// How an operation ended.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(tag = "kind", rename_all = "camelCase")]
#[ts(export)]
#[expect(
    missing_docs,
    reason = "each variant holds the one value that it is named for"
)]
pub enum Outcome {
    Error { text: String },
    Text { text: String },
    Compacted { text: String, receipt: Receipt },
    Gauge { gauge: Gauge },
    Report { report: Box<Report> },
    Turns { list: TurnList },
    Steps { steps: TurnSteps },
    Findings { findings: Findings },
    Original { page: Recalled },
}

impl Outcome {
    pub(super) fn error(text: impl Into<String>) -> Self {
        Self::Error { text: text.into() }
    }
}

impl Engine {
    pub(super) fn operate(
        &mut self,
        ticket: String,
        is_command: bool,
        operation: Result<Operation, String>,
        now: u64,
        out: &mut Output,
    ) -> Reply {
        let reply =
            operation.and_then(|operation| self.perform(ticket, is_command, operation, now, out));
        reply.unwrap_or_else(|text| Reply::Done {
            outcome: Outcome::Error { text },
        })
    }

    fn perform(
        &mut self,
        ticket: String,
        is_command: bool,
        operation: Operation,
        now: u64,
        out: &mut Output,
    ) -> Result<Reply, String> {
        let conversation = &self.conversation;
        let (scene, history, nothing) = (conversation.scene(), &conversation.history, Turns::new());
        let manual = |task| Manual {
            ticket: ticket.clone(),
            is_command,
            task,
            has_asked: false,
        };
        let outcome = match operation {
            Operation::Gauge => Outcome::Gauge {
                gauge: report::gauge(&scene, self.activity()),
            },
            Operation::Report => Outcome::Report {
                report: Box::new(report::report(conversation, self.activity())),
            },
            Operation::Turns => Outcome::Turns {
                list: report::turn_list(&scene),
            },
            Operation::Steps { turn, skip } => {
                parse_turns(&turn.to_string(), history).map_err(|error| error.to_string())?;
                Outcome::Steps {
                    steps: report::turn_steps(&scene, turn, skip),
                }
            }
            Operation::Search { search } => Outcome::Findings {
                findings: lookup::find(history, &nothing, &search)
                    .map_err(|error| error.to_string())?,
            },
            Operation::Original { recall } => {
                let page = lookup::recall(history, &nothing, &recall, Some(ORIGINAL_PAGE_TOKENS));
                Outcome::Original {
                    page: page.map_err(|error| error.to_string())?,
                }
            }
            Operation::Mark { turns, mark } => self.mark(&turns, mark, now, out)?,
            Operation::Pin { text } => self.pin(text.trim(), now, out)?,
            Operation::Unpin { number } => self.unpin(number, now, out)?,
            Operation::Fold { on } => {
                self.conversation.book.own.fold_off = !on;
                self.store(now, out);
                let text = match (on, self.conversation.scene().policy.fold) {
                    (false, _) => "Folding is off for this conversation.",
                    (true, true) => "Folding is on for this conversation.",
                    (true, false) => "Folding stays off, because the setting fold is false.",
                };
                Outcome::Text {
                    text: text.to_owned(),
                }
            }
            Operation::Compact { .. } if !scene.policy.engine => return Ok(Reply::Delegate),
            Operation::Compact { focus, instant } => {
                return self.enqueue(manual(Task::Compact { focus, instant }));
            }
            Operation::Redo { focus } => return self.enqueue(manual(Task::Redo { focus })),
            Operation::Correct { notes } => return self.enqueue(manual(Task::Correct { notes })),
            Operation::Enhance { draft } => {
                self.work.enhance(&scene, ticket, draft, out)?;
                return Ok(Reply::Pending {
                    needs_boundary: false,
                });
            }
        };
        Ok(Reply::Done { outcome })
    }

    fn activity(&self) -> Activity {
        let work = &self.work;
        let warnings = work
            .setup_warnings
            .iter()
            .chain(&work.record_warnings)
            .chain(&work.notice);
        Activity {
            is_compacting: work.manual.is_some(),
            is_summarizing: work.summarizer.call().is_some(),
            warnings: warnings.cloned().collect(),
        }
    }

    fn enqueue(&mut self, manual: Manual) -> Result<Reply, String> {
        match &manual.task {
            _ if !self.conversation.scene().policy.engine => {
                Err("Another engine is in charge, because the setting engine is false.".to_owned())
            }
            _ if self.work.manual.is_some() => Err("A compaction is already under way.".to_owned()),
            Task::Compact { focus, .. } | Task::Redo { focus }
                if text::longer_than(focus, MOST_FOCUS_CHARS) =>
            {
                Err(format!(
                    "A focus may have at most {} characters.",
                    grouped(MOST_FOCUS_CHARS)
                ))
            }
            _ => {
                self.work.manual = Some(manual);
                Ok(Reply::Pending {
                    needs_boundary: true,
                })
            }
        }
    }

    /// Changes the book and stores it, unless that would put the pins over their budget.
    fn amend(
        &mut self,
        now: u64,
        out: &mut Output,
        change: impl FnOnce(&mut Book, &crate::history::History),
    ) -> Result<(), String> {
        let (earlier, before) = (
            self.conversation.book.clone(),
            pins::size(&self.conversation.scene()),
        );
        change(&mut self.conversation.book, &self.conversation.history);
        let scene = self.conversation.scene();
        let (after, budget) = (pins::size(&scene), pins::budget(&scene));
        if after > before && after > budget {
            self.conversation.book = earlier;
            let [needed, used, budget] =
                [after - before, before, budget].map(|tokens| grouped(tokens as usize));
            return Err(format!(
                "Not pinned: it needs {needed} tokens, and pins already take {used} of their budget of {budget}."
            ));
        }
        self.store(now, out);
        Ok(())
    }

    fn mark(
        &mut self,
        turns: &str,
        mark: Option<Mark>,
        now: u64,
        out: &mut Output,
    ) -> Result<Outcome, String> {
        let history = &self.conversation.history;
        let turns = parse_turns(turns, history).map_err(|error| error.to_string())?;
        if let Some(open) = history.open_turn().filter(|open| turns.contains(open)) {
            return Err(format!(
                "Turn {open} is still running. Wait for it to end, or stop it."
            ));
        }
        self.amend(now, out, |book, history| {
            book.mark(history, &turns, mark, now)
        })?;
        let effect = match mark {
            Some(Mark::Invalid) if !self.conversation.scene().policy.apply_marks => {
                "excluded, but the setting applyMarks is off"
            }
            Some(Mark::Invalid) => {
                "excluded from the next fold or summary on. /compact applies it now, /include undoes it"
            }
            Some(Mark::Valid) => "included",
            Some(Mark::Pinned) => "pinned",
            None => "unmarked",
        };
        let subject = if turns.len() == 1 { "Turn" } else { "Turns" };
        Ok(Outcome::Text {
            text: format!("{subject} {}: {effect}.", describe_turns(&turns)),
        })
    }

    fn pin(&mut self, rule: &str, now: u64, out: &mut Output) -> Result<Outcome, String> {
        if rule.is_empty() {
            return Err("There is no text to pin.".to_owned());
        }
        let position = |engine: &Self| {
            engine
                .conversation
                .scene()
                .marks
                .rules
                .iter()
                .position(|pin| pin.text == rule)
        };
        if position(self).is_none() {
            self.amend(now, out, |book, _| book.pin(rule, now))?;
        }
        let number = position(self).map_or(0, |at| at + 1);
        Ok(Outcome::Text {
            text: format!(
                "Pinned as number {number}. The model sees it word for word from the next request on."
            ),
        })
    }

    fn unpin(&mut self, number: usize, now: u64, out: &mut Output) -> Result<Outcome, String> {
        let scene = self.conversation.scene();
        let listed = report::pins(&scene);
        let Some(pin) = number.checked_sub(1).and_then(|at| listed.get(at)) else {
            return Err(format!(
                "There is no pin {number}: this conversation has {}. /pin lists them.",
                listed.len()
            ));
        };
        let rule = scene.marks.rules.get(number - 1).cloned();
        self.amend(now, out, |book, history| match rule {
            Some(rule) => book.unpin(&rule, now),
            None => book.mark(history, &pin.turn.into_iter().collect(), None, now),
        })?;
        Ok(Outcome::Text {
            text: format!("Unpinned: {}", text::opening(&pin.text, 80)),
        })
    }
}
