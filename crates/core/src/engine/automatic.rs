//! The ladder: fold when it pays, summarize when folding is not enough, rescue when there are no notes. Never wait.

use super::{Output, Work};
use crate::checkpoint::{Allowance, notes};
use crate::cost::share;
use crate::history::Unit;
use crate::log::{Cause, Notes};
use crate::plan::{CheckpointSpan, Occasion, Outline, Outlook, Plan, draw, fit};
use crate::scene::Scene;
use crate::summary::Wish;
use crate::text::grouped;
use crate::tokens::Tokens;
use crate::working_set;

/// About how many steps pass while a summary is written.
const SUMMARY_STEPS: Tokens = 14;
const GROWTH_SAMPLE_STEPS: usize = 20;
/// While the request still fits, a smaller gain is not worth the cache.
const LEAST_GAIN: f64 = 0.15;
/// More than this, or than a quarter of the room, and the digests are summarized.
const MOST_DIGESTS: Tokens = 16_000;
/// Notes for the digests are ordered when the fold that will take them is this near.
const NEARLY_RIPE: f64 = 0.6;

impl Work {
    pub(super) fn automatic(
        &mut self,
        scene: &Scene,
        after_refusal: bool,
        now: u64,
        out: &mut Output,
    ) {
        let (history, limits, size) = (scene.history, scene.limits, scene.size());
        let last_reply = scene.meter.readings.last().map(|reading| reading.reply);
        if scene
            .meter
            .compactions
            .last()
            .is_some_and(|done| Some(done.node) > last_reply)
            && size <= limits.ceiling
        {
            return;
        }
        let units = history.units();
        let (is_pressed, is_nearly_pressed) = (
            size >= limits.trigger,
            size + lead(scene, &units) >= limits.trigger,
        );
        let most_tail = if is_nearly_pressed {
            limits.retain
        } else {
            Tokens::MAX
        };
        let outlook = if scene.policy.fold {
            Outlook::new(scene, &units, most_tail)
        } else {
            Outlook::default()
        };
        let was_edited = last_reply
            .is_some_and(|reply| (reply..history.len()).any(|ix| !history[ix].is_original()));
        let is_cold =
            scene.cache_is_cold() || was_edited && scene.meter.has_pending_update(history);
        let ripeness = if outlook.is_worthwhile(scene) {
            outlook.ripeness(scene)
        } else {
            0.0
        };
        let cause = match () {
            () if after_refusal => Some(Cause::Overflow),
            () if is_pressed => Some(Cause::Pressure),
            () if is_cold && outlook.is_worthwhile(scene) => Some(Cause::ColdCache),
            () => (ripeness >= 1.0).then_some(Cause::Rent),
        };
        let folding_suffices = size.saturating_sub(outlook.gain) <= limits.target();

        if let Some(cause) = cause {
            let fold = (outlook.gain > 0).then_some(&outlook);
            let enough = if is_pressed {
                limits.target()
            } else {
                limits.trigger
            };
            let may_suffice = !is_pressed || folding_suffices || self.summarizer.ready.is_some();
            let plan = fold
                .filter(|_| may_suffice)
                .map(|outlook| self.fold(scene, &units, outlook));
            let plan = plan.filter(|plan| plan.helps(scene) && plan.after <= enough);
            if let Some(plan) =
                plan.or_else(|| is_pressed.then(|| self.relieve(scene, &units, fold, now, out))?)
            {
                return self.commit(scene, plan, cause, now, out);
            }
        }
        if let Some(plan) = self.late_notes(scene, &units) {
            return self.commit(scene, plan, Cause::LateNotes, now, out);
        }
        let digests_are_over = outlook.digests > limits.budget(0.25, MOST_DIGESTS);
        if is_nearly_pressed && !folding_suffices
            || digests_are_over && (is_nearly_pressed || ripeness >= NEARLY_RIPE)
        {
            let retain = if digests_are_over { 0 } else { limits.retain };
            self.order_notes(scene, &units, retain, now, out);
        }
    }

    fn ready_notes(&self) -> Option<&Notes> {
        self.summarizer.ready.as_ref().map(|ready| &ready.notes)
    }

    /// A fold. If notes are ready, their checkpoint takes the place of the earlier digests at the same time.
    fn fold(&self, scene: &Scene, units: &[Unit], outlook: &Outlook) -> Plan {
        let summarized = self.ready_notes().map(|notes| {
            let until = outlook.from.min(seen_by(scene, units, notes));
            let checkpoint = CheckpointSpan {
                until,
                notes: Some(notes.clone()),
                allowance: Allowance::FULL,
            };
            (
                draw(
                    scene,
                    units,
                    Outline {
                        checkpoint: Some(checkpoint),
                        ..outlook.outline()
                    },
                ),
                until,
            )
        });
        let folded = draw(scene, units, outlook.outline());
        let is_better = |(plan, until): &(Plan, usize)| {
            *until > scene.history.head()
                && (plan.after < folded.after || awaits_notes(scene) && plan.helps(scene))
        };
        summarized
            .filter(is_better)
            .map_or(folded, |(plan, _)| plan)
    }

    /// The window is filling and a fold is not enough. `None` lets the next request go as it is.
    fn relieve(
        &mut self,
        scene: &Scene,
        units: &[Unit],
        fold: Option<&Outlook>,
        now: u64,
        out: &mut Output,
    ) -> Option<Plan> {
        let (limits, size) = (scene.limits, scene.size());
        let fits = size <= limits.ceiling;
        self.order_notes(scene, units, limits.retain, now, out);
        if fits && self.summarizer.call().is_some() {
            return None;
        }
        let gains = |plan: &Plan| {
            plan.helps(scene) && (!fits || plan.after <= share(size, 1.0 - LEAST_GAIN))
        };
        if let Some(outlook) = fold.filter(|_| self.summarizer.call().is_some()) {
            // Notes are on their way, so a fold that buys them time is better than a checkpoint without them.
            let plan = draw(scene, units, outlook.outline());
            if plan.after <= share(limits.trigger, 1.0 - LEAST_GAIN) {
                return Some(plan);
            }
        }
        let plan = Some(self.checkpoint(scene, units)).filter(gains);
        if plan
            .as_ref()
            .is_none_or(|plan| plan.after >= limits.trigger)
        {
            self.warn(what_cannot_shrink(scene, units), out);
        }
        plan
    }

    fn checkpoint(&self, scene: &Scene, units: &[Unit]) -> Plan {
        let (history, retain) = (scene.history, scene.limits.retain);
        // A slightly longer tail spares the checkpoint a log of the steps that its notes have not seen.
        let unseen = self
            .ready_notes()
            .map(|notes| history.tokens(seen_by(scene, units, notes)..history.surface().len()));
        let retain = unseen.unwrap_or(0).clamp(retain, retain * 3 / 2);
        let working_set = if scene.policy.fold {
            working_set::budget(scene)
        } else {
            0
        };
        fit::checkpoint(scene, units, self.ready_notes(), retain, working_set)
    }

    /// Puts notes into the checkpoint that had to be written without them.
    fn late_notes(&self, scene: &Scene, units: &[Unit]) -> Option<Plan> {
        let notes = self.ready_notes().filter(|_| awaits_notes(scene))?;
        let in_place = scene.history.checkpoint_position()? + 1;
        let further =
            fit::tail_start(scene, units, scene.limits.retain).min(seen_by(scene, units, notes));
        let ends = [in_place]
            .into_iter()
            .chain((further > in_place).then_some(further));
        ends.map(|until| fit::renoted(scene, units, until, notes.clone()))
            .find(|plan| plan.after < scene.size())
    }

    /// Starts a summary, if one is allowed and there is enough that it could take away.
    fn order_notes(
        &mut self,
        scene: &Scene,
        units: &[Unit],
        retain: Tokens,
        now: u64,
        out: &mut Output,
    ) {
        let history = scene.history;
        let until = fit::tail_start(scene, units, retain);
        let from = history
            .checkpoint_position()
            .map_or(history.head(), |at| at + 1)
            .min(until);
        let is_material =
            |at: &usize| !history.at(*at).is_standing() && !history.at(*at).is_request();
        let material: Tokens = (from..until)
            .filter(is_material)
            .map(|at| history.at(at).tokens())
            .sum();
        if self.manual.is_none()
            && self.summarizer.may_start(scene)
            && material >= share(scene.size(), LEAST_GAIN)
        {
            self.start_summary(
                scene,
                Wish {
                    until,
                    ..Wish::default()
                },
                now,
                out,
            );
        }
    }

    fn commit(&mut self, scene: &Scene, plan: Plan, cause: Cause, now: u64, out: &mut Output) {
        let ready = self
            .summarizer
            .ready
            .take_if(|ready| plan.holds(&ready.notes));
        // Notes that marks have voided are written again from what remains.
        let is_voided = plan.applies_marks && plan.lacks_notes && self.summarizer.call().is_none();
        if let Some(until) = plan.checkpoint_until.filter(|_| is_voided) {
            self.start_summary(
                scene,
                Wish {
                    until,
                    ..Wish::default()
                },
                now,
                out,
            );
        }
        if plan.after < scene.limits.trigger && self.summarizer.failure.is_none() {
            self.notice = None;
        }
        let waiting = self
            .summarizer
            .call()
            .map(|_| "the notes were not ready yet".to_owned());
        let failure = waiting.or(self.summarizer.failure.clone());
        let occasion = Occasion {
            cause,
            method: None,
            call: ready.map(|ready| ready.call),
            failure,
        };
        out.write(plan.signed(scene, occasion).0, None);
    }
}

/// How far before the trigger a summary must start, at the pace of the last steps.
fn lead(scene: &Scene, units: &[Unit]) -> Tokens {
    let steps = units
        .iter()
        .rev()
        .filter(|unit| scene.history.at(unit.positions.start).reply().is_some());
    let sizes: Vec<Tokens> = steps
        .take(GROWTH_SAMPLE_STEPS)
        .map(|unit| unit.tokens)
        .collect();
    let pace = sizes.iter().sum::<Tokens>() / sizes.len().max(1) as Tokens;
    (pace * SUMMARY_STEPS)
        .min((scene.limits.retain * 5 / 4).max(scene.limits.budget(0.1, Tokens::MAX)))
}

/// The position up to which the writer of these notes saw the surface.
fn seen_by(scene: &Scene, units: &[Unit], notes: &Notes) -> usize {
    let history = scene.history;
    let unseen = notes::first_unseen(history, Some(notes));
    let first = units
        .iter()
        .find(|unit| history.covered(unit.positions.clone()).end > unseen);
    first.map_or(history.surface().len(), |unit| unit.positions.start)
}

/// Whether the checkpoint in view was written without notes of its own.
fn awaits_notes(scene: &Scene) -> bool {
    let checkpoint = scene
        .history
        .checkpoint_position()
        .and_then(|at| scene.history.at(at).stamp());
    checkpoint
        .and_then(|stamp| stamp.receipt.as_ref())
        .is_some_and(|receipt| receipt.method == crate::log::Method::Rescue)
}

fn what_cannot_shrink(scene: &Scene, units: &[Unit]) -> String {
    let history = scene.history;
    let live = history
        .turns()
        .last()
        .into_iter()
        .flat_map(|turn| history.originals(turn.nodes.clone()));
    let request: Tokens = live
        .filter(|(_, node)| node.is_request())
        .map(|(_, node)| node.tokens())
        .sum();
    let parts = [
        (
            scene.limits.fixed,
            "the system prompt with the tool definitions",
        ),
        (request + scene.incoming, "the request in progress"),
        (crate::checkpoint::pins::size(scene), "the pins"),
        (
            units.last().map_or(0, |unit| unit.tokens),
            "the newest step",
        ),
    ];
    let (tokens, part) = parts.into_iter().max().unwrap_or_default();
    let (tokens, trigger) = (
        scene.habits().theirs(tokens),
        scene.habits().theirs(scene.limits.trigger),
    );
    // Rounded, so that the same complaint is not raised anew at every step.
    let about = |tokens: Tokens| grouped((tokens.div_ceil(1000) * 1000) as usize);
    format!(
        "The conversation cannot get under its trigger of about {} tokens: {part} takes about {}.",
        about(trigger),
        about(tokens)
    )
}
