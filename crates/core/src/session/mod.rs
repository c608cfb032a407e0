//! The state machine: log events and inputs go in, effects come out.
//!
//! A host feeds every new event with [`Engine::follow`], then calls [`Engine::handle`] and performs the effects in
//! order. What it writes comes back as events like any other, so the engine never assumes that a write worked.

mod automatic;
mod boundary;
mod call;
mod commands;
mod conversation;
mod enhance;
mod files;
mod foreign;
mod guard;
mod manual;
mod memory_host;
mod messages;
mod overlap;
mod protocol;
mod recovery;
mod summary;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

pub use call::{Answer, Ask, Said};
pub use commands::{Command, Pin, pins};
pub use conversation::Conversation;
pub use foreign::Filtered;
pub use guard::WriteRefusal;
pub use memory_host::{MemoryHost, Summarize};
pub use messages::{CommandError, Confirmation, LargestPart, Warning};
pub use protocol::{Effect, Input, Moment, Output, RequestChanges, StreamEnd};
pub use summary::MOST_ATTEMPTS;

use self::enhance::Enhancement;
use self::manual::Manual;
use self::overlap::Overlap;
use self::recovery::Recovery;
use self::summary::Summarizer;
use crate::lookup::{self, Findings, LookupError, OutputStore, Recall, Recalled, Search};
use crate::marks::{CallEntry, Purpose, Records};
use crate::model::{Call, CallFault, Counting, Event, Failure, HistoryError, Model, SessionInfo};
use crate::policy::Settings;
use crate::provider::Route;
use crate::render::Disk;

/// Work in flight. A restart drops it, and nothing in the log depends on it.
#[derive(Debug, Default)]
struct Work {
    summarizer: Summarizer,
    summarizer_route: Option<Route>,
    manual: Option<Manual>,
    recovery: Recovery,
    overlap: Overlap,
    enhancements: Vec<Enhancement>,
    /// Lasts until the request is under its trigger again.
    size_warning: Option<Warning>,
}

/// What the engine is doing, and what is wrong.
#[derive(Clone, Debug, Default)]
pub struct Activity {
    /// A compaction that the user asked for is pending.
    pub is_compacting: bool,
    pub is_summarizing: bool,
    pub warnings: Vec<Warning>,
}

/// One conversation's engine.
pub struct Engine {
    pub conversation: Conversation,
    pub outputs: Box<dyn OutputStore + Send>,
    work: Work,
    /// The files in use, from when the host has read them until the end of that boundary.
    disk: Option<Disk>,
    files_shown: guard::FilesShown,
    /// By id, the calls that have not been answered. A cancelled one still reports what it cost.
    calls: BTreeMap<String, (Purpose, Model)>,
}

impl Engine {
    pub fn new(info: SessionInfo, outputs: Box<dyn OutputStore + Send>) -> Self {
        Self {
            conversation: Conversation::new(info, Counting::Exact),
            outputs,
            work: Work::default(),
            disk: None,
            files_shown: guard::FilesShown::default(),
            calls: BTreeMap::new(),
        }
    }

    pub fn follow(&mut self, event: Event) -> Result<(), HistoryError> {
        self.conversation.log.follow(event)
    }

    pub fn configure(&mut self, settings: Settings) {
        if settings != self.conversation.settings {
            self.work.summarizer.reset_backoff();
            self.work.summarizer_route = None;
            self.work.size_warning = None;
            self.work.overlap.forget_queueing();
        }
        self.conversation.settings = settings;
    }

    pub fn handle(&mut self, input: Input, now: u64) -> Output {
        let mut out = Output::default();
        match input {
            Input::Restore { records, imported } => {
                self.conversation.records = Records::open(&self.conversation.log.history, records);
                self.work
                    .summarizer
                    .restore(self.conversation.records.own.notes.as_ref());
                if self.conversation.records.import(imported) {
                    self.store(now, &mut out);
                }
            }
            Input::Boundary { moment, round } => {
                if self
                    .conversation
                    .records
                    .lacks_anchor(&self.conversation.log.history)
                {
                    self.store(now, &mut out);
                }
                let disk = self.disk.take().filter(|_| round > 0);
                let mut next = self.conversation.next_request();
                next.disk = disk.as_ref();
                self.work
                    .boundary(next, &moment, round, &*self.outputs, now, &mut out);
                self.disk = disk.filter(|_| out.again);
            }
            Input::TurnEnded { first_chunk_ms } => {
                self.work.turn_ended(
                    &self.conversation.next_request(),
                    first_chunk_ms,
                    now,
                    &mut out,
                );
            }
            Input::Described { route } => self.work.summarizer_route = Some(route),
            Input::FilesRead { disk } => self.disk = Some(disk),
            Input::Answered { answer } => self.answered(&answer, now, &mut out),
            Input::Command {
                ticket,
                command,
                command_id,
            } => self.command(ticket, command, command_id, now, &mut out),
            Input::Abandon { ticket } => self.work.abandon(ticket, &mut out),
        }
        for effect in &out.effects {
            if let Effect::Ask { ask } = effect {
                self.calls
                    .insert(ask.id.clone(), (ask.purpose, ask.model.clone()));
            }
        }
        out
    }

    fn store(&mut self, now: u64, out: &mut Output) {
        let record = self
            .conversation
            .records
            .finish(&self.conversation.log.history, now);
        out.effects.push(Effect::Store {
            record: Box::new(record),
        });
    }

    fn answered(&mut self, answer: &Answer, now: u64, out: &mut Output) {
        let Some((purpose, model)) = self.calls.remove(&answer.id) else {
            return;
        };
        let failure = if self
            .work
            .summarizer
            .call()
            .is_some_and(|ask| ask.id == answer.id)
        {
            self.work
                .summary_answered(&self.conversation.next_request(), answer, now, out)
        } else if let Some(index) = self
            .work
            .enhancements
            .iter()
            .position(|job| job.call_id == answer.id)
        {
            self.work.enhancements.remove(index).finish(answer, out)
        } else {
            Some(CallFault::Cancelled)
        };
        let record = &mut self.conversation.records.own;
        record.calls.push(CallEntry {
            id: answer.id.clone(),
            at: now,
            purpose,
            model,
            usage: answer.usage,
            failure,
        });
        record.notes = self.work.summarizer.ready().cloned();
        self.store(now, out);
    }

    /// The failure to report for a step's stream that is about to end in this way, if not its own.
    pub fn review_stream_end(&self, end: &StreamEnd) -> Option<Failure> {
        let next = self.conversation.next_request();
        match end {
            StreamEnd::Length { output } => self.work.recovery.length_stop(&next, *output),
            StreamEnd::Failed { failure } => self.work.overlap.collision(&next, failure),
        }
    }

    /// Why a call must not run, if it must not.
    pub fn guard(&mut self, call: &Call) -> Option<WriteRefusal> {
        let history = &self.conversation.log.history;
        guard::copied_marker(history, call).or_else(|| {
            let is_ours = self.conversation.policy().engine;
            guard::blind_overwrite(history, &mut self.files_shown, call).filter(|_| is_ours)
        })
    }

    /// Another engine's request for a summary of the messages with these ids, without the excluded turns, if it holds
    /// any.
    pub fn filter_foreign_summary(&self, ids: &[String]) -> Option<Vec<Filtered>> {
        foreign::filtered(&self.conversation.next_request(), ids)
    }

    /// The model's `search_history`.
    pub fn search(&self, search: &Search) -> Result<Findings, LookupError> {
        lookup::find(
            self.conversation.next_request().view(),
            &*self.outputs,
            search,
        )
    }

    /// The model's `recall`.
    pub fn recall(&self, recall: &Recall) -> Result<Recalled, LookupError> {
        let next = self.conversation.next_request();
        lookup::recall(
            next.view(),
            &*self.outputs,
            recall,
            Some(next.page_tokens()),
        )
    }

    pub fn activity(&self) -> Activity {
        let next = self.conversation.next_request();
        let too_large = self
            .work
            .size_warning
            .clone()
            .filter(|_| next.size() >= next.limits.trigger);
        let no_notes = self.work.summarizer.fault().cloned().map(Warning::NoNotes);
        Activity {
            is_compacting: self.work.manual.is_some(),
            is_summarizing: self.work.summarizer.call().is_some(),
            warnings: no_notes.into_iter().chain(too_large).collect(),
        }
    }
}
