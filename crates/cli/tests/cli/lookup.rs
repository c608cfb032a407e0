//! `search`, `recall` and `compact`.

use serde_json::json;

use crate::support::{Home, Log};

#[test]
fn search_covers_every_conversation_and_lists_a_forks_copy_once() {
    let (parent, mut other) = (Log::short("parent"), Log::new("other"));
    other.turn("Start", "Started", [0, 1, 1]);
    other.turn("Go on", "I would drop quokka_cache_7731.", [0, 1, 1]);
    let home = Home::with(&[&parent, &parent.fork("fork"), &other]);
    let found = home.json(&["search", "quokka"]);
    let mut places: Vec<String> = found["hits"]
        .as_array()
        .unwrap()
        .iter()
        .map(|hit| format!("{} {}", hit["id"], hit["handle"]))
        .collect();
    places.sort();
    assert_eq!(
        (places.join(", "), &found["total"]),
        (r#""other" 8, "parent" 7"#.to_owned(), &json!(2))
    );
    assert_eq!(
        home.json(&["search", "quokka", "--role", "assistant"])["total"],
        1
    );
    home.run(&["search", "platypus"])
        .tells(1, "nothing matches");
    home.run(&["search", "--regex", "("]).tells(2, "error");
}

#[test]
fn recall_returns_an_original_byte_for_byte() {
    let mut log = Log::new("a");
    let output = "\u{1b}[31m红色\u{1b}[0m\r\n".repeat(9000);
    log.ask("Build");
    let handle = log
        .step("bash", json!({ "command": "make" }), &output, [0, 1, 1])
        .to_string();
    let home = Home::with(&[&log, &Log::short("b")]);
    assert_eq!(home.run(&["recall", &handle, "--raw"]).out, output);
    assert_eq!(
        home.run(&["recall", &handle, "--lines", "2-3", "--raw"])
            .out,
        output[..output.len() / 4500]
    );
    assert_eq!(
        home.json(&["recall", "#3"])["originals"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
    home.run(&["recall", "3", "--raw"])
        .tells(2, "several sessions have 3");
    home.run(&["recall", "999"])
        .tells(1, "No message has the handle 999");
}

#[test]
fn an_excluded_turn_is_shown_to_the_user_and_kept_from_a_model() {
    let home = Home::with(&[&Log::short("a")]);
    assert!(home.run(&["compact"]).out.contains("quokka"));
    home.record(
        "a",
        json!({ "m7": { "mark": "invalid", "at": 1 } }),
        json!([]),
    );
    assert_eq!(home.json(&["search", "quokka"])["total"], 1);
    home.run(&["search", "quokka", "--as-model"])
        .tells(1, "nothing matches");
    home.run(&["recall", "7", "--as-model"])
        .tells(1, "withheld");
    let handover = home.run(&["compact"]).tells(0, "").out;
    assert!(
        handover.contains("\nRename the parser\n") && handover.contains("tideline recall 412 a"),
        "{handover}"
    );
    assert!(
        !handover.contains("quokka") && !handover.contains("tideline-checkpoint"),
        "{handover}"
    );
}
