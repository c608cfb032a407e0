//! A compaction that the user asked for. It is the only work that the agent ever waits for.

use super::files::knows_files;
use super::summary::{Basis, Order};
use super::{CommandError, Confirmation, Effect, Output, Work};
use crate::model::{CallFault, Method, Notes, Position, Sources, Tokens, Trigger};
use crate::plan::{Circumstances, NextRequest, Plan, Planner};
use crate::render::checkpoint::notes;
use crate::render::frame;

#[derive(Clone, Debug)]
pub(super) enum Task {
    Compact {
        focus: String,
    },
    /// Without a model.
    CompactInstantly,
    /// Have the notes in view written again from the originals.
    Redo {
        focus: String,
    },
    Correct {
        notes: String,
    },
}

#[derive(Debug)]
pub(super) struct Manual {
    pub ticket: String,
    pub command_id: Option<String>,
    pub task: Task,
    pub has_asked: bool,
}

enum Progress {
    AwaitsNotes,
    NothingToGain,
    Planned {
        plan: Plan,
        method: Option<Method>,
        fault: Option<CallFault>,
    },
}

impl Work {
    pub(super) fn serve_manual(&mut self, next: &NextRequest, now: u64, out: &mut Output) {
        let Some(mut manual) = self.manual.take_if(|_| knows_files(next, out)) else {
            return;
        };
        let planner = Planner::new(next);
        let progress = match manual.task.clone() {
            Task::Compact { focus } => Ok(self.compact(&planner, &mut manual, focus, now, out)),
            Task::CompactInstantly => Ok(self.plan_checkpoint(&planner, None)),
            Task::Redo { focus } => self.redo(&planner, &mut manual, focus, now, out),
            Task::Correct { notes } => self.correct(&planner, &notes, out),
        };
        let outcome = match progress {
            Ok(Progress::AwaitsNotes) => {
                self.manual = Some(manual);
                // A prompt that the host has claimed but not logged would be lost if the user stopped us while we wait.
                if let Some(ask) = self
                    .summarizer
                    .call()
                    .filter(|_| next.incoming == Tokens::ZERO)
                {
                    out.effects.push(Effect::Await { id: ask.id.clone() });
                    out.again = true;
                }
                return;
            }
            Ok(Progress::NothingToGain) => Ok(Confirmation::NothingToCompact),
            Ok(Progress::Planned {
                plan,
                method,
                fault,
            }) => {
                let ready = self.summarizer.ready();
                let (edits, receipt) = plan.finish(
                    next,
                    Circumstances {
                        trigger: Trigger::Manual,
                        method,
                        ready,
                        fault,
                    },
                );
                out.write(edits, manual.command_id);
                Ok(Confirmation::Compacted(receipt))
            }
            Err(error) => Err(error),
        };
        out.outcomes.push((manual.ticket, outcome));
    }

    fn compact(
        &mut self,
        planner: &Planner,
        manual: &mut Manual,
        focus: String,
        now: u64,
        out: &mut Output,
    ) -> Progress {
        let (next, history) = (planner.next, planner.next.history());
        if self.must_ask(manual) {
            let bare = planner.fit_checkpoint(None, next.manual_retain(), Tokens::ZERO);
            let until = match bare.checkpoint_until {
                _ if !bare.helps() => return Progress::NothingToGain,
                None => {
                    return Progress::Planned {
                        plan: bare,
                        method: None,
                        fault: None,
                    };
                }
                Some(until) => until,
            };
            let end = history.covered(Position::FIRST..until).end;
            let is_under_way = self.summarizer.call().is_some() && !next.changes_route();
            let is_ready = self
                .summarizer
                .ready()
                .is_some_and(|ready| notes::cover(history, Some(&ready.notes), end));
            // Notes that were started in the background serve, unless the user wants a focus.
            if !focus.is_empty() {
                self.summarizer.discard_ready();
                self.start_summary(next, Order::manual(until, focus), now, out);
            } else if !is_under_way && !is_ready {
                self.start_summary(next, Order::manual(until, focus), now, out);
            }
            manual.has_asked = true;
        }
        if self.summarizer.call().is_some() {
            return Progress::AwaitsNotes;
        }
        self.plan_checkpoint(planner, self.summarizer.fault().cloned())
    }

    fn plan_checkpoint(&self, planner: &Planner, mut fault: Option<CallFault>) -> Progress {
        let plan_with =
            |notes| planner.fit_checkpoint(notes, planner.next.manual_retain(), Tokens::ZERO);
        let notes = self.summarizer.ready().map(|ready| &ready.notes);
        let mut plan = plan_with(notes);
        if !plan.helps() && notes.is_some() {
            plan = plan_with(None);
            fault = Some(CallFault::NoGain);
        }
        if plan.helps() {
            Progress::Planned {
                plan,
                method: None,
                fault,
            }
        } else {
            Progress::NothingToGain
        }
    }

    fn redo(
        &mut self,
        planner: &Planner,
        manual: &mut Manual,
        focus: String,
        now: u64,
        out: &mut Output,
    ) -> Result<Progress, CommandError> {
        let until = planner
            .next
            .history()
            .checkpoint_position()
            .ok_or(CommandError::NoCheckpoint)?
            .next();
        if self.must_ask(manual) {
            self.summarizer.discard_ready();
            self.start_summary(
                planner.next,
                Order {
                    basis: Basis::OriginalsAlone,
                    ..Order::manual(until, focus)
                },
                now,
                out,
            );
            manual.has_asked = true;
        }
        if let Some(ready) = self.summarizer.ready() {
            let plan = planner.checkpoint_with(&ready.notes, until);
            return Ok(Progress::Planned {
                plan,
                method: Some(Method::Summary),
                fault: None,
            });
        }
        match self.summarizer.fault() {
            Some(fault) => Err(CommandError::NotesNotRewritten(fault.clone())),
            None => Ok(Progress::AwaitsNotes),
        }
    }

    fn correct(
        &mut self,
        planner: &Planner,
        text: &str,
        out: &mut Output,
    ) -> Result<Progress, CommandError> {
        let (next, history) = (planner.next, planner.next.history());
        let position = history
            .checkpoint_position()
            .ok_or(CommandError::NoCheckpoint)?;
        let (size, most) = (Tokens::count(text), next.allowance().notes);
        if text.trim().is_empty() || size > most {
            return Err(CommandError::NotesSize { size, most });
        }
        let checkpoint = &history[position];
        let earlier = next.notes_in_view().unwrap_or_else(|| Notes {
            text: String::new(),
            through: history.original_of(checkpoint).message.id.clone(),
            sources: Sources::through(checkpoint.turn, &next.excluded),
            withheld: next.excluded.clone(),
            call: None,
            corrected: false,
        });
        if earlier.sources.intersects(&next.excluded) {
            return Err(CommandError::NotesExposed);
        }
        // Notes in the making would merge the uncorrected ones.
        out.cancel(self.summarizer.cancel());
        let notes = Notes {
            text: frame::defused(text.trim()).into_owned(),
            call: None,
            corrected: true,
            ..earlier
        };
        let plan = planner.checkpoint_with(&notes, position.next());
        Ok(Progress::Planned {
            plan,
            method: Some(Method::Correction),
            fault: None,
        })
    }

    /// Also true when marks have voided the notes that were asked for.
    fn must_ask(&self, manual: &Manual) -> bool {
        !manual.has_asked || self.summarizer.is_empty_handed()
    }

    pub(super) fn fail_manual(&mut self, error: CommandError, out: &mut Output) {
        let Some(manual) = self.manual.take() else {
            return;
        };
        if manual.has_asked {
            out.cancel(self.summarizer.cancel());
        }
        out.outcomes.push((manual.ticket, Err(error)));
    }
}
