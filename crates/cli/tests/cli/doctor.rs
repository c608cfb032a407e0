//! Broken installs. The host tests show `doctor` a sound one, with a real addon and a running DSH.

use std::fs::File;
use std::time::SystemTime;

use serde_json::{Value, json};

use crate::support::{FLASH, Home, Log};

const PATCH: &str = "profiles/web/cordis.patch.yml";

fn install(home: &Home, packages: &[&str], bundles: &[&str]) {
    let manifest = json!({ "dsh": { "profile": { "bundles": bundles } } });
    let path = home.write("profiles/web/package.json", manifest.to_string());
    File::options()
        .write(true)
        .open(path)
        .unwrap()
        .set_modified(SystemTime::UNIX_EPOCH)
        .unwrap();
    for name in packages {
        let manifest =
            json!({ "version": "1.0.0", "dsh": { "bundle": { "patch": "./rows.yml" } } });
        home.write(
            &format!("profiles/web/node_modules/{name}/package.json"),
            manifest.to_string(),
        );
        let id = name.trim_start_matches("dsh-");
        home.write(
            &format!("profiles/web/node_modules/{name}/rows.yml"),
            json!([{ "insert": [{ "id": id, "name": name }] }]).to_string(),
        );
    }
}

fn installed() -> Home {
    let home = Home::new();
    install(
        &home,
        &["dsh-tideline"],
        &["@deepseek-ai/dsh-base", "dsh-tideline"],
    );
    home
}

/// Checks the first finding of `check`, as `status: message: fix`.
#[track_caller]
fn finds(home: &Home, check: &str, parts: &[&str]) {
    let report = home.run(&["doctor", "--json"]).tells(1, "").json();
    let finding = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .find(|finding| finding["check"] == check)
        .unwrap();
    let text = ["status", "message", "fix"]
        .map(|key| finding[key].as_str().unwrap_or_default())
        .join(": ");
    assert!(parts.iter().all(|part| text.contains(part)), "{text}");
}

#[test]
fn the_plugin_must_be_mounted_exactly_once() {
    let home = Home::new();
    finds(&home, "install", &["problem", "has no profile"]);
    install(&home, &[], &[]);
    finds(
        &home,
        "install",
        &["problem", "dsh plugin --profile web add dsh-tideline"],
    );
    install(&home, &["dsh-tideline"], &[]);
    finds(&home, "install", &["problem", "switched off"]);
    install(&home, &[], &["dsh-tideline", "dsh-tideline"]);
    finds(
        &home,
        "install",
        &["problem", "2 times", "only once under dsh.profile.bundles"],
    );
    install(&home, &[], &["dsh-tideline"]);
    finds(&home, "install", &["ok: the plugin is in the profile once"]);
    home.write(PATCH, "- insert: [{id: again, name: dsh-tideline}]");
    finds(
        &home,
        "install",
        &["problem", "2 times", "cordis.patch.yml"],
    );
    home.write(PATCH, "- {id: tideline, disabled: true}");
    finds(&home, "install", &["problem", "remove `disabled`"]);
}

#[test]
fn a_rival_is_named_with_the_command_that_removes_it() {
    let (home, rival) = (installed(), "@someone/dsh-context-guard");
    install(&home, &[rival], &["dsh-tideline", rival]);
    finds(
        &home,
        "rivals",
        &[
            "problem",
            "dsh plugin --profile web remove @someone/dsh-context-guard",
        ],
    );
    home.write(
        PATCH,
        json!([{ "id": rival, "disabled": true }]).to_string(),
    );
    finds(&home, "rivals", &["ok: "]);
}

#[test]
fn a_bad_setting_is_named_with_its_file() {
    let home = installed();
    home.write(PATCH, "- {id: tideline, config: {treshholdRatio: 0.5}}");
    finds(
        &home,
        "settings",
        &["problem", "did you mean thresholdRatio", "cordis.patch.yml"],
    );
    home.write(PATCH, "- id: tideline\n config: [");
    finds(
        &home,
        "settings",
        &["problem", "cordis.patch.yml", "line 2"],
    );
}

#[test]
fn an_addon_must_exist_and_load() {
    let home = installed();
    finds(&home, "addon", &["problem", "has no addon for"]);
    for os in ["linux", "darwin", "win32"] {
        for arch in ["x64", "arm64"] {
            home.write(
                &format!(
                    "profiles/web/node_modules/dsh-tideline/prebuilt/{os}-{arch}/tideline.node"
                ),
                "text",
            );
        }
    }
    finds(
        &home,
        "addon",
        &["problem", "does not load", "tideline.node"],
    );
}

#[test]
fn a_running_host_is_judged_by_its_lock_its_tools_and_its_checkpoints() {
    let (home, mut log) = (installed(), Log::short("a"));
    let save = |log: &Log| home.put("a", "session.v4.jsonl", log.plain());
    let lock = File::open(home.put("a", "session.lock", "")).unwrap();
    save(&log);
    finds(&home, "host", &["note: no host holds", "did not offer"]);
    lock.lock().unwrap();
    finds(&home, "host", &["problem: a running host", "did not offer"]);
    log.route(FLASH, &["search_history", "recall"]);
    log.turn("Again", "Done", [0, 1, 1]);
    save(&log);
    finds(
        &home,
        "host",
        &["ok: a running host", "offered Tideline's tools"],
    );
    log.checkpoint("Summary", [1, 1, 1], Value::Null);
    save(&log);
    finds(
        &home,
        "host",
        &["problem", "another engine wrote its last checkpoint"],
    );
}
