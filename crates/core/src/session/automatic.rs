//! Gathers the facts for the [ladder](crate::policy::ladder), and carries out what it decides.

use super::files::knows_files;
use super::summary::{Basis, Order};
use super::{LargestPart, Output, Warning, Work};
use crate::model::{
    CallFault, History, Method, Node, Notes, Position, ProviderTokens, Receipt, Tokens, Trigger,
};
use crate::plan::{
    CheckpointSpan, Circumstances, FoldEstimate, NextRequest, Outline, Plan, Planner,
};
use crate::policy::budgets::{self, LEAST_GAIN};
use crate::policy::ladder::{self, Decision, Facts, FoldFacts, NotesState, Occasion};
use crate::render::checkpoint::notes;

/// A tail may grow by this factor to spare a checkpoint the log of the steps that its notes have not seen.
const TAIL_STRETCH: f64 = 1.5;
/// Notes are stale once what they have not seen is this many tails long.
const STALE_TAILS: u64 = 2;

impl Work {
    pub(super) fn climb_ladder(
        &mut self,
        next: &NextRequest,
        occasion: Occasion,
        now: u64,
        out: &mut Output,
    ) {
        let planner = Planner::new(next);
        let lead = planner.summary_lead();
        let most_tail = (next.size() + lead >= next.limits.trigger).then_some(next.limits.retain);
        let fold = if next.policy.fold {
            planner.estimate_fold(most_tail)
        } else {
            FoldEstimate::default()
        };
        if next.size() < next.limits.trigger {
            self.size_warning = None;
        }

        let mut tried = Vec::new();
        while let Some(decision) =
            ladder::decide(&self.facts(&planner, occasion, lead, &fold, now), &tried)
        {
            tried.push(decision);
            let orders_notes = matches!(
                decision,
                Decision::OrderNotes { .. } | Decision::OrderNotesForRescue
            );
            if !orders_notes && !knows_files(next, out) {
                return;
            }
            let (plan, trigger) = match decision {
                Decision::Fold { trigger, at_most } => {
                    (within(self.fold(&planner, &fold), at_most), trigger)
                }
                Decision::FoldForTime { trigger, at_most } => {
                    (within(planner.draw(fold.outline()), at_most), trigger)
                }
                Decision::Checkpoint { trigger, at_most } => {
                    let plan = within(self.checkpoint(&planner), at_most);
                    let stays_large = plan
                        .as_ref()
                        .is_none_or(|plan| plan.after >= next.limits.trigger);
                    // After a refusal the limits may be a guess for this one request.
                    if stays_large && occasion == Occasion::BeforeStep {
                        self.warn_of_size(&planner, out);
                    }
                    (plan, trigger)
                }
                Decision::AddLateNotes => (self.late_notes(&planner), Trigger::LateNotes),
                Decision::OrderNotes { retain } => {
                    self.order_notes(&planner, retain, now, out);
                    continue;
                }
                Decision::OrderNotesForRescue => {
                    let order = Order {
                        basis: Basis::Originals,
                        ..Order::until(next.history().surface_end())
                    };
                    self.start_summary(next, order, now, out);
                    continue;
                }
            };
            if let Some(plan) = plan {
                return self.commit(next, plan, trigger, now, out);
            }
        }
    }

    fn facts(
        &self,
        planner: &Planner,
        occasion: Occasion,
        lead: Tokens,
        fold: &FoldEstimate,
        now: u64,
    ) -> Facts {
        let (next, history) = (planner.next, planner.next.history());
        let last_reply = history.last_reply().map(|reply| reply.id);
        let was_edited = last_reply
            .is_some_and(|reply| !history.nodes(reply..history.end()).all(Node::is_original));
        let is_mid_turn = history
            .last_reply()
            .is_some_and(|reply| Some(reply.turn) == history.open_turn());
        Facts {
            occasion,
            limits: next.limits,
            size: next.size(),
            provider_size: next.theirs(next.size()),
            lead,
            just_compacted: next
                .log
                .compactions
                .last()
                .is_some_and(|done| Some(done.node) > last_reply),
            cache_is_cold: next.cache_is_cold(now) || was_edited && next.log.has_pending_update(),
            fold: FoldFacts {
                gain: fold.gain,
                payback_ratio: fold.payback_ratio,
                digests: fold.digests,
                loses_thinking: is_mid_turn && next.profile().binds_thinking,
            },
            notes: self.notes_state(planner),
            may_order_notes: self.manual.is_none()
                && self
                    .summarizer
                    .has_rested(history.steps(), &next.route.model),
            is_one_at_a_time: self.is_one_at_a_time(next),
            checkpoint_awaits_notes: self.checkpoint_awaits_notes(next),
            checkpoint_was_forced: was_forced(history),
        }
    }

    fn ready_notes(&self) -> Option<&Notes> {
        self.summarizer.ready().map(|ready| &ready.notes)
    }

    /// The size of the surface after what the ready notes cover.
    fn unseen_by_notes(&self, planner: &Planner) -> Option<Tokens> {
        let history = planner.next.history();
        self.ready_notes()
            .map(|notes| history.tokens(planner.seen_by(notes)..history.surface_end()))
    }

    fn notes_state(&self, planner: &Planner) -> NotesState {
        if self.summarizer.call().is_some() {
            return NotesState::Writing;
        }
        let limits = planner.next.limits;
        let usual_tail = limits.retain.max(limits.budget(budgets::SUMMARY_LEAD));
        let stale_after = (usual_tail * STALE_TAILS).max(budgets::LEAST_UNSEEN_BY_STALE_NOTES);
        match self.unseen_by_notes(planner) {
            None => NotesState::None,
            Some(unseen) if unseen > stale_after => NotesState::Stale,
            Some(_) => NotesState::Ready,
        }
    }

    /// Whether the checkpoint in view is a rescue, or made do with older notes while the ready ones were written.
    fn checkpoint_awaits_notes(&self, next: &NextRequest) -> bool {
        let history = next.history();
        let Some(checkpoint) = history
            .checkpoint_position()
            .map(|position| &history[position])
        else {
            return false;
        };
        let Some(stamp) = checkpoint.stamp() else {
            return false;
        };
        let is_rescue = rescue_in_view(history).is_some();
        let was_overtaken = self
            .summarizer
            .ready()
            .is_some_and(|ready| ready.checkpoints_before < history.checkpoints().len());
        is_rescue
            || was_overtaken && !notes::cover(history, stamp.notes.as_ref(), checkpoint.covers.end)
    }

    fn fold(&self, planner: &Planner, fold: &FoldEstimate) -> Plan {
        let next = planner.next;
        let folded = planner.draw(fold.outline());
        let Some(notes) = self.ready_notes() else {
            return folded;
        };
        let until = fold.from.min(planner.seen_by(notes));
        if until <= next.history().head() {
            return folded;
        }
        let checkpoint = Some(CheckpointSpan {
            until,
            notes: Some(notes.clone()),
            allowance: next.allowance(),
        });
        let summarized = planner.draw(Outline {
            checkpoint,
            ..fold.outline()
        });
        let is_better = summarized.after < folded.after
            || summarized.helps() && self.checkpoint_awaits_notes(next);
        if is_better { summarized } else { folded }
    }

    fn checkpoint(&self, planner: &Planner) -> Plan {
        let (next, retain) = (planner.next, planner.next.limits.retain);
        let retain = self
            .unseen_by_notes(planner)
            .unwrap_or_default()
            .clamp(retain, retain.share(TAIL_STRETCH));
        let working_set = if next.policy.fold {
            next.limits.budget(budgets::WORKING_SET)
        } else {
            Tokens::ZERO
        };
        planner.fit_checkpoint(self.ready_notes(), retain, working_set)
    }

    /// Puts notes into the checkpoint that had to be written without them. It absorbs more if it would grow otherwise.
    fn late_notes(&self, planner: &Planner) -> Option<Plan> {
        let (next, notes) = (planner.next, self.ready_notes()?);
        let in_place = next.history().checkpoint_position()?.next();
        let mut tails = vec![next.limits.retain];
        // A forced rescue may have left less than the usual tail.
        if was_forced(next.history()) {
            tails.push(next.manual_retain());
        }
        let further = tails
            .into_iter()
            .map(|tail| planner.tail_start(tail).min(planner.seen_by(notes)));
        let mut ends = vec![in_place];
        ends.extend(further.filter(|&until| until > in_place));
        ends.into_iter()
            .map(|until| planner.checkpoint_with(notes, until))
            .find(|plan| plan.after < next.size())
    }

    /// Starts a summary, if there is enough that it could take away.
    fn order_notes(&mut self, planner: &Planner, retain: Tokens, now: u64, out: &mut Output) {
        let (next, history) = (planner.next, planner.next.history());
        let until = planner.tail_start(retain);
        let from = history
            .checkpoint_position()
            .map_or(history.head(), Position::next);
        let material = history
            .run(from..until)
            .filter(|node| !node.is_standing() && !node.is_request());
        if material.map(Node::tokens).sum::<Tokens>() >= next.size().share(LEAST_GAIN) {
            self.start_summary(next, Order::until(until), now, out);
        }
    }

    fn commit(
        &mut self,
        next: &NextRequest,
        plan: Plan,
        trigger: Trigger,
        now: u64,
        out: &mut Output,
    ) {
        let is_one_at_a_time = self.is_one_at_a_time(next);
        let ready = self.summarizer.ready().cloned();
        // Notes that marks have voided are written again from what remains.
        if let Some(until) = plan.checkpoint_until
            && plan.applies_marks
            && plan.lacks_notes
            && self.summarizer.call().is_none()
            && !is_one_at_a_time
        {
            self.start_summary(next, Order::until(until), now, out);
        }
        let fault = match self.summarizer.fault() {
            Some(fault) => Some(fault.clone()),
            None if self.summarizer.call().is_some() => Some(CallFault::NotReady),
            None if is_one_at_a_time => Some(CallFault::Deferred),
            None => None,
        };
        let (edits, _) = plan.finish(
            next,
            Circumstances {
                trigger,
                method: None,
                ready: ready.as_ref(),
                fault,
            },
        );
        out.write(edits, None);
    }

    fn warn_of_size(&mut self, planner: &Planner, out: &mut Output) {
        let (next, history) = (planner.next, planner.next.history());
        let current = history
            .turns()
            .last()
            .into_iter()
            .flat_map(|turn| history.originals(turn.nodes));
        let request: Tokens = current
            .filter(|node| node.is_request())
            .map(Node::tokens)
            .sum();
        let parts = [
            (LargestPart::Fixed, next.limits.fixed),
            (LargestPart::Request, request + next.incoming),
            (LargestPart::Pins, next.pins_size()),
            (
                LargestPart::NewestStep,
                planner
                    .units
                    .last()
                    .map_or(Tokens::ZERO, |unit| unit.tokens),
            ),
        ];
        let Some((part, size)) = parts.into_iter().max_by_key(|(_, size)| *size) else {
            return;
        };
        // Rounded, so that the same complaint is not raised anew at every step.
        let about = |tokens: Tokens| ProviderTokens(next.theirs(tokens).0.next_multiple_of(1000));
        let warning = Warning::CannotShrink {
            trigger: about(next.limits.trigger),
            part,
            size: about(size),
        };
        if self.size_warning.as_ref() != Some(&warning) {
            self.size_warning = Some(warning.clone());
            out.warnings.push(warning);
        }
    }
}

fn rescue_in_view(history: &History) -> Option<&Receipt> {
    let receipt = history[history.checkpoint_position()?]
        .stamp()?
        .receipt
        .as_ref();
    receipt.filter(|receipt| receipt.method == Method::Rescue)
}

fn was_forced(history: &History) -> bool {
    rescue_in_view(history).is_some_and(|receipt| receipt.cause == Trigger::Overflow)
}

fn within(plan: Plan, at_most: Tokens) -> Option<Plan> {
    Some(plan).filter(|plan| plan.helps() && plan.after <= at_most)
}
