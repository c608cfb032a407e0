//! One module for each command, and what they share.

mod compact;
mod doctor;
mod inspect;
mod lookup;
mod measure;
mod preview;
mod replay;
mod sessions;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::CommandFactory;
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;
use serde_json::json;
use tideline_core::session::Conversation;
use tideline_dsh::home::StoredRecords;

use crate::args::{Cli, Command, One, SettingSources};
use crate::error::{Error, Result};
use crate::home::Home;
use crate::logs::{self, Extent, Log, Read};
use crate::print::Console;
use crate::settings::{self, Typed};

/// Less than this is read before a progress bar could be seen.
const LONG_WORK_BYTES: u64 = 1 << 20;

/// How a command that ran to its end came out.
pub enum Verdict {
    Good,
    /// Nothing was found, or something is wrong with what was examined.
    Bad,
}

impl Verdict {
    fn good_if(is_good: bool) -> Self {
        if is_good { Self::Good } else { Self::Bad }
    }
}

pub struct Context {
    pub console: Console,
    pub home: Home,
    /// The command line that starts this program again.
    pub launcher: Vec<OsString>,
}

pub fn run(context: &Context, command: Command) -> Result<Verdict> {
    match command {
        Command::Sessions(args) => sessions::run(context, &args),
        Command::Inspect(args) => inspect::run(context, &args),
        Command::Measure(args) => measure::run(context, &args),
        Command::Replay(args) => replay::run(context, &args),
        Command::Compact(args) => compact::run(context, &args),
        Command::Search(args) => lookup::search(context, &args),
        Command::Recall(args) => lookup::recall(context, &args),
        Command::Preview(args) => preview::run(context, &args),
        Command::Doctor(args) => doctor::run(context, &args),
        Command::LoadAddon { path } => doctor::load_addon(context, &path),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "tideline", &mut script);
            let script = String::from_utf8_lossy(&script);
            context.console.show(&json!({ "script": script }), |page| {
                page.line(script.trim_end())
            })?;
            Ok(Verdict::Good)
        }
    }
}

impl Context {
    fn select(&self, targets: &[PathBuf]) -> Result<Vec<Log>> {
        logs::select(&self.console, &self.home, targets)
    }

    /// A log that lies in no home may still have its records in the user's.
    fn home_of(&self, log: &Log) -> Home {
        Home::of_log(&log.path).unwrap_or_else(|| self.home.clone())
    }

    /// The settings of the home that the newest of these logs lies in.
    fn settings(&self, logs: &[Log], sources: &SettingSources) -> Result<Typed> {
        settings::load(
            &self.console,
            &logs
                .first()
                .map_or(self.home.clone(), |log| self.home_of(log)),
            sources,
        )
    }

    /// Does `work` for each log on every core, and keeps only its results, in order. A failure is reported and left out.
    fn each<T: Send>(
        &self,
        logs: &[Log],
        work: impl Fn(&Log, &StoredRecords) -> Read<T> + Sync,
    ) -> Vec<T> {
        let mut stored = BTreeMap::new();
        for log in logs {
            stored.entry(self.home_of(log)).or_insert_with_key(|home| {
                let (records, errors) = home.records();
                errors.iter().for_each(|error| {
                    self.console
                        .warn(format!("{error}. Its marks and calls are left out"))
                });
                records
            });
        }
        let progress = progress(logs.iter().map(|log| log.bytes).sum());
        let outcomes = logs.par_iter().with_max_len(1).map(|log| {
            let outcome = work(log, &stored[&self.home_of(log)]);
            progress.inc(log.bytes);
            outcome
        });
        let outcomes: Vec<Read<T>> = outcomes.collect();
        progress.finish_and_clear();
        let results = logs.iter().zip(outcomes).filter_map(|(log, outcome)| {
            let (result, notices) = outcome
                .inspect_err(|error| self.console.error(error))
                .ok()?;
            notices.iter().for_each(|notice| {
                self.console
                    .warn(format!("{}: {notice}", log.path.display()))
            });
            Some(result)
        });
        results.collect()
    }

    /// The conversation that a command about a single one is to use. `None` after an error that has been reported.
    fn one(&self, args: &One) -> Result<Option<(Log, Conversation)>> {
        let logs = self.select(args.target.as_slice())?;
        let choices = logs.len();
        let Some(log) = logs::newest(logs) else {
            return if self.console.has_errors() {
                Ok(None)
            } else {
                Err(Error::NoLog)
            };
        };
        if choices > 1 {
            self.console.note(format!(
                "this is {}, the newest of {choices} sessions",
                log.id()
            ));
        }
        let chosen = std::slice::from_ref(&log);
        let settings = self.settings(chosen, &args.settings)?.parsed();
        let conversation = self
            .each(chosen, |log, records| {
                log.read(Extent::All, &settings, records)
            })
            .pop();
        Ok(conversation.map(|conversation| (log, conversation)))
    }
}

/// Drawn only where standard error is a terminal.
fn progress(bytes: u64) -> ProgressBar {
    if bytes < LONG_WORK_BYTES {
        return ProgressBar::hidden();
    }
    let style = ProgressStyle::with_template(
        "{spinner} Reading {bar:30} {bytes} of {total_bytes}, {elapsed}",
    );
    let bar = ProgressBar::new(bytes).with_style(style.expect("the template is valid"));
    bar.enable_steady_tick(Duration::from_millis(100));
    bar
}
