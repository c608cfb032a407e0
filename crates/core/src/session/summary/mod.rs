//! Getting notes from a model: one job at a time, a few attempts each, and a rest after failures.

mod job;
mod judge;
mod request;
#[cfg(test)]
mod tests;

use self::job::Job;
pub use self::job::MOST_ATTEMPTS;
use super::{Answer, Ask};
use crate::marks::{ReadyNotes, View};
use crate::model::{CallFault, Method, Model, Node, Position, Role};
use crate::plan::NextRequest;
use crate::policy::budgets::{self, Budget};
use crate::provider::Route;

/// After this many failed jobs in a row, only the user or a change of model or settings starts another.
const MOST_FAILED_JOBS: u32 = 3;
/// The steps between two automatic jobs; doubled by each failure.
const REST_STEPS: u32 = 8;

/// What the notes are wanted for.
#[derive(Clone, Debug)]
pub struct Order {
    /// Where the checkpoint is expected to end.
    pub until: Position,
    /// What the user wants them to dwell on.
    pub focus: String,
    pub basis: Basis,
    /// The most for excerpts of the folded steps.
    pub most_evidence: Budget,
}

/// What notes are written from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Basis {
    /// What the model sees now, which is cached.
    Surface,
    /// The earlier notes, and the originals after them.
    Originals,
    OriginalsAlone,
}

impl Order {
    pub fn until(until: Position) -> Self {
        Self {
            until,
            focus: String::new(),
            basis: Basis::Surface,
            most_evidence: budgets::EVIDENCE,
        }
    }

    /// For notes that the user has asked for.
    pub fn manual(until: Position, focus: String) -> Self {
        Self {
            focus,
            most_evidence: budgets::EVIDENCE_ON_REQUEST,
            ..Self::until(until)
        }
    }
}

#[derive(Debug, Default)]
enum State {
    #[default]
    Idle,
    Writing(Box<Job>),
    Failed(CallFault),
}

#[derive(Debug, Default)]
pub struct Summarizer {
    state: State,
    /// They outlast later jobs, so that a failed one leaves them to fall back on.
    ready: Option<ReadyNotes>,
    failed_jobs: u32,
    /// The step at which the last job began, and the conversation's model then.
    last_start: Option<(u32, Model)>,
    calls: u32,
}

impl Summarizer {
    /// The call in flight.
    pub fn call(&self) -> Option<&Ask> {
        match &self.state {
            State::Writing(job) => Some(&job.ask),
            State::Idle | State::Failed(_) => None,
        }
    }

    /// Why the last job failed.
    pub fn fault(&self) -> Option<&CallFault> {
        match &self.state {
            State::Failed(fault) => Some(fault),
            State::Idle | State::Writing(_) => None,
        }
    }

    pub fn ready(&self) -> Option<&ReadyNotes> {
        self.ready.as_ref()
    }

    /// Whether there are no notes, none in the writing, and no failure to account for that.
    pub fn is_empty_handed(&self) -> bool {
        matches!(self.state, State::Idle) && self.ready.is_none()
    }

    /// Whether an automatic job may start at this step.
    pub fn has_rested(&self, step: u32, model: &Model) -> bool {
        match &self.last_start {
            Some((started, last_model)) if last_model == model => {
                self.failed_jobs < MOST_FAILED_JOBS
                    && step >= started + (REST_STEPS << self.failed_jobs)
            }
            _ => true,
        }
    }

    /// Something has changed that may have mended the fault.
    pub fn reset_backoff(&mut self) {
        self.failed_jobs = 0;
        self.last_start = None;
        if self.fault().is_some() {
            self.state = State::Idle;
        }
    }

    /// Takes up the notes that an earlier run stored, unless this one has asked for its own.
    pub fn restore(&mut self, stored: Option<&ReadyNotes>) {
        if self.calls == 0 {
            self.ready = stored.cloned();
        }
    }

    pub fn discard_ready(&mut self) {
        self.ready = None;
    }

    /// Drops the job, and returns the id of its call.
    pub fn cancel(&mut self) -> Option<String> {
        let id = self.call()?.id.clone();
        self.state = State::Idle;
        Some(id)
    }

    /// As [`Summarizer::cancel`], for a job that was not at fault: the next may start at once.
    pub fn postpone(&mut self) -> Option<String> {
        let id = self.cancel()?;
        self.last_start = None;
        Some(id)
    }

    /// Drops ready notes that the log has taken up or overtaken, and any whose writer has seen a turn that is now
    /// excluded. Returns the id of the call to cancel.
    pub fn drop_outdated(&mut self, view: View) -> Option<String> {
        self.ready.take_if(|ready| {
            let mut later = view.history.checkpoints().skip(ready.checkpoints_before);
            ready.notes.sources.intersects(view.excluded)
                || later.any(|checkpoint| supersedes(checkpoint, ready))
        });
        match &self.state {
            State::Writing(job) if job.sources.intersects(view.excluded) => self.postpone(),
            _ => None,
        }
    }

    /// Starts a job on `route`, and returns its first call.
    pub fn start(&mut self, next: &NextRequest, route: Route, order: Order, now: u64) -> Ask {
        if self
            .last_start
            .as_ref()
            .is_some_and(|(_, model)| *model != next.route.model)
        {
            self.failed_jobs = 0;
        }
        self.last_start = Some((next.history().steps(), next.route.model.clone()));
        self.send(Box::new(Job::new(next, route, order, now)), now)
    }

    fn send(&mut self, mut job: Box<Job>, now: u64) -> Ask {
        self.calls += 1;
        job.ask.id = format!("{now}-{}", self.calls);
        let ask = job.ask.clone();
        self.state = State::Writing(job);
        ask
    }

    /// Takes the answer to the call in flight, and returns why it was not accepted. If another attempt follows, that is
    /// the new [`Summarizer::call`].
    pub fn answered(&mut self, next: &NextRequest, answer: &Answer, now: u64) -> Option<CallFault> {
        let State::Writing(mut job) = std::mem::take(&mut self.state) else {
            return None;
        };
        let fault = match job.judge(next.history(), answer) {
            Ok(ready) => {
                self.ready = Some(ready);
                self.failed_jobs = 0;
                return None;
            }
            Err(fault) => fault,
        };
        if job.revise(next, answer, &fault, now) {
            self.send(job, now);
        } else {
            self.failed_jobs += 1;
            self.state = State::Failed(fault.clone());
        }
        Some(fault)
    }
}

/// Whether a checkpoint holds these notes, or ones that they must not replace.
fn supersedes(checkpoint: &Node, ready: &ReadyNotes) -> bool {
    let Some(stamp) = checkpoint.stamp() else {
        return matches!(checkpoint.role(), Role::Foreign);
    };
    let is_correction = stamp
        .receipt
        .as_ref()
        .is_some_and(|receipt| receipt.method == Method::Correction);
    is_correction
        || stamp
            .notes
            .as_ref()
            .is_some_and(|notes| notes.call == ready.notes.call)
}
