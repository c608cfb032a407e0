//! What the user can change, whether by a slash command or in the web interface.

use tideline_text::cut;

use super::manual::{Manual, Task};
use super::{CommandError, Confirmation, Engine, Output, Work};
use crate::marks::{Mark, Marks, PinEntry, Records, parse_turns};
use crate::model::{History, Turn, Turns};
use crate::policy::budgets;

const MOST_FOCUS_CHARS: usize = 4000;

#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    /// Marks turns such as `3`, `3-5` or `last`, or clears their marks.
    Mark {
        turns: String,
        mark: Option<Mark>,
    },
    Pin {
        text: String,
    },
    /// By its place in [`pins`], from 1.
    Unpin {
        number: usize,
    },
    /// Switches folding for this conversation.
    Fold {
        on: bool,
    },
    /// Writes a checkpoint whose notes dwell on `focus`. An `instant` one does without a model.
    Compact {
        focus: String,
        instant: bool,
    },
    /// Has the checkpoint's notes written again from the originals.
    Redo {
        focus: String,
    },
    /// Replaces the checkpoint's notes.
    Correct {
        notes: String,
    },
    Enhance {
        draft: String,
    },
}

#[derive(Clone, Copy, Debug)]
pub enum Pin<'a> {
    Rule(&'a PinEntry),
    Turn(&'a Turn),
}

impl Pin<'_> {
    /// The rule, or how the turn opens.
    pub fn text(self, history: &History) -> String {
        match self {
            Self::Rule(rule) => rule.text.clone(),
            Self::Turn(turn) => cut::opening(history.opening_of(turn), 120),
        }
    }
}

/// The pins in the order that the user counts them: rules, then turns.
pub fn pins<'a>(history: &'a History, marks: &'a Marks) -> Vec<Pin<'a>> {
    let turns = marks
        .with(Mark::Pinned)
        .into_iter()
        .filter_map(|number| history.turn(number));
    marks
        .rules
        .iter()
        .map(Pin::Rule)
        .chain(turns.map(Pin::Turn))
        .collect()
}

impl Engine {
    pub(super) fn command(
        &mut self,
        ticket: String,
        command: Command,
        command_id: Option<String>,
        now: u64,
        out: &mut Output,
    ) {
        let manual = |task| Manual {
            ticket: ticket.clone(),
            command_id,
            task,
            has_asked: false,
        };
        let pending = |started: Result<(), CommandError>| started.err().map(Err);
        let outcome = match command {
            Command::Mark { turns, mark } => Some(self.mark(&turns, mark, now, out)),
            Command::Pin { text } => Some(self.pin(text.trim(), now, out)),
            Command::Unpin { number } => Some(self.unpin(number, now, out)),
            Command::Fold { on } => Some(Ok(self.switch_folding(on, now, out))),
            Command::Compact { instant: true, .. } => {
                pending(self.enqueue(manual(Task::CompactInstantly)))
            }
            Command::Compact { focus, .. } => {
                pending(self.enqueue(manual(Task::Compact { focus })))
            }
            Command::Redo { focus } => pending(self.enqueue(manual(Task::Redo { focus }))),
            Command::Correct { notes } => pending(self.enqueue(manual(Task::Correct { notes }))),
            Command::Enhance { draft } => {
                pending(
                    self.work
                        .enhance(&self.conversation.next_request(), &ticket, draft, out),
                )
            }
        };
        out.outcomes
            .extend(outcome.map(|outcome| (ticket, outcome)));
    }

    fn enqueue(&mut self, manual: Manual) -> Result<(), CommandError> {
        if !self.conversation.policy().engine {
            return Err(CommandError::OtherEngine);
        }
        if self.work.manual.is_some() {
            return Err(CommandError::AlreadyCompacting);
        }
        if let Task::Compact { focus } | Task::Redo { focus } = &manual.task
            && cut::longer_than(focus, MOST_FOCUS_CHARS)
        {
            return Err(CommandError::FocusTooLong {
                most: MOST_FOCUS_CHARS,
            });
        }
        self.work.manual = Some(manual);
        Ok(())
    }

    /// Changes the records and stores them, unless that would put the pins over their budget.
    fn amend(
        &mut self,
        now: u64,
        out: &mut Output,
        change: impl FnOnce(&mut Records, &History),
    ) -> Result<(), CommandError> {
        let (earlier, used) = (
            self.conversation.records.clone(),
            self.conversation.next_request().pins_size(),
        );
        change(
            &mut self.conversation.records,
            &self.conversation.log.history,
        );
        let next = self.conversation.next_request();
        let (after, budget) = (next.pins_size(), next.limits.budget(budgets::PINS));
        if after > used && after > budget {
            self.conversation.records = earlier;
            return Err(CommandError::PinsOverBudget {
                needed: after - used,
                used,
                budget,
            });
        }
        self.store(now, out);
        Ok(())
    }

    fn marks(&self) -> Marks {
        self.conversation
            .records
            .marks(&self.conversation.log.history)
    }

    fn mark(
        &mut self,
        turns: &str,
        mark: Option<Mark>,
        now: u64,
        out: &mut Output,
    ) -> Result<Confirmation, CommandError> {
        let history = &self.conversation.log.history;
        let turns = parse_turns(turns, history)?;
        if let Some(open) = history.open_turn().filter(|open| turns.contains(open)) {
            return Err(CommandError::TurnRunning(open));
        }
        self.amend(now, out, |records, history| {
            records.mark(history, &turns, mark, now)
        })?;
        Ok(Confirmation::Marked {
            turns,
            mark,
            is_applied: self.conversation.policy().apply_marks,
        })
    }

    fn pin(
        &mut self,
        text: &str,
        now: u64,
        out: &mut Output,
    ) -> Result<Confirmation, CommandError> {
        if text.is_empty() {
            return Err(CommandError::NothingToPin);
        }
        let rules = self.marks().rules;
        if let Some(index) = rules.iter().position(|rule| rule.text == text) {
            return Ok(Confirmation::Pinned { number: index + 1 });
        }
        self.amend(now, out, |records, _| records.pin(text, now))?;
        Ok(Confirmation::Pinned {
            number: rules.len() + 1,
        })
    }

    fn unpin(
        &mut self,
        number: usize,
        now: u64,
        out: &mut Output,
    ) -> Result<Confirmation, CommandError> {
        let (marks, history) = (self.marks(), &self.conversation.log.history);
        let listed = pins(history, &marks);
        let Some(&pin) = number.checked_sub(1).and_then(|index| listed.get(index)) else {
            return Err(CommandError::NoSuchPin {
                asked: number,
                count: listed.len(),
            });
        };
        let opening = cut::opening(&pin.text(history), 80);
        match pin {
            Pin::Rule(rule) => self.conversation.records.unpin(rule, now),
            Pin::Turn(turn) => {
                self.conversation
                    .records
                    .mark(history, &Turns::from([turn.number]), None, now)
            }
        }
        self.store(now, out);
        Ok(Confirmation::Unpinned { opening })
    }

    fn switch_folding(&mut self, on: bool, now: u64, out: &mut Output) -> Confirmation {
        self.conversation.records.own.fold_off = !on;
        self.store(now, out);
        if !on {
            Confirmation::FoldingOff
        } else if self.conversation.policy().fold {
            Confirmation::FoldingOn
        } else {
            Confirmation::FoldingOffBySetting
        }
    }
}

impl Work {
    pub(super) fn abandon(&mut self, ticket: String, out: &mut Output) {
        if self
            .manual
            .as_ref()
            .is_some_and(|manual| manual.ticket == ticket)
        {
            self.fail_manual(CommandError::CompactionCancelled, out);
        } else if let Some(index) = self
            .enhancements
            .iter()
            .position(|job| job.ticket == ticket)
        {
            out.cancel(Some(self.enhancements.remove(index).call_id));
            out.outcomes
                .push((ticket, Err(CommandError::EnhancementCancelled)));
        }
    }
}
