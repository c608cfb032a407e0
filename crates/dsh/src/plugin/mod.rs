//! The engine as the plugin drives it: DSH's events and the protocol's inputs go in, and its outputs come out.

mod full_texts;
mod manifest;
mod messages;
mod operation;
mod protocol;
mod slash;
mod status;

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use tideline_core::lookup::{LookupError, NoOutputs, OutputStore, Recall, Search};
use tideline_core::marks;
use tideline_core::model::{Failure, HistoryError, RECALL_TOOL, SessionInfo};
use tideline_core::plan::Uncut;
use tideline_core::policy::{SettingError, Settings};
use tideline_core::session::{self, Effect, Engine, StreamEnd};

use self::full_texts::FullTexts;
pub use self::manifest::{check_settings, manifest};
pub use self::messages::HostMessage;
use self::operation::{Operation, Outcome};
use self::protocol::{CutResult, Envelope, Input, Moment};
pub use self::protocol::{Location, Output, Reply};
pub use self::status::{describe_fill, describe_learned_limits, describe_pins};
use crate::home::{optimizer_marks, read_record};
use crate::log::{self, DecodeError, Decoder, Depth, HostFailure};
use crate::tools;

/// A fault after which the plugin cannot serve the conversation.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error(transparent)]
    Decode(#[from] DecodeError),
    #[error(transparent)]
    History(#[from] HistoryError),
    #[error(transparent)]
    Input(#[from] serde_json::Error),
}

/// One conversation in the plugin.
pub struct Plugin {
    engine: Engine,
    decoder: Decoder,
    full_texts: Option<FullTexts>,
    /// Refused settings, and what the host has reported.
    setup_warnings: Vec<HostMessage>,
    record_warnings: Vec<HostMessage>,
    /// Lasts until a text has been stored again.
    output_warning: Option<HostMessage>,
}

impl Plugin {
    /// Without a location, results stay as DSH cut them.
    pub fn new(info: SessionInfo, location: Option<Location>) -> Self {
        let full_texts = location.map(|location| FullTexts::new(&info, location));
        let outputs: Box<dyn OutputStore + Send> = match &full_texts {
            Some(full_texts) => Box::new(full_texts.outputs.clone()),
            None => Box::new(NoOutputs),
        };
        Self {
            decoder: Decoder::new(&info, Depth::Whole),
            engine: Engine::new(info, outputs),
            full_texts,
            setup_warnings: Vec::new(),
            record_warnings: Vec::new(),
            output_warning: None,
        }
    }

    /// Takes the next events, one to a line. `last_text` is that of the last one, if it has travelled apart.
    pub fn follow(&mut self, events: &str, mut last_text: Option<String>) -> Result<(), Fault> {
        let mut lines = events.lines().peekable();
        while let Some(line) = lines.next() {
            let text = if lines.peek().is_none() {
                last_text.take()
            } else {
                None
            };
            self.engine
                .follow(self.decoder.decode_with_text(line, text)?)?;
        }
        Ok(())
    }

    /// Takes an envelope as JSON, and the texts of its uncut results in order.
    pub fn handle(&mut self, json: &str, texts: Vec<String>) -> Result<Output, Fault> {
        let mut output = match log::from_js::<Envelope>(json) {
            Ok(Envelope {
                now,
                route,
                running,
                input,
            }) => {
                let conversation = &mut self.engine.conversation;
                conversation.route = route.or(conversation.route.take());
                if let Some(running) = running {
                    conversation.running = running;
                }
                self.dispatch(input, texts, now)
            }
            // JavaScript writes valid JSON, so this is a model's or a browser's value that nests too deep.
            Err(error) if error.is_syntax() => Outcome::error(HostMessage::BadRequest {
                cause: error.to_string(),
            })
            .into(),
            Err(error) => return Err(error.into()),
        };
        output.acting = self.engine.conversation.policy().engine;
        Ok(output)
    }

    fn dispatch(&mut self, input: Input, texts: Vec<String>, now: u64) -> Output {
        let history = &self.engine.conversation.log.history;
        let input = match input {
            Input::Configure { settings, warnings } => return self.configure(&settings, warnings),
            Input::Identify => {
                return Some(Reply::Identity {
                    root: marks::root(history),
                })
                .into();
            }
            Input::Restore {
                records,
                annotations,
            } => return self.restore(records, &annotations, now),
            Input::Boundary { moment, round } => return self.boundary(moment, round, texts, now),
            Input::StoppedForLength { usage } => {
                let output = log::output_tokens(&usage);
                return refusal(output.and_then(|output| {
                    self.engine.review_stream_end(&StreamEnd::Length { output })
                }));
            }
            Input::Failing { failure } => {
                return refusal(self.engine.review_stream_end(&StreamEnd::Failed {
                    failure: failure.into(),
                }));
            }
            Input::Guard { name, args } => {
                let call = tools::call(String::new(), name, args, self.decoder.cwd());
                return self.engine.guard(&call).map(tool_error).into();
            }
            Input::Tool { name, args } => {
                return Some(self.look_up(&name, &args).unwrap_or_else(tool_error)).into();
            }
            Input::ForeignSummary { ids } => {
                return self
                    .engine
                    .filter_foreign_summary(&ids)
                    .map(|messages| Reply::Messages { messages })
                    .into();
            }
            Input::Command { ticket, name, text } => {
                return self.slash_command(ticket, &name, text.trim(), now);
            }
            Input::Operate { ticket, operation } => {
                return match Operation::deserialize(operation) {
                    Ok(operation) => self.operate(operation, ticket, None, now),
                    Err(error) => Outcome::error(HostMessage::BadRequest {
                        cause: error.to_string(),
                    })
                    .into(),
                };
            }
            Input::TurnEnded { first_chunk_ms } => session::Input::TurnEnded { first_chunk_ms },
            Input::Described { route } => session::Input::Described { route },
            Input::FilesRead { disk } => session::Input::FilesRead { disk },
            Input::Answered { answer } => session::Input::Answered {
                answer: answer.into(),
            },
            Input::Abandon { ticket } => session::Input::Abandon { ticket },
        };
        self.engine.handle(input, now).into()
    }

    fn configure(&mut self, given: &Value, warnings: Vec<HostMessage>) -> Output {
        let (mut settings, errors) = Settings::parse_lenient(given);
        // Two engines must never both act.
        if warnings.contains(&HostMessage::Ceded) {
            settings.leave_compaction_to_the_host();
        }
        self.engine.configure(settings);
        let ignored = |SettingError {
                           key,
                           value,
                           allowed,
                       }| HostMessage::SettingIgnored {
            key,
            value,
            allowed,
        };
        self.setup_warnings = errors.into_iter().map(ignored).chain(warnings).collect();
        Output::default()
    }

    fn restore(
        &mut self,
        stored: Vec<Value>,
        annotations: &BTreeMap<String, Value>,
        now: u64,
    ) -> Output {
        let mut records = Vec::new();
        self.record_warnings.clear();
        for value in stored {
            let key = value["key"].to_string();
            match read_record(value) {
                Ok(record) => records.push(record),
                Err(error) => self.record_warnings.push(HostMessage::RecordUnreadable {
                    key,
                    cause: error.to_string(),
                }),
            }
        }
        let history = &self.engine.conversation.log.history;
        if let Some(Err(error)) = self
            .full_texts
            .as_mut()
            .map(|full_texts| full_texts.claim_inherited(history))
        {
            self.output_warning = Some(HostMessage::OutputNotStored {
                cause: error.to_string(),
            });
        }
        let imported = optimizer_marks(&history.info.id, annotations);
        let mut output = Output::from(
            self.engine
                .handle(session::Input::Restore { records, imported }, now),
        );
        output
            .warnings
            .extend(self.record_warnings.iter().map(ToString::to_string));
        output
    }

    fn boundary(&mut self, moment: Moment, round: u32, texts: Vec<String>, now: u64) -> Output {
        let engine = &mut self.engine;
        let mut run = |moment| engine.handle(session::Input::Boundary { moment, round }, now);
        let (incoming, results, first_chunk_ms) = match moment {
            Moment::Idle => return run(session::Moment::Idle).into(),
            Moment::Refused { failure } => {
                return run(session::Moment::Refused {
                    failure: failure.into(),
                })
                .into();
            }
            Moment::Step {
                incoming,
                uncut,
                first_chunk_ms,
            } => (incoming, uncut, first_chunk_ms),
        };
        let mut step = |uncut| {
            run(session::Moment::Step {
                incoming: incoming.clone(),
                uncut,
                first_chunk_ms,
            })
        };
        let Some(full_texts) = self.full_texts.as_ref().filter(|_| !results.is_empty()) else {
            return step(Vec::new()).into();
        };
        let whole = |(result, text): (CutResult, String)| Uncut {
            call_id: result.call_id,
            key: result.message_id,
            text: text.into(),
        };
        let uncut: Vec<Uncut> = results.into_iter().zip(texts).map(whole).collect();
        // Storing megabytes takes as long as previewing them, and the step waits for both.
        let (mut output, (stored, warning)) =
            rayon::join(|| step(uncut.clone()), || full_texts.store(&uncut));
        if stored.len() < uncut.len() {
            // No preview may promise a text that was not stored.
            output
                .effects
                .retain(|effect| !matches!(effect, Effect::Write { .. }));
            let earlier = std::mem::replace(&mut output, step(stored));
            output.effects.splice(..0, earlier.effects);
        }
        let mut output = Output::from(output);
        output
            .warnings
            .extend(warning.iter().map(ToString::to_string));
        self.output_warning = warning;
        output
    }

    fn slash_command(&mut self, ticket: String, name: &str, text: &str, now: u64) -> Output {
        let mut output = match slash::parse(name, text) {
            Ok(operation) => self.operate(operation, ticket.clone(), Some(ticket), now),
            Err(usage) => Outcome::error(usage).into(),
        };
        output.reply = output.reply.map(|reply| match reply {
            Reply::Done { outcome } => Reply::Done {
                outcome: slash::in_words(name, &self.engine.conversation.log.history, outcome),
            },
            other => other,
        });
        output
    }

    fn look_up(&self, tool: &str, args: &Value) -> Result<Reply, LookupError> {
        let (text, images, stamp) = if tool == RECALL_TOOL {
            let page = self.engine.recall(&Recall::deserialize(args)?)?;
            (page.to_string(), page.images.clone(), page.stamp())
        } else {
            let findings = self.engine.search(&Search::deserialize(args)?)?;
            (findings.to_string(), Vec::new(), findings.stamp())
        };
        Ok(Reply::Content {
            text,
            images,
            stamp: Box::new(stamp),
        })
    }
}

fn refusal(failure: Option<Failure>) -> Output {
    failure
        .map(|failure| Reply::Refusal {
            failure: failure.into(),
        })
        .into()
}

fn tool_error(error: impl ToString) -> Reply {
    Reply::Refusal {
        failure: HostFailure {
            message: error.to_string(),
            ..HostFailure::default()
        },
    }
}
