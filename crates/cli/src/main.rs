//! The `tideline` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    let program = std::env::current_exe().map_or_else(|_| "tideline".into(), Into::into);
    tideline::run(vec![program], std::env::args_os().skip(1).collect()).into()
}
