//! The `tideline` command inside the addon, so that one native file serves the plugin and the command.

use std::ffi::{OsString, c_char};

use napi_derive::napi;

/// Runs the command on the process's own standard streams, and returns its exit code. `argv` is Node's: the executable,
/// the script, then the arguments.
#[napi(catch_unwind)]
pub fn run_command(argv: Vec<String>) -> u8 {
    let mut words = argv.into_iter().map(OsString::from);
    tideline::run(words.by_ref().take(2).collect(), words.collect())
}

/// The release, for `tideline doctor`, which loads an installed addon without Node.
#[unsafe(no_mangle)]
pub extern "C" fn tideline_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
