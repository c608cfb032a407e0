//! The `tideline` command, as a library, so that the binary and the Node addon run the same code.

use std::ffi::OsString;

use clap::Parser;

/// Measure, replay and search DeepSeek Harness sessions.
#[derive(Parser)]
#[command(name = "tideline", version, no_binary_name = true, arg_required_else_help = true)]
struct Cli {}

/// Runs the command with these arguments, and returns its exit code.
pub fn run(args: impl IntoIterator<Item = OsString>) -> u8 {
    Cli::try_parse_from(args).map_or_else(|error| error.print().map_or(2, |()| error.exit_code() as u8), |_| 0)
}
