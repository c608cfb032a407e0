//! Getting notes from a model: one job at a time, a few attempts each, and a rest after failures.

mod ignore;
mod request;

use serde::Deserialize;
use ts_rs::TS;

pub use request::{Ask, Said, log, size};

use self::request::{Brief, Form};
use crate::checkpoint::notes;
use crate::config::ExclusionMode;
use crate::cost::Route;
use crate::failure::{Cause, Failure};
use crate::history::Ix;
use crate::log::{Model, Notes, Turns, Usage};
use crate::marks::{leaks, notes_expose};
use crate::scene::Scene;
use crate::tokens::Tokens;
use crate::{secrets, text};

/// The most calls for one set of notes.
pub const MOST_ATTEMPTS: u32 = 4;
const MOST_PASSING_FAULTS: u32 = 2;
/// For all attempts together.
const DEADLINE_MS: u64 = 300_000;
/// After this many failed jobs in a row, only the user or a change of model or settings starts another.
const MOST_FAILED_JOBS: u32 = 3;
/// The steps between two automatic jobs; doubled by each failure.
const REST_STEPS: u32 = 8;

/// What came back from a model call.
#[derive(Clone, Debug, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
#[ts(optional_fields)]
pub struct Answer {
    /// The [`Ask`]'s id.
    pub id: String,
    /// Its text, without reasoning.
    pub text: String,
    /// Whether it called a tool.
    pub called_tool: bool,
    /// Whether it stopped at the output cap.
    pub was_cut: bool,
    /// Whether the deadline passed.
    pub timed_out: bool,
    /// Why it failed.
    pub failure: Option<Failure>,
    /// What it cost.
    pub usage: Option<Usage>,
}

impl Answer {
    /// Why the call did not run to a proper end, if it did not.
    pub fn fault(&self) -> Option<String> {
        let reason = match &self.failure {
            _ if self.timed_out => "the model did not finish in time",
            Some(failure) => {
                return Some(text::opening(
                    &secrets::mask(text::head(&failure.message, 2000)),
                    300,
                ));
            }
            None if self.called_tool => "the model called a tool instead of answering",
            None if self.was_cut => "the model's answer was cut off at the output limit",
            None => return None,
        };
        Some(reason.to_owned())
    }
}

/// Accepted notes that no checkpoint holds yet.
#[derive(Clone, Debug)]
pub struct Ready {
    /// The notes.
    pub notes: Notes,
    /// Who wrote them, and what that cost.
    pub call: (Model, Option<Usage>),
}

/// What the notes are wanted for.
#[derive(Clone, Debug, Default)]
pub struct Wish {
    /// What the user wants them to dwell on.
    pub focus: String,
    /// Where the checkpoint is expected to end, on the surface.
    pub until: usize,
    /// Whether to write them from the originals, without the earlier notes.
    pub afresh: bool,
}

#[derive(Debug)]
struct Job {
    brief: Brief,
    ask: Ask,
    started: u64,
    attempts: u32,
    passing_faults: u32,
    input: Tokens,
    last_turn: u32,
}

/// The state of the summary calls of one conversation.
#[derive(Debug, Default)]
pub struct Summarizer {
    job: Option<Job>,
    /// Notes waiting for their checkpoint.
    pub ready: Option<Ready>,
    /// Why the last job failed.
    pub failure: Option<String>,
    failed_jobs: u32,
    last_start: Option<(u32, Model)>,
    serial: u32,
}

impl Summarizer {
    /// The call in flight.
    pub fn call(&self) -> Option<&Ask> {
        self.job.as_ref().map(|job| &job.ask)
    }

    /// Whether an automatic job may start.
    pub fn may_start(&self, scene: &Scene) -> bool {
        let has_rested = |(step, model): &(u32, Model)| {
            *model != scene.route.model
                || self.failed_jobs < MOST_FAILED_JOBS
                    && scene.history.steps() >= step + (REST_STEPS << self.failed_jobs)
        };
        self.job.is_none()
            && self.ready.is_none()
            && self.last_start.as_ref().is_none_or(has_rested)
    }

    /// Something has changed that may have mended the fault.
    pub fn forgive(&mut self) {
        (self.failed_jobs, self.last_start) = (0, None);
    }

    /// Drops the job, and returns the id of its call.
    pub fn cancel(&mut self) -> Option<String> {
        self.job.take().map(|job| job.ask.id)
    }

    /// Drops notes, written or in the writing, whose writer has seen a turn that is now excluded.
    pub fn drop_exposed(&mut self, scene: &Scene) -> Option<String> {
        self.ready
            .take_if(|ready| notes_expose(&ready.notes, &scene.excluded));
        let is_exposed =
            |job: &mut Job| notes_expose(&job.notes(scene, String::new()), &scene.excluded);
        let job = self.job.take_if(is_exposed)?;
        self.last_start = None;
        Some(job.ask.id)
    }

    /// Starts a job on `route`, and returns its first call.
    pub fn start(&mut self, scene: &Scene, route: Route, wish: Wish, now: u64) -> Ask {
        let history = scene.history;
        let withheld: Turns = scene.excluded_before(wish.until, true);
        let seen = Scene {
            excluded: withheld.clone(),
            ..scene.clone()
        };
        let is_cached = route.model == scene.route.model && !scene.cache_is_cold() && !wish.afresh;
        // The newest results have not been sent yet. They will be in the tail, so the notes can do without them.
        let cached = request::last_cached(scene, &history.units(), history.surface().len());
        let until = if wish.afresh {
            wish.until
        } else {
            cached.max(wish.until)
        };
        let end: Ix = history.at(until.max(1) - 1).covers.end;
        let mut hidden = (0..until)
            .map(|at| history.at(at))
            .filter(|node| seen.hides(node))
            .peekable();
        let may_instruct = hidden.peek().is_some() && !hidden.any(|node| node.is_checkpoint());
        let form = match scene.policy.exclusion {
            _ if !is_cached => Form::Plain,
            ExclusionMode::Instruct if may_instruct => Form::Instructed,
            _ => Form::Cached,
        };
        if self
            .last_start
            .as_ref()
            .is_some_and(|(_, model)| *model != scene.route.model)
        {
            self.failed_jobs = 0;
        }
        self.last_start = Some((history.steps(), scene.route.model.clone()));
        (self.ready, self.failure) = (None, None);
        let brief = Brief {
            form,
            route,
            focus: wish.focus,
            withheld,
            end,
            afresh: wish.afresh,
            squeeze: 1.0,
        };
        let ask = request::compose(scene, &brief);
        let input = history.tokens(history.head()..until.max(history.head()));
        self.send(
            Job {
                brief,
                ask,
                started: now,
                attempts: 0,
                passing_faults: 0,
                input,
                last_turn: history.last_turn(),
            },
            now,
        )
    }

    fn send(&mut self, mut job: Job, now: u64) -> Ask {
        self.serial += 1;
        job.attempts += 1;
        job.ask.id = format!("{now}-{}", self.serial);
        job.ask.deadline_ms = (job.started + DEADLINE_MS).saturating_sub(now);
        self.job.insert(job).ask.clone()
    }

    /// Takes the answer to the call in flight. Returns why it was not accepted, and the next call if there is one.
    pub fn answered(
        &mut self,
        scene: &Scene,
        answer: &Answer,
        now: u64,
    ) -> (Option<String>, Option<Ask>) {
        let Some(mut job) = self.job.take() else {
            return (None, None);
        };
        let (reason, has_leaked) = match job.judge(scene, answer) {
            Ok(notes) => {
                self.ready = Some(Ready {
                    notes,
                    call: (job.ask.model, answer.usage),
                });
                self.failed_jobs = 0;
                return (None, None);
            }
            Err(rejection) => rejection,
        };
        let has_time = !answer.timed_out && now + 10_000 < job.started + DEADLINE_MS;
        if job.attempts < MOST_ATTEMPTS && has_time && job.revise(scene, answer, has_leaked) {
            return (Some(reason), Some(self.send(job, now)));
        }
        self.failed_jobs += 1;
        self.failure = Some(reason.clone());
        (Some(reason), None)
    }
}

impl Job {
    fn notes(&self, scene: &Scene, text: String) -> Notes {
        let through = scene.history[self.brief.end - 1].message.id.clone();
        Notes {
            text,
            through,
            last_turn: self.last_turn,
            withheld: self.brief.withheld.clone(),
            call: Some(self.ask.id.clone()),
            corrected: false,
        }
    }

    /// The notes, or why there are none and whether that is a leak.
    fn judge(&self, scene: &Scene, answer: &Answer) -> Result<Notes, (String, bool)> {
        if let Some(fault) = answer.fault() {
            return Err((fault, false));
        }
        let text = notes::accept(&answer.text, self.input, self.ask.max_tokens)
            .map_err(|flaw| (flaw.to_string(), false))?;
        if self.brief.form == Form::Instructed
            && !leaks(scene.history, &text, &self.brief.withheld).is_empty()
        {
            return Err(("the notes held text from an excluded turn".to_owned(), true));
        }
        Ok(self.notes(scene, text))
    }

    /// Changes the call so that it may work, or says that nothing would help.
    fn revise(&mut self, scene: &Scene, answer: &Answer, has_leaked: bool) -> bool {
        let brief = &mut self.brief;
        let is_elsewhere = brief.route.model != scene.route.model;
        match answer.failure.as_ref().map(Failure::cause) {
            Some(Cause::Transient) if self.passing_faults < MOST_PASSING_FAULTS => {
                self.ask.delay_ms = 1000 * 3u64.pow(self.passing_faults);
                self.passing_faults += 1;
                return true;
            }
            Some(Cause::Transient | Cause::Denied | Cause::Other) if is_elsewhere => {
                brief.route = scene.route.clone()
            }
            Some(Cause::Transient | Cause::Denied | Cause::Cancelled) => return false,
            Some(Cause::OutputCap { max }) => {
                brief.route.max_tokens =
                    Some(max.unwrap_or(Tokens::MAX).min(self.ask.max_tokens * 2 / 3));
            }
            Some(Cause::Effort) if self.ask.effort.is_some() => {
                brief.route.efforts.clear();
                brief.form = Form::Plain;
            }
            Some(Cause::Overflow {
                window: Some(window),
                ..
            }) if brief.route.window != Some(window) => {
                (brief.route.window, brief.form) = (Some(window), Form::Plain);
            }
            Some(Cause::Overflow { .. } | Cause::TooManyBytes) => {
                (brief.squeeze, brief.form) = (brief.squeeze * 0.4, Form::Plain);
            }
            _ if has_leaked => brief.form = Form::Cached,
            _ if brief.form == Form::Plain && self.attempts > 1 => return false,
            _ => brief.form = Form::Plain,
        }
        // The surface may have been compacted meanwhile; the originals are always there.
        if scene.history.stand_in(brief.end - 1).covers.end != brief.end {
            brief.form = Form::Plain;
        }
        brief.withheld.extend(&scene.excluded);
        self.last_turn = scene.history.last_turn();
        self.ask = request::compose(scene, brief);
        true
    }
}
