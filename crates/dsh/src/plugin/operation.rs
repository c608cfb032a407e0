//! Everything that the user can do or ask, whether by a command or in the web interface.

use serde::{Deserialize, Serialize};
use tideline_analysis::{self as analysis, Activity, Gauge, Report, TurnList, TurnSteps};
use tideline_core::lookup::{self, Findings, Recall, Recalled, Search};
use tideline_core::marks::{Mark, TurnListError, View};
use tideline_core::model::Receipt;
use tideline_core::session::{Command, CommandError, Confirmation, Input};
use ts_rs::TS;

use super::Plugin;
use super::protocol::{Output, Reply};
use crate::stock;

#[derive(Clone, Debug, Deserialize, TS)]
#[serde(
    tag = "kind",
    rename_all = "camelCase",
    rename_all_fields = "camelCase"
)]
pub enum Operation {
    /// How full the window is. Cheap enough to ask at every step.
    Gauge,
    /// What fills it, and what it has cost.
    Report,
    Turns,
    /// A page of one turn's messages, after the first `skip`.
    Steps {
        turn: u32,
        skip: usize,
    },
    /// Searches everything, excluded turns too.
    Search {
        search: Search,
    },
    /// A page of an original, excluded or not.
    Original {
        recall: Recall,
    },
    // The rest are the core's commands.
    Mark {
        turns: String,
        mark: Option<Mark>,
    },
    Pin {
        text: String,
    },
    Unpin {
        number: usize,
    },
    Fold {
        on: bool,
    },
    Compact {
        focus: String,
        instant: bool,
    },
    Redo {
        focus: String,
    },
    Correct {
        notes: String,
    },
    Enhance {
        draft: String,
    },
}

/// How an operation ended.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(tag = "kind", rename_all = "camelCase")]
#[ts(export)]
pub enum Outcome {
    Error {
        text: String,
    },
    Text {
        text: String,
    },
    Compacted {
        text: String,
        receipt: Receipt<String>,
    },
    Gauge {
        gauge: Gauge,
    },
    Report {
        report: Box<Report>,
    },
    Turns {
        list: TurnList,
    },
    Steps {
        steps: TurnSteps,
    },
    Findings {
        findings: Findings,
    },
    Original {
        page: Recalled,
    },
}

impl Outcome {
    pub(super) fn error(error: impl ToString) -> Self {
        Self::Error {
            text: error.to_string(),
        }
    }
}

impl From<Result<Confirmation, CommandError>> for Outcome {
    fn from(outcome: Result<Confirmation, CommandError>) -> Self {
        match outcome {
            Ok(Confirmation::Compacted(receipt)) => Self::Compacted {
                text: receipt.to_string(),
                receipt: receipt.map_fault(|fault| fault.to_string()),
            },
            Ok(confirmation) => Self::Text {
                text: confirmation.to_string(),
            },
            Err(error) => Self::error(error),
        }
    }
}

impl From<Outcome> for Output {
    fn from(outcome: Outcome) -> Self {
        Some(Reply::Done { outcome }).into()
    }
}

impl Plugin {
    /// `command_id` is DSH's, for a slash command.
    pub(super) fn operate(
        &mut self,
        operation: Operation,
        ticket: String,
        command_id: Option<String>,
        now: u64,
    ) -> Output {
        let conversation = &self.engine.conversation;
        let (next, outputs) = (conversation.next_request(), &*self.engine.outputs);
        let history = next.history();
        let command = match operation {
            Operation::Gauge => {
                return Outcome::Gauge {
                    gauge: analysis::gauge(&next, self.activity()),
                }
                .into();
            }
            Operation::Report => {
                let report = analysis::report(
                    conversation,
                    stock::baseline(&next.log.last_route()),
                    self.activity(),
                );
                return Outcome::Report {
                    report: Box::new(report),
                }
                .into();
            }
            Operation::Turns => {
                return Outcome::Turns {
                    list: analysis::turn_list(&next),
                }
                .into();
            }
            Operation::Steps { turn, skip } => {
                let outcome = match history.turn(turn) {
                    Some(turn) => Outcome::Steps {
                        steps: analysis::turn_steps(&next, outputs, turn, skip),
                    },
                    None => Outcome::error(TurnListError::Missing {
                        asked: turn,
                        last: history.last_turn(),
                    }),
                };
                return outcome.into();
            }
            Operation::Search { search } => {
                let found = lookup::find(View::whole(history), outputs, &search);
                return found
                    .map_or_else(Outcome::error, |findings| Outcome::Findings { findings })
                    .into();
            }
            Operation::Original { recall } => {
                let page = lookup::recall(
                    View::whole(history),
                    outputs,
                    &recall,
                    Some(lookup::MOST_PAGE),
                );
                return page
                    .map_or_else(Outcome::error, |page| Outcome::Original { page })
                    .into();
            }
            Operation::Compact { .. } if !next.policy.engine => {
                return Some(Reply::Delegate).into();
            }
            Operation::Compact { focus, instant } => Command::Compact { focus, instant },
            Operation::Mark { turns, mark } => Command::Mark { turns, mark },
            Operation::Pin { text } => Command::Pin { text },
            Operation::Unpin { number } => Command::Unpin { number },
            Operation::Fold { on } => Command::Fold { on },
            Operation::Redo { focus } => Command::Redo { focus },
            Operation::Correct { notes } => Command::Correct { notes },
            Operation::Enhance { draft } => Command::Enhance { draft },
        };
        let needs_boundary = !matches!(command, Command::Enhance { .. });
        let mut output = Output::from(self.engine.handle(
            Input::Command {
                ticket,
                command,
                command_id,
            },
            now,
        ));
        output.reply = Some(match output.settled.pop() {
            Some((_, outcome)) => Reply::Done { outcome },
            None => Reply::Pending { needs_boundary },
        });
        output
    }

    fn activity(&self) -> Activity {
        let activity = self.engine.activity();
        let own = self
            .setup_warnings
            .iter()
            .chain(&self.record_warnings)
            .chain(&self.output_warning);
        Activity {
            is_compacting: activity.is_compacting,
            is_summarizing: activity.is_summarizing,
            warnings: own
                .map(ToString::to_string)
                .chain(activity.warnings.iter().map(ToString::to_string))
                .collect(),
        }
    }
}
