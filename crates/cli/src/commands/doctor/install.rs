//! Whether a profile mounts the plugin exactly once, and what else in it compacts.

use tideline_dsh::PLUGIN;
use tideline_dsh::stock::RIVALS;

use super::{Finding, plugin_command};
use crate::profile::{Profile, Row};

pub fn check(profile: &Profile, is_engine: bool) -> Vec<Finding> {
    let rows = match profile.rows() {
        Ok(rows) => rows,
        Err(error) => return vec![Finding::problem("install", error, "correct that file")],
    };
    let mut findings = vec![mounting(profile, &rows)];
    let enabled = || rows.iter().filter(|row| row.disabled_by.is_none());
    // A rival's bundle may only patch DSH's own rows, and insert none.
    let bundles = profile.bundles().unwrap_or_default();
    for rival in RIVALS {
        let has_rows = rows.iter().any(|row| row.is_from(rival));
        let bundle = bundles
            .iter()
            .find(|name| name.rsplit('/').next() == Some(rival));
        if enabled().any(|row| row.is_from(rival)) || bundle.is_some() && !has_rows {
            let fix = plugin_command(
                &profile.name,
                "remove",
                bundle.map_or(rival, String::as_str),
            );
            findings.push(Finding::problem(
                "rivals",
                format!("{rival} competes with Tideline, which replaces it"),
                fix,
            ));
        }
    }
    let is_known = |row: &Row| {
        row.name.starts_with("@deepseek-ai/") || RIVALS.iter().any(|rival| row.is_from(rival))
    };
    findings.extend(
        enabled()
            .filter(|row| is_engine && row.name.contains("compact") && !is_known(row))
            .map(|row| {
                let message = format!(
                    "{} may be another compaction engine, to judge by its name",
                    row.name
                );
                Finding::note(
                    "rivals",
                    message,
                    "remove it, or set engine to false to leave compaction to it",
                )
            }),
    );
    if findings.len() == 1 {
        findings.push(Finding::ok(
            "rivals",
            "no plugin that is known to compete is switched on",
        ));
    }
    findings
}

fn mounting(profile: &Profile, rows: &[Row]) -> Finding {
    let problem = |message: String, fix: String| Finding::problem("install", message, fix);
    let (manifest, ours) = (
        profile.manifest(),
        rows.iter().filter(|row| row.is_from(PLUGIN)),
    );
    let (enabled, disabled): (Vec<&Row>, Vec<&Row>) =
        ours.partition(|row| row.disabled_by.is_none());
    match (
        &enabled[..],
        disabled.first().and_then(|row| row.disabled_by.as_ref()),
    ) {
        _ if !profile.package(PLUGIN).is_dir() => problem(
            "the bundle is listed, but its files are missing".into(),
            plugin_command(&profile.name, "add", PLUGIN),
        ),
        ([_], _) => Finding::ok("install", "the plugin is in the profile once"),
        ([], Some(file)) => problem(
            "the plugin's row is disabled".into(),
            format!("remove `disabled` in {}", file.display()),
        ),
        ([], None) => problem(
            "the plugin is installed, but switched off".into(),
            format!(
                "switch it on under Plugins, or add {PLUGIN} to dsh.profile.bundles in {}",
                manifest.display()
            ),
        ),
        ([first, .., last], _) => problem(
            format!("the plugin is in the profile {} times", enabled.len()),
            match first.source == last.source && last.source.starts_with(profile.package(PLUGIN)) {
                true => format!(
                    "list {PLUGIN} only once under dsh.profile.bundles in {}",
                    manifest.display()
                ),
                false => format!(
                    "remove the entry that inserts it in {}",
                    last.source.display()
                ),
            },
        ),
    }
}
