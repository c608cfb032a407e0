//! The `tideline` command inside the addon, so that one native file serves the plugin and the command.

use std::ffi::{OsString, c_char};

use napi_derive::napi;

/// Runs the command on the process's own standard streams, and returns its exit code.
#[napi(catch_unwind)]
pub fn run_command(args: Vec<String>) -> u8 {
    tideline::run(args.into_iter().map(OsString::from))
}

/// The release, for `tideline doctor`, which loads an installed addon without Node.
#[unsafe(no_mangle)]
pub extern "C" fn tideline_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
