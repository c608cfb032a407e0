//! A compaction that the user asked for. It is the only work that the agent ever waits for.

use super::{Effect, Outcome, Output, Work};
use crate::checkpoint::notes;
use crate::history::Unit;
use crate::log::{Cause, Method, Notes};
use crate::marks::notes_expose;
use crate::plan::{Occasion, Plan, fit};
use crate::report::describe_receipt;
use crate::scene::Scene;
use crate::summary::Wish;
use crate::text::grouped;
use crate::{frame, tokens};

const NOTHING_TO_GAIN: &str =
    "Nothing to compact yet: a checkpoint would be no smaller than what it replaces.";
const NO_CHECKPOINT: &str = "This conversation has no checkpoint yet. Run /compact first.";

#[derive(Debug)]
pub(super) enum Task {
    Compact {
        focus: String,
        instant: bool,
    },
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
    pub is_command: bool,
    pub task: Task,
    pub has_asked: bool,
}

impl Work {
    pub(super) fn serve_manual(
        &mut self,
        scene: &Scene,
        may_wait: bool,
        now: u64,
        out: &mut Output,
    ) {
        let Some(mut manual) = self.manual.take() else {
            return;
        };
        match self.advance(scene, &mut manual, now, out) {
            Some(outcome) => out.push(Effect::Settle {
                ticket: manual.ticket,
                outcome,
            }),
            None => {
                self.manual = Some(manual);
                if let Some(ask) = self.summarizer.call().filter(|_| may_wait) {
                    out.push(Effect::Await { id: ask.id.clone() });
                    out.again = true;
                }
            }
        }
    }

    /// `None` while notes are being written.
    fn advance(
        &mut self,
        scene: &Scene,
        manual: &mut Manual,
        now: u64,
        out: &mut Output,
    ) -> Option<Outcome> {
        let units = scene.history.units();
        let (plan, method) = match &manual.task {
            Task::Compact { focus, instant } => {
                let plan = |notes: Option<&Notes>| {
                    fit::checkpoint(scene, &units, notes, scene.manual_retain(), 0)
                };
                if !instant && self.must_ask(manual.has_asked) {
                    let bare = plan(None);
                    let Some(until) = bare.checkpoint_until.filter(|_| bare.helps(scene)) else {
                        return Some(self.finish(scene, bare, None, manual, out));
                    };
                    // Notes that were started in the background serve, unless the user wants a focus.
                    let is_under_way = self.summarizer.call().is_some() && !scene.cache_is_cold();
                    let end = scene.history.at(until - 1).covers.end;
                    let is_ready = self
                        .summarizer
                        .ready
                        .as_ref()
                        .is_some_and(|r| notes::cover(scene.history, Some(&r.notes), end));
                    if !focus.is_empty() || !(is_under_way || is_ready) {
                        self.start_summary(
                            scene,
                            Wish {
                                focus: focus.clone(),
                                until,
                                afresh: false,
                            },
                            now,
                            out,
                        );
                    }
                    manual.has_asked = true;
                }
                if !instant && self.summarizer.call().is_some() {
                    return None;
                }
                let with_notes = plan(self.summarizer.ready.as_ref().map(|ready| &ready.notes));
                if with_notes.helps(scene) || self.summarizer.ready.is_none() {
                    (with_notes, None)
                } else {
                    self.summarizer.failure =
                        Some("the notes were larger than what they would replace".to_owned());
                    (plan(None), None)
                }
            }
            Task::Redo { focus } => {
                let Some(until) = scene.history.checkpoint_position().map(|at| at + 1) else {
                    return Some(Outcome::error(NO_CHECKPOINT));
                };
                if self.must_ask(manual.has_asked) {
                    self.start_summary(
                        scene,
                        Wish {
                            focus: focus.clone(),
                            until,
                            afresh: true,
                        },
                        now,
                        out,
                    );
                    manual.has_asked = true;
                }
                if self.summarizer.call().is_some() {
                    return None;
                }
                let Some(ready) = &self.summarizer.ready else {
                    let reason = self.summarizer.failure.as_deref().unwrap_or_default();
                    return Some(Outcome::error(format!(
                        "The notes stay as they were: {reason}."
                    )));
                };
                (
                    fit::renoted(scene, &units, until, ready.notes.clone()),
                    Some(Method::Summary),
                )
            }
            Task::Correct { notes } => match corrected(scene, &units, notes) {
                Ok(plan) => {
                    // Notes in the making would merge the uncorrected ones.
                    out.cancel(self.summarizer.cancel());
                    self.summarizer.ready = None;
                    (plan, Some(Method::Correction))
                }
                Err(reason) => return Some(Outcome::error(reason)),
            },
        };
        Some(self.finish(scene, plan, method, manual, out))
    }

    /// Also true when marks have voided the notes that were asked for.
    fn must_ask(&self, has_asked: bool) -> bool {
        let summarizer = &self.summarizer;
        !has_asked
            || summarizer.call().is_none()
                && summarizer.ready.is_none()
                && summarizer.failure.is_none()
    }

    fn finish(
        &mut self,
        scene: &Scene,
        plan: Plan,
        method: Option<Method>,
        manual: &Manual,
        out: &mut Output,
    ) -> Outcome {
        if method.is_none() && !plan.helps(scene) {
            return Outcome::Text {
                text: NOTHING_TO_GAIN.to_owned(),
            };
        }
        let call = self
            .summarizer
            .ready
            .take_if(|ready| plan.holds(&ready.notes))
            .map(|ready| ready.call);
        let failure = self.summarizer.failure.clone().filter(|_| manual.has_asked);
        let (edits, receipt) = plan.signed(
            scene,
            Occasion {
                cause: Cause::Manual,
                method,
                call,
                failure,
            },
        );
        out.write(edits, manual.is_command.then(|| manual.ticket.clone()));
        Outcome::Compacted {
            text: describe_receipt(&receipt),
            receipt,
        }
    }

    pub(super) fn fail_manual(&mut self, reason: &str, out: &mut Output) {
        if let Some(Manual {
            ticket, has_asked, ..
        }) = self.manual.take()
        {
            out.cancel(has_asked.then(|| self.summarizer.cancel()).flatten());
            out.push(Effect::Settle {
                ticket,
                outcome: Outcome::error(format!("Nothing was changed: {reason}.")),
            });
        }
    }
}

fn corrected(scene: &Scene, units: &[Unit], text: &str) -> Result<Plan, String> {
    let history = scene.history;
    let position = history.checkpoint_position().ok_or(NO_CHECKPOINT)?;
    let (size, most) = (
        tokens::count(text) as usize,
        notes::allowance(scene) as usize,
    );
    if text.trim().is_empty() || size > most {
        return Err(format!(
            "Notes must have 1 to {} tokens, and these have {}.",
            grouped(most),
            grouped(size)
        ));
    }
    let checkpoint = history.at(position);
    let earlier = notes::of(history, checkpoint);
    if earlier
        .as_ref()
        .is_some_and(|notes| notes_expose(notes, &scene.excluded))
    {
        return Err(
            "These notes have seen a turn that is now excluded. Have them written again first."
                .to_owned(),
        );
    }
    let (through, last_turn, withheld) = earlier.map_or_else(
        || {
            (
                history[checkpoint.covers.start].message.id.clone(),
                checkpoint.turn,
                scene.excluded.clone(),
            )
        },
        |notes| (notes.through, notes.last_turn, notes.withheld),
    );
    let text = frame::defused(text.trim()).into_owned();
    let notes = Notes {
        text,
        through,
        last_turn,
        withheld,
        call: None,
        corrected: true,
    };
    Ok(fit::renoted(scene, units, position + 1, notes))
}
