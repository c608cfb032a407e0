//! The `tideline` command, as a library, so that the binary and the Node addon run the same code.
//!
//! It does arguments, files and printing. Every figure comes from [`tideline_core`] and [`tideline_analysis`], and nothing in a DSH home is
//! ever written.

mod args;
mod commands;
mod error;
mod home;
mod logs;
mod print;
mod profile;
mod settings;

use std::ffi::OsString;
use std::io::ErrorKind;

use clap::Parser;

use crate::args::Cli;
use crate::commands::{Context, Verdict};
use crate::error::Error;
use crate::home::Home;
use crate::print::Console;

const TROUBLE: u8 = 2;

/// Runs the command and returns its exit code. `launcher` is the command line that starts this program again.
pub fn run(launcher: Vec<OsString>, args: Vec<OsString>) -> u8 {
    let cli = match Cli::try_parse_from(std::iter::once("tideline".into()).chain(args)) {
        Ok(cli) => cli,
        Err(usage) => {
            let _ = usage.print();
            return if usage.use_stderr() { TROUBLE } else { 0 };
        }
    };
    let context = Context {
        console: Console::new(cli.json, cli.color),
        home: Home::locate(cli.home),
        launcher,
    };
    match commands::run(&context, cli.command) {
        Err(Error::Output(error)) if error.kind() == ErrorKind::BrokenPipe => 0,
        Err(error) => {
            context.console.error(&error);
            TROUBLE
        }
        Ok(_) if context.console.has_errors() => TROUBLE,
        Ok(Verdict::Good) => 0,
        Ok(Verdict::Bad) => 1,
    }
}
