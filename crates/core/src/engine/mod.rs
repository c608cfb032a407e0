//! The state machine: log events and inputs go in, effects come out.
//!
//! A host feeds every new event with [`Engine::follow`], then calls [`Engine::handle`] and performs the effects in
//! order. What it writes comes back as events like any other, so the engine never assumes that a write worked.

mod automatic;
mod boundary;
mod command;
mod enhance;
mod foreign;
mod guard;
mod manifest;
mod manual;
mod operation;
mod protocol;
mod recovery;

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

pub use manifest::{Manifest, RIVALS, manifest};
pub use operation::{Operation, Outcome};
pub use protocol::{Effect, Envelope, Input, Moment, Output, Reply};

use self::enhance::Enhancement;
use self::manual::Manual;
use self::recovery::Recovery;
use crate::config::Settings;
use crate::cost::{Meter, Route};
use crate::failure::Failure;
use crate::history::{History, HistoryError};
use crate::log::{self, Call, Event, Model, SessionInfo};
use crate::lookup::{self, LookupError, Recall, Search};
use crate::marks::{self, Book, CallEntry, Purpose, Record};
use crate::scene::{Running, Scene};
use crate::summary::{Answer, Summarizer};
use crate::tools::RECALL_TOOL;

/// All that is known of a conversation. It can be rebuilt from the log, the settings and the stored records.
#[derive(Debug, Default)]
pub struct Conversation {
    /// Its messages.
    pub history: History,
    /// Its measurements.
    pub meter: Meter,
    /// The user's settings.
    pub settings: Settings,
    /// Its marks, pins and calls.
    pub book: Book,
    /// Where the next request goes, if not where the last one went.
    pub route: Option<Route>,
    running: Vec<Running>,
}

impl Conversation {
    /// A conversation before its first event.
    pub fn new(info: SessionInfo) -> Self {
        Self {
            history: History::new(info),
            ..Self::default()
        }
    }

    /// Takes the next event of the log.
    pub fn follow(&mut self, event: Event) -> Result<(), HistoryError> {
        self.meter.follow(&mut self.history, event)
    }

    /// The present moment.
    pub fn scene(&self) -> Scene<'_> {
        let route = self
            .route
            .clone()
            .unwrap_or_else(|| self.meter.last_route());
        let mut policy = self
            .settings
            .policy(&route.model.provider, &route.model.model);
        policy.fold &= !self.book.own.fold_off;
        let scene = Scene::new(
            &self.history,
            &self.meter,
            route,
            policy,
            self.book.resolve(&self.history),
        );
        Scene {
            running: &self.running,
            ..scene
        }
    }
}

/// Work in flight. A restart drops it, and nothing in the log depends on it.
#[derive(Debug, Default)]
struct Work {
    summarizer: Summarizer,
    manual: Option<Manual>,
    recovery: Recovery,
    sightings: guard::Sightings,
    enhancements: Vec<Enhancement>,
    /// Cancelled calls that may still report what they cost.
    abandoned: BTreeMap<String, (Purpose, Model)>,
    summarizer_route: Option<Route>,
    /// What the user was last told is wrong.
    notice: Option<String>,
    /// Refused settings, unreadable records and the host's own warnings.
    setup_warnings: Vec<String>,
    record_warnings: Vec<String>,
}

impl Work {
    /// Tells the user, once.
    fn warn(&mut self, text: String, out: &mut Output) {
        if self.notice.as_ref() != Some(&text) {
            self.notice = Some(text.clone());
            out.push(Effect::Warn { text });
        }
    }
}

/// One conversation's engine.
#[derive(Debug, Default)]
pub struct Engine {
    /// What it knows.
    pub conversation: Conversation,
    work: Work,
}

impl Engine {
    /// An engine before its conversation's first event.
    pub fn new(info: SessionInfo) -> Self {
        Self {
            conversation: Conversation::new(info),
            work: Work::default(),
        }
    }

    /// Takes the next event of the log.
    pub fn follow(&mut self, event: Event) -> Result<(), HistoryError> {
        self.conversation.follow(event)
    }

    /// As [`Engine::handle`], for an envelope as JSON, and the texts of its uncut results in order.
    pub fn handle_json(&mut self, json: &str, texts: Vec<String>) -> serde_json::Result<Output> {
        let mut envelope: Envelope = match log::from_js(json) {
            Ok(envelope) => envelope,
            // JavaScript writes valid JSON, so this is a model's or a browser's value that nests too deep.
            Err(error) if error.is_syntax() => {
                let reply = Some(Reply::Done {
                    outcome: Outcome::error(format!("Not a valid request: {error}.")),
                });
                return Ok(Output {
                    reply,
                    acting: self.conversation.scene().policy.engine,
                    ..Output::default()
                });
            }
            Err(error) => return Err(error),
        };
        if let Input::Boundary {
            moment: Moment::Step { uncut, .. },
            ..
        } = &mut envelope.input
        {
            uncut
                .iter_mut()
                .zip(texts)
                .for_each(|(uncut, text)| uncut.text = text);
        }
        Ok(self.handle(envelope))
    }

    /// Decides what to do about an input.
    pub fn handle(
        &mut self,
        Envelope {
            now,
            route,
            running,
            input,
        }: Envelope,
    ) -> Output {
        let mut out = Output::default();
        self.conversation.route = route.or(self.conversation.route.take());
        if let Some(running) = running {
            self.conversation.running = running;
        }
        let in_flight = self
            .work
            .summarizer
            .call()
            .map(|ask| (ask.id.clone(), (Purpose::Summary, ask.model.clone())));
        out.reply = self.dispatch(input, now, &mut out);
        let was_cancelled = |id: &String| {
            out.effects
                .iter()
                .any(|e| matches!(e, Effect::Cancel { id: gone } if gone == id))
        };
        self.work
            .abandoned
            .extend(in_flight.filter(|(id, _)| was_cancelled(id)));
        out.acting = self.conversation.scene().policy.engine;
        out
    }

    fn dispatch(&mut self, input: Input, now: u64, out: &mut Output) -> Option<Reply> {
        let refusal = |message: String| Reply::Refusal {
            failure: Failure {
                message,
                ..Failure::default()
            },
        };
        match input {
            Input::Configure { settings, warnings } => self.configure(&settings, warnings),
            Input::Identify => {
                return Some(Reply::Identity {
                    root: marks::root(&self.conversation.history),
                });
            }
            Input::Restore {
                records,
                annotations,
            } => self.restore(&records, &annotations, now, out),
            Input::Boundary { moment, round } => {
                if self
                    .conversation
                    .book
                    .lacks_anchor(&self.conversation.history)
                {
                    self.store(now, out);
                }
                self.work
                    .boundary(self.conversation.scene(), &moment, round, now, out);
            }
            Input::StoppedForLength { output_tokens } => {
                let failure = self
                    .work
                    .recovery
                    .length_stop(&self.conversation.scene(), output_tokens)?;
                return Some(Reply::Refusal { failure });
            }
            Input::Described { route } => self.work.summarizer_route = Some(route),
            Input::Answered { answer } => self.answered(&answer, now, out),
            Input::Guard { name, args } => {
                let (scene, call) = (self.conversation.scene(), Call::new("", name, args));
                return guard::objection(&scene, &mut self.work.sightings, &call).map(refusal);
            }
            Input::Tool { name, args } => {
                return Some(
                    self.look_up(&name, &args)
                        .unwrap_or_else(|e| refusal(e.to_string())),
                );
            }
            Input::ForeignSummary { ids } => {
                return foreign::filtered(&self.conversation.scene(), &ids)
                    .map(|messages| Reply::Messages { messages });
            }
            Input::Command { ticket, name, text } => {
                return Some(self.command(ticket, &name, &text, now, out));
            }
            Input::Operate { ticket, operation } => {
                let operation = Operation::deserialize(operation)
                    .map_err(|error| format!("Not a valid request: {error}."));
                return Some(self.operate(ticket, false, operation, now, out));
            }
            Input::Abandon { ticket } => self.work.abandon(ticket, out),
        }
        None
    }

    fn configure(&mut self, given: &Value, warnings: Vec<String>) {
        let (settings, errors) = Settings::parse_lenient(given);
        if settings != self.conversation.settings {
            self.work.summarizer.forgive();
            (self.work.summarizer_route, self.work.notice) = (None, None);
        }
        self.conversation.settings = settings;
        self.work.setup_warnings = errors
            .iter()
            .map(|error| format!("A setting is ignored: {error}."))
            .chain(warnings)
            .collect();
    }

    fn restore(
        &mut self,
        stored: &[Value],
        annotations: &BTreeMap<String, Value>,
        now: u64,
        out: &mut Output,
    ) {
        let mut records = Vec::new();
        self.work.record_warnings.clear();
        for value in stored {
            match Record::read(value) {
                Ok(record) => records.push(record),
                Err(error) => {
                    let text = format!(
                        "The stored record {} is left as it is and not used: {error}.",
                        value["key"]
                    );
                    self.work.record_warnings.push(text.clone());
                    out.push(Effect::Warn { text });
                }
            }
        }
        let conversation = &mut self.conversation;
        conversation.book = Book::open(&conversation.history, records);
        if conversation.book.import(&conversation.history, annotations) {
            self.store(now, out);
        }
    }

    fn store(&mut self, now: u64, out: &mut Output) {
        out.push(Effect::Store {
            record: Box::new(self.conversation.book.seal(&self.conversation.history, now)),
        });
    }

    fn answered(&mut self, answer: &Answer, now: u64, out: &mut Output) {
        let scene = self.conversation.scene();
        let work = &mut self.work;
        let summary_model = work
            .summarizer
            .call()
            .filter(|ask| ask.id == answer.id)
            .map(|ask| ask.model.clone());
        let (purpose, model, failure) = if let Some(model) = summary_model {
            (
                Purpose::Summary,
                model,
                work.summary_answered(&scene, answer, now, out),
            )
        } else if let Some(at) = work
            .enhancements
            .iter()
            .position(|job| job.call_id == answer.id)
        {
            let job = work.enhancements.remove(at);
            (Purpose::Enhance, job.model.clone(), job.finish(answer, out))
        } else if let Some((purpose, model)) = work.abandoned.remove(&answer.id) {
            (purpose, model, Some("it was cancelled".to_owned()))
        } else {
            return;
        };
        let entry = CallEntry {
            id: answer.id.clone(),
            at: now,
            purpose,
            model,
            usage: answer.usage,
            failure,
        };
        self.conversation.book.own.calls.push(entry);
        self.store(now, out);
    }

    fn look_up(&self, tool: &str, args: &Value) -> Result<Reply, LookupError> {
        let scene = self.conversation.scene();
        Ok(if tool == RECALL_TOOL {
            let most = Some(lookup::page_tokens(&scene));
            let page = lookup::recall(
                scene.history,
                &scene.excluded,
                &Recall::deserialize(args)?,
                most,
            )?;
            Reply::Content {
                text: page.to_string(),
                images: page.images,
            }
        } else {
            let found = lookup::find(scene.history, &scene.excluded, &Search::deserialize(args)?)?;
            Reply::Content {
                text: found.to_string(),
                images: Vec::new(),
            }
        })
    }
}
