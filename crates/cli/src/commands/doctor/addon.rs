//! Whether the installed addon loads on this machine.

use std::env::consts::{ARCH, OS};
use std::ffi::{CStr, c_char};
use std::path::Path;
use std::process::Command;

use libloading::Library;
use tideline_dsh::PLUGIN;

use super::{Finding, plugin_command};
use crate::commands::{Context, Verdict};
use crate::error::{Error, Result};
use crate::home::read_json;
use crate::profile::Profile;

pub fn check(context: &Context, profile: &Profile) -> Finding {
    let package = profile.package(PLUGIN);
    let command = |verb| plugin_command(&profile.name, verb, PLUGIN);
    let problem = |message| {
        Finding::problem(
            "addon",
            message,
            format!("{} && {}", command("remove"), command("add")),
        )
    };
    let expected = match read_json(&package.join("package.json")) {
        Ok(manifest) => manifest["version"].as_str().unwrap_or_default().to_owned(),
        Err(error) => return problem(error.to_string()),
    };
    // Node's names for the platform, in the order that the plugin tries them.
    let platform = format!("{OS}-{ARCH}")
        .replace("macos", "darwin")
        .replace("windows", "win32");
    let platform = platform
        .replace("x86_64", "x64")
        .replace("aarch64", "arm64");
    let files =
        ["", "-musl"].map(|libc| package.join(format!("prebuilt/{platform}{libc}/tideline.node")));
    let mut failures = Vec::new();
    for file in files.iter().filter(|file| file.exists()) {
        match version_of(context, file) {
            Ok(version) if version == expected => {
                return Finding::ok("addon", format!("{version} for {platform} loads"));
            }
            Ok(version) => failures.push(format!(
                "it is version {version}, but its package is {expected}"
            )),
            Err(cause) => failures.push(cause),
        }
    }
    match failures.first() {
        Some(cause) => problem(format!(
            "the addon does not load, so DSH's own compaction stays in charge: {cause}"
        )),
        None => {
            let fix = "install the plugin from its git URL, which builds the addon with Rust";
            Finding::problem(
                "addon",
                format!("the package has no addon for {platform}"),
                fix,
            )
        }
    }
}

fn version_of(context: &Context, file: &Path) -> std::result::Result<String, String> {
    let (program, arguments) = context
        .launcher
        .split_first()
        .ok_or("this program cannot start itself")?;
    let mut command = Command::new(program);
    let output = command
        .args(arguments)
        .args(["load-addon", "--color=never", "--"])
        .arg(file)
        .output();
    let output = output.map_err(|error| format!("this program cannot start itself: {error}"))?;
    let text = |bytes: &[u8]| {
        String::from_utf8_lossy(bytes)
            .trim()
            .trim_start_matches("error: ")
            .to_owned()
    };
    match output.status.code() {
        Some(0) => Ok(text(&output.stdout)),
        Some(2) => Err(text(&output.stderr)),
        _ => Err(format!(
            "loading {} ended the process ({})",
            file.display(),
            output.status
        )),
    }
}

pub fn load_addon(context: &Context, path: &Path) -> Result<Verdict> {
    let failed = |error: libloading::Error| {
        Error::file(
            path,
            std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string),
        )
    };
    // SAFETY: this is the library that DSH loads, in a process of its own. It is never unloaded, and its
    // `tideline_version` returns a static C string.
    let version = unsafe {
        let library = Box::leak(Box::new(Library::new(path).map_err(failed)?));
        library
            .get::<extern "C" fn()>("napi_register_module_v1")
            .map_err(failed)?;
        CStr::from_ptr(library
            .get::<extern "C" fn() -> *const c_char>("tideline_version")
            .map_err(failed)?())
    };
    context.console.raw(version.to_bytes())?;
    Ok(Verdict::Good)
}
