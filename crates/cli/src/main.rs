//! The `tideline` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    tideline::run(std::env::args_os().skip(1)).into()
}
