//! Whether a background summary gets in the way of the agent's steps, as it does on a local server.

use super::messages::OwnRefusal;
use crate::model::{Failure, FailureClass, Model};
use crate::plan::NextRequest;
use crate::provider::Cause;

/// A shorter wait is no hardship, and may have any cause.
const LEAST_QUEUEING_MS: u64 = 10_000;
/// A step has queued if it waited this many times as long as any that ran alone.
const QUEUEING_RATIO: u64 = 3;
/// Between our clock readings and the host's.
const SLACK_MS: u64 = 1000;

#[derive(Debug)]
struct StepInFlight {
    model: Model,
    started: u64,
    has_summary_beside: bool,
    summary_ended: Option<u64>,
}

#[derive(Debug, Default)]
pub(super) struct Overlap {
    step: Option<StepInFlight>,
    longest_wait_alone: u64,
    /// A model whose steps were seen to queue behind a summary.
    queueing: Option<Model>,
}

impl Overlap {
    pub fn queues(&self, model: &Model) -> bool {
        self.queueing.as_ref() == Some(model)
    }

    pub fn forget_queueing(&mut self) {
        self.queueing = None;
    }

    pub fn step_started(&mut self, model: &Model, has_summary_beside: bool, now: u64) {
        self.step = Some(StepInFlight {
            model: model.clone(),
            started: now,
            has_summary_beside,
            summary_ended: None,
        });
    }

    pub fn summary_ended(&mut self, now: u64) {
        if let Some(step) = &mut self.step {
            step.summary_ended.get_or_insert(now);
        }
    }

    pub fn step_ended(&mut self, first_chunk_ms: Option<u64>) {
        let Some(wait) = first_chunk_ms else { return };
        let Some(step) = self.step.take() else { return };
        if !step.has_summary_beside {
            self.longest_wait_alone = self.longest_wait_alone.max(wait);
            return;
        }
        let Some(ended) = step.summary_ended else {
            return;
        };
        let beside_summary = ended.saturating_sub(step.started);
        let is_unusual =
            beside_summary >= LEAST_QUEUEING_MS.max(self.longest_wait_alone * QUEUEING_RATIO);
        if is_unusual && wait + SLACK_MS >= beside_summary {
            self.queueing = Some(step.model);
        }
    }

    /// The failure to log for an overflow that our own summary may have caused, so that no limit is learned from it.
    pub fn collision(&self, next: &NextRequest, failure: &Failure) -> Option<Failure> {
        let had_company = self
            .step
            .as_ref()
            .is_some_and(|step| step.has_summary_beside);
        let should_have_fitted = match Cause::of(failure) {
            Cause::Overflow { window, .. } => {
                window.is_none() && next.size() <= next.limits.ceiling
            }
            _ => false,
        };
        if !had_company || !should_have_fitted {
            return None;
        }
        Some(Failure {
            class: FailureClass::Contention,
            status: None,
            message: OwnRefusal::Collided.to_string(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn queues_after(usual_wait: u64, wait: u64, summary_ends: u64) -> bool {
        let (mut overlap, model) = (Overlap::default(), Model::default());
        overlap.step_started(&model, false, 0);
        overlap.step_ended(Some(usual_wait));
        overlap.step_started(&model, true, 0);
        overlap.summary_ended(summary_ends);
        overlap.step_ended(Some(wait));
        overlap.queues(&model)
    }

    #[test]
    fn only_an_unusual_wait_that_outlasts_the_summary_is_queueing() {
        assert!(queues_after(2000, 96_000, 94_000));
        assert!(!queues_after(2000, 5000, 4000), "a short wait");
        assert!(
            !queues_after(2000, 12_000, 1000),
            "a long wait after the summary had ended"
        );
        assert!(
            !queues_after(40_000, 96_000, 94_000),
            "a model that always thinks in silence"
        );
        assert!(
            !queues_after(2000, 20_000, 60_000),
            "the step began while the summary ran"
        );
    }
}
