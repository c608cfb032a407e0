//! Replays, and the settings that they run under.

use serde_json::json;
use tideline_text::tokens::count;

use crate::support::{Home, Log, tokens};

/// Forty reads of 2,000 tokens or so, billed as a provider with or without a cache would.
fn long(has_cache: bool) -> Log {
    let (mut log, mut sent, mut new) = (Log::new("long"), 0, 20);
    log.ask("Read every <script>module</script>");
    for file in 0..40 {
        let source: String = (0..150)
            .map(|n| format!("export const item{file}_{n} = compute({n}, limit);\n"))
            .collect();
        let billed = if has_cache {
            [sent, new, 20]
        } else {
            [0, sent + new, 20]
        };
        log.step(
            "read",
            json!({ "file_path": format!("src/{file}.ts") }),
            &source,
            billed,
        );
        (sent, new) = (sent + new + 20, count(&source) + 4);
    }
    log
}

#[test]
fn with_every_rung_off_a_replay_repeats_the_recorded_bill() {
    let report =
        Home::with(&[&long(true)]).json(&["replay", "--set", "fold=false", "--set", "preview=off"]);
    assert!(
        report["saving"].as_f64().unwrap().abs() < 0.02,
        "{}",
        report["saving"]
    );
    assert_eq!(report["replayed"]["output"], 800);
}

#[test]
fn a_replay_stays_inside_a_smaller_window() {
    let report = Home::with(&[&long(true)]).json(&["replay", "--window", "32k"]);
    let (recorded, replayed) = (
        &report["sessions"][0]["recorded"],
        &report["sessions"][0]["replayed"],
    );
    assert!(
        recorded["peak"].as_u64() > Some(64_000) && replayed["peak"].as_u64() < Some(24_000),
        "{replayed}"
    );
    assert!(replayed["folds"].as_u64().unwrap() + replayed["checkpoints"].as_u64().unwrap() >= 3);
}

#[test]
fn a_provider_without_a_cache_gets_none_in_the_replay() {
    let report = Home::with(&[&long(false)]).json(&["replay", "--set", "fold=false"]);
    assert!(
        tokens(&report["replayed"])[0] < 1000,
        "{}",
        report["replayed"]
    );
}

#[test]
fn the_page_is_self_contained_and_keeps_titles_as_text() {
    let home = Home::with(&[&long(true)]);
    home.run(&["replay", "--html", "page.html"])
        .tells(0, "wrote page.html");
    let page = std::fs::read_to_string(home.path().join("page.html")).unwrap();
    assert!(
        page.contains("&lt;script&gt;module") && !page.contains("<script") && !page.contains("://")
    );
    assert_eq!(page.matches("<polyline").count(), 2);
}

#[test]
fn a_log_is_never_taken_for_the_page() {
    let (home, log) = (Home::with(&[&Log::short("a")]), Log::short("b").plain());
    let path = home.write("b.jsonl", &log);
    home.run(&["replay", "--html", "b.jsonl"])
        .tells(2, "must end in .html");
    assert_eq!(std::fs::read_to_string(path).unwrap(), log);
}

#[test]
fn settings_come_from_the_profile_the_home_a_file_and_the_command_line() {
    let home = Home::with(&[&Log::short("a")]);
    let settings = |args: &[&str]| home.json(&[&["replay"], args].concat())["settings"].clone();
    home.write("profiles/web/package.json", "{}");
    let patch = "- id: other\n  disabled: !!js a === b\n- id: tideline\n  config: {preview: off, fold: false}\n";
    home.write(
        "profiles/web/cordis.patch.yml",
        format!("\u{feff}{}", patch.replace('\n', "\r\n")),
    );
    assert_eq!(settings(&[]), json!({ "preview": "off", "fold": false }));
    home.write(
        "settings.yaml",
        "tideline:\n  fold: true\nother:\n  auto: false\n",
    );
    assert_eq!(
        settings(&["--set", "instructions=Note: be brief"]),
        json!({ "preview": "off", "fold": true, "instructions": "Note: be brief" })
    );
    for form in [
        "auto: false",
        r#"{"tideline": {"auto": false}}"#,
        "[{id: tideline, config: {auto: false}}]",
    ] {
        home.write("mine.yml", form);
        assert_eq!(
            settings(&["--settings", "mine.yml"]),
            json!({ "auto": false })
        );
    }
}

#[test]
fn a_bad_setting_stops_the_command_unless_the_plugin_would_run_with_it() {
    let home = Home::with(&[&Log::short("a")]);
    home.run(&["replay", "--set", "thresholdRatio=8"])
        .tells(2, "thresholdRatio is 8, but must be");
    home.write("twice.yml", "fold: true\nfold: false\n");
    home.run(&["replay", "--settings", "twice.yml"])
        .tells(2, "duplicate entry");
    home.write("settings.yaml", "tideline: {thresholdRatio: 8}");
    home.run(&["replay"])
        .tells(0, "a setting is ignored: thresholdRatio is 8");
}
