//! The order of work between two steps: previews, then what the user asked for, then what the window asks for.

use super::recovery::{self, Remedy};
use super::summary::{MOST_ATTEMPTS, Order};
use super::{Answer, CommandError, Effect, Moment, Output, Warning, Work};
use crate::lookup::OutputStore;
use crate::model::{CallFault, Model, Tokens};
use crate::plan::{NextRequest, Uncut, arrivals};
use crate::policy::ladder::Occasion;
use crate::render::Stamped;
use crate::render::checkpoint::pins;

/// More than any boundary needs. It ends the loop if the host's writes have no effect.
const MOST_ROUNDS: u32 = 10 + 2 * MOST_ATTEMPTS;

impl Work {
    pub(super) fn boundary(
        &mut self,
        mut next: NextRequest,
        moment: &Moment,
        round: u32,
        outputs: &dyn OutputStore,
        now: u64,
        out: &mut Output,
    ) {
        if round >= MOST_ROUNDS {
            return self.fail_manual(CommandError::NotWritten, out);
        }
        out.cancel(self.summarizer.drop_outdated(next.view()));
        match moment {
            Moment::Idle => {
                if self.knows_summarizer(&next, out) {
                    self.serve_manual(&next, now, out);
                }
            }
            Moment::Step {
                incoming,
                uncut,
                first_chunk_ms,
            } => {
                next.incoming = incoming.iter().map(|text| Tokens::of_message(text)).sum();
                self.overlap.step_ended(*first_chunk_ms);
                self.before_step(&next, uncut, outputs, now, out);
            }
            Moment::Refused { failure } => {
                let remedy = if round == 0 {
                    self.recovery.begin(&next, failure)
                } else {
                    Remedy::Shrink
                };
                self.after_refusal(next, remedy, outputs, now, out);
            }
        }
    }

    fn before_step(
        &mut self,
        next: &NextRequest,
        uncut: &[Uncut],
        outputs: &dyn OutputStore,
        now: u64,
        out: &mut Output,
    ) {
        if !self.admit_results(next, uncut, outputs, now, out) || !self.knows_summarizer(next, out)
        {
            return;
        }
        self.serve_manual(next, now, out);
        if out.again {
            return;
        }
        self.make_way_for_step(next, out);
        if next.policy.is_automatic() {
            self.climb_ladder(next, Occasion::BeforeStep, now, out);
        }
        if out.again {
            return;
        }
        if let Some(Stamped { text, stamp }) =
            pins::update(next.history(), &next.marks, || next.language())
        {
            out.effects.push(Effect::Add {
                text,
                stamp: Box::new(stamp),
            });
        }
        out.request.refusal = recovery::refusal_in_advance(next);
        self.release_request(next, now, out);
    }

    fn after_refusal(
        &mut self,
        mut next: NextRequest,
        remedy: Remedy,
        outputs: &dyn OutputStore,
        now: u64,
        out: &mut Output,
    ) {
        match remedy {
            Remedy::None => return,
            Remedy::Resend => {
                self.make_way_for_step(&next, out);
                out.request.retry = true;
            }
            Remedy::DropImages(edits) => {
                out.effects.push(Effect::Write {
                    edits,
                    command_id: None,
                });
                out.request.retry = true;
            }
            Remedy::Shrink => {
                next.limits = self.recovery.limits(next.limits);
                if !self.admit_results(&next, &[], outputs, now, out)
                    || !self.knows_summarizer(&next, out)
                {
                    return;
                }
                self.climb_ladder(&next, Occasion::AfterRefusal, now, out);
                if out.again {
                    return;
                }
                out.request.retry = self.recovery.is_worth_resending(next.size());
            }
        }
        self.release_request(&next, now, out);
    }

    /// Previews the new results. False if that took this round.
    fn admit_results(
        &self,
        next: &NextRequest,
        uncut: &[Uncut],
        outputs: &dyn OutputStore,
        now: u64,
        out: &mut Output,
    ) -> bool {
        let previews = arrivals::edits(next, uncut, outputs, now);
        if previews.is_empty() {
            return true;
        }
        out.write(previews, None);
        false
    }

    /// Asks for the limits of a configured summarizer if they are not known. False if that took this round.
    fn knows_summarizer(&self, next: &NextRequest, out: &mut Output) -> bool {
        let known = self.summarizer_route.as_ref().map(|route| &route.model);
        match configured_summarizer(next) {
            Some(model) if next.policy.engine && known != Some(&model) => {
                out.effects.push(Effect::Describe { model });
                out.again = true;
                false
            }
            _ => true,
        }
    }

    /// On a server that takes one request at a time, the agent's comes first.
    fn make_way_for_step(&mut self, next: &NextRequest, out: &mut Output) {
        if self.manual.is_none() && self.is_one_at_a_time(next) {
            out.cancel(self.summarizer.postpone());
        }
    }

    fn release_request(&mut self, next: &NextRequest, now: u64, out: &mut Output) {
        out.request.output_cap = self.recovery.output_cap(next);
        out.request.stale_thinking = next.log.stale_thinking(&next.route.model);
        let beside = self
            .summarizer
            .call()
            .filter(|ask| ask.model.provider == next.route.model.provider);
        self.overlap
            .step_started(&next.route.model, beside.is_some(), now);
    }

    pub(super) fn turn_ended(
        &mut self,
        next: &NextRequest,
        first_chunk_ms: Option<u64>,
        now: u64,
        out: &mut Output,
    ) {
        self.overlap.step_ended(first_chunk_ms);
        let is_idle = next.history().open_turn().is_none();
        if is_idle && next.policy.is_automatic() && self.is_one_at_a_time(next) {
            out.cancel(self.summarizer.drop_outdated(next.view()));
            self.climb_ladder(next, Occasion::TurnEnded, now, out);
        }
    }

    pub(super) fn is_one_at_a_time(&self, next: &NextRequest) -> bool {
        let model = &next.route.model;
        let is_elsewhere =
            configured_summarizer(next).is_some_and(|other| other.provider != model.provider);
        !is_elsewhere && (next.profile().shares_window || self.overlap.queues(model))
    }

    pub(super) fn start_summary(
        &mut self,
        next: &NextRequest,
        order: Order,
        now: u64,
        out: &mut Output,
    ) {
        out.cancel(self.summarizer.cancel());
        let configured = configured_summarizer(next).and(self.summarizer_route.as_ref());
        let route = configured.unwrap_or(&next.route).clone();
        out.effects.push(Effect::Ask {
            ask: self.summarizer.start(next, route, order, now),
        });
    }

    /// Returns why the answer was not accepted.
    pub(super) fn summary_answered(
        &mut self,
        next: &NextRequest,
        answer: &Answer,
        now: u64,
        out: &mut Output,
    ) -> Option<CallFault> {
        self.overlap.summary_ended(now);
        if self.summarizer.drop_outdated(next.view()).is_some() {
            return Some(CallFault::ExcludedMeanwhile);
        }
        let fault = self.summarizer.answered(next, answer, now)?;
        match self.summarizer.call() {
            Some(retry) => out.effects.push(Effect::Ask { ask: retry.clone() }),
            None => out.warnings.push(Warning::NoNotes(fault.clone())),
        }
        Some(fault)
    }
}

fn configured_summarizer(next: &NextRequest) -> Option<Model> {
    let provider = next.policy.summarization_provider.clone()?;
    let model = next.policy.summarization_model.clone()?;
    Some(Model { provider, model }).filter(|model| *model != next.route.model)
}
