//! The attempts at one set of notes.

use super::request::{self, Brief, Form};
use super::{Basis, Order, judge};
use crate::marks::{ReadyNotes, View, leaks};
use crate::model::{CallFault, History, Notes, Position, ProviderTokens, Sources, Tokens};
use crate::plan::NextRequest;
use crate::policy::ExclusionMode;
use crate::provider::{Cause, Route};
use crate::session::{Answer, Ask};

/// The most calls for one set of notes.
pub const MOST_ATTEMPTS: u32 = 4;
const MOST_TRANSIENT_FAULTS: u32 = 2;
/// No further attempt starts later than this, since the user may be waiting.
const RETRY_PERIOD_MS: u64 = 290_000;
/// What is left of the input after an overflow that names no window.
const SHRINK: f64 = 0.4;

#[derive(Debug)]
pub(super) struct Job {
    pub ask: Ask,
    /// The turns that the model may have been shown.
    pub sources: Sources,
    brief: Brief,
    started: u64,
    attempts: u32,
    transient_faults: u32,
    /// The size of what is summarized.
    input: Tokens,
    checkpoints_before: usize,
}

impl Job {
    pub fn new(next: &NextRequest, route: Route, order: Order, now: u64) -> Self {
        let history = next.history();
        let withheld = next.excluded_by_checkpoint(order.until);
        let mut until = order.until.max(Position(1));
        if order.basis == Basis::Surface {
            // The newest results have not been sent yet. They will be in the tail, so the notes can do without them.
            until = until.max(request::last_cached(
                next.log,
                &history.units(),
                history.surface_end(),
            ));
        }

        let view = View {
            history,
            excluded: &withheld,
        };
        let hidden = || {
            history
                .run(Position::FIRST..until)
                .filter(|node| view.hides(node))
        };
        let may_instruct = hidden().next().is_some() && !hidden().any(|node| node.is_checkpoint());
        let form = if order.basis != Basis::Surface
            || route.model != next.route.model
            || next.changes_route()
        {
            Form::Plain
        } else if next.policy.exclusion == ExclusionMode::Instruct && may_instruct {
            Form::Instructed
        } else {
            Form::Cached
        };

        let brief = Brief {
            form,
            route,
            focus: order.focus,
            withheld,
            end: history.covered(Position::FIRST..until).end,
            merges_notes: order.basis != Basis::OriginalsAlone,
            most_evidence: next.limits.budget(order.most_evidence),
            squeeze: 1.0,
        };
        Self {
            ask: request::compose(next, &brief),
            sources: Sources::through(history.last_turn(), &brief.withheld),
            brief,
            started: now,
            attempts: 1,
            transient_faults: 0,
            input: history.tokens(history.head()..until),
            checkpoints_before: history.checkpoints().len(),
        }
    }

    pub fn judge(&self, history: &History, answer: &Answer) -> Result<ReadyNotes, CallFault> {
        if let Some(fault) = answer.fault() {
            return Err(fault);
        }
        let text = judge::notes_in(&answer.text, self.input, self.ask.max_tokens)?;
        let view = View {
            history,
            excluded: &self.brief.withheld,
        };
        if self.brief.form == Form::Instructed && !leaks(view, &text).is_empty() {
            return Err(CallFault::Leaked);
        }
        let notes = Notes {
            text,
            through: self.brief.last_covered(history).message.id.clone(),
            sources: self.sources.clone(),
            withheld: self.brief.withheld.clone(),
            call: Some(self.ask.id.clone()),
            corrected: false,
        };
        Ok(ReadyNotes {
            notes,
            model: self.ask.model.clone(),
            usage: answer.usage,
            checkpoints_before: self.checkpoints_before,
        })
    }

    /// Changes the call so that it may work. False if nothing would help.
    pub fn revise(
        &mut self,
        next: &NextRequest,
        answer: &Answer,
        fault: &CallFault,
        now: u64,
    ) -> bool {
        if self.attempts >= MOST_ATTEMPTS
            || answer.timed_out
            || now >= self.started + RETRY_PERIOD_MS
        {
            return false;
        }
        self.attempts += 1;
        let cause = answer.failure.as_ref().map(Cause::of);
        if cause == Some(Cause::Transient) && self.transient_faults < MOST_TRANSIENT_FAULTS {
            self.ask.delay_ms = 1000 * 3u64.pow(self.transient_faults);
            self.transient_faults += 1;
            return true;
        }
        if !self.revise_brief(&next.route, cause, fault) {
            return false;
        }
        let history = next.history();
        // The surface may have been compacted meanwhile; the originals are always there.
        if history
            .stand_in(self.brief.last_covered(history).id)
            .covers
            .end
            != self.brief.end
        {
            self.brief.form = Form::Plain;
        }
        self.brief.withheld.extend(&next.excluded);
        self.sources = Sources::through(history.last_turn(), &self.brief.withheld);
        self.ask = request::compose(next, &self.brief);
        true
    }

    fn revise_brief(&mut self, own_route: &Route, cause: Option<Cause>, fault: &CallFault) -> bool {
        let brief = &mut self.brief;
        let is_elsewhere = brief.route.model != own_route.model;
        match cause {
            Some(
                Cause::Transient
                | Cause::Denied
                | Cause::Invalid
                | Cause::Unexplained
                | Cause::Other,
            ) if is_elsewhere => {
                brief.route = own_route.clone();
            }
            Some(Cause::Transient | Cause::Denied | Cause::Cancelled) => return false,
            Some(Cause::OutputCap { max }) => {
                brief.route.max_tokens = Some(
                    max.unwrap_or(ProviderTokens::MAX)
                        .min(self.ask.max_tokens * 2 / 3),
                );
            }
            Some(Cause::Effort) if self.ask.effort.is_some() => {
                brief.route.efforts.clear();
                brief.form = Form::Plain;
            }
            Some(Cause::Overflow {
                window: Some(window),
                ..
            }) if brief.route.window != Some(window) => {
                brief.route.window = Some(window);
                brief.form = Form::Plain;
            }
            Some(Cause::Overflow { .. } | Cause::TooManyBytes) => {
                brief.squeeze *= SHRINK;
                brief.form = Form::Plain;
            }
            _ if *fault == CallFault::Leaked => brief.form = Form::Cached,
            // A plain request gets one second chance.
            _ if brief.form == Form::Plain && self.attempts > 2 => return false,
            _ => brief.form = Form::Plain,
        }
        true
    }
}
