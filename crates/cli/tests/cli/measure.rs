//! Bills, compactions and leaks.

use serde_json::{Value, json};

use crate::support::{FLASH, Home, Log, tokens, usage};

fn stamp(call: &str, [hit, miss, output]: [u64; 3]) -> Value {
    let notes = json!({ "text": "Notes", "through": "m8", "lastTurn": 1, "withheld": [], "call": call, "corrected": false });
    let receipt = json!({
        "method": "summary", "cause": "manual", "before": 150, "after": 40, "excluded": [], "pinned": [], "skipped": [],
        "usage": { "hit": hit, "miss": miss, "output": output },
    });
    json!({ "version": 1, "part": "checkpoint", "notes": notes, "receipt": receipt })
}

fn call(id: &str, billed: Option<[u64; 3]>, failure: Option<&str>) -> Value {
    let usage =
        billed.map(|[hit, miss, output]| json!({ "hit": hit, "miss": miss, "output": output }));
    let model = json!({ "provider": "deepseek-official", "model": FLASH });
    json!({ "id": id, "at": 1, "purpose": "summary", "model": model, "usage": usage, "failure": failure })
}

#[test]
fn a_compaction_is_shown_with_its_summary_and_the_request_after_it() {
    let mut log = Log::short("a");
    let handle = log.checkpoint("Summary", [150, 5, 40], Value::Null);
    log.event(
        "assistant/attempt",
        json!({ "stream": [{ "chunk": { "usage": usage([0, 60, 2]) } }] }),
    );
    log.turn("Go on", "Done", [0, 60, 1]);
    let report = Home::with(&[&log]).json(&["measure"]);
    let done = &report["sessions"][0]["compactions"][0];
    assert_eq!(
        json!([
            done["handle"],
            done["method"],
            done["before"],
            done["after"]
        ]),
        json!([handle, "foreign", 150, 60])
    );
    assert_eq!(
        [tokens(&done["summary"]), tokens(&done["nextRequest"])],
        [[150, 5, 40], [0, 60, 1]]
    );
    assert_eq!(
        [tokens(&report["failedAttempts"]), tokens(&report["total"])],
        [[0, 60, 2], [250, 275, 73]]
    );
}

#[test]
fn pruning_results_that_were_sent_is_one_compaction_and_a_preview_is_none() {
    let mut log = Log::short("a");
    log.ask("Build");
    let step = |log: &mut Log| log.step("bash", json!({}), "long output", [0, 500, 1]);
    let sent = [step(&mut log), step(&mut log)];
    let unsent = step(&mut log);
    log.prune(unsent);
    step(&mut log);
    let [first, _] = sent.map(|handle| log.prune(handle));
    log.answer("Built", [0, 200, 1]);
    let listed = |log: &Log| {
        let report = Home::with(&[log]).json(&["measure"]);
        let rows = report["sessions"][0]["compactions"]
            .as_array()
            .unwrap()
            .iter();
        rows.map(|row| json!([row["handle"], row["method"], row["after"]]))
            .collect::<Vec<_>>()
    };
    assert_eq!(listed(&log), [json!([first, "prune", 200])]);

    log.events.truncate(log.events.len() - 2);
    let checkpoint = log.checkpoint("Summary", [1, 1, 1], Value::Null);
    assert_eq!(
        listed(&log),
        [json!([checkpoint, "foreign", null])],
        "pruning before a summary is part of it"
    );
}

#[test]
fn our_calls_count_once_whether_used_discarded_or_cancelled() {
    let mut log = Log::short("a");
    log.checkpoint("Summary", [150, 5, 40], stamp("used", [150, 5, 40]));
    let home = Home::with(&[&log]);
    assert_eq!(
        tokens(&home.json(&["measure"])["summaries"]),
        [150, 5, 40],
        "with no stored record"
    );

    let chatter = call("bad", Some([150, 5, 9]), Some("it was chatter"));
    home.record(
        "a",
        json!({}),
        json!([
            chatter,
            call("gone", None, Some("cancelled")),
            call("used", Some([150, 5, 40]), None)
        ]),
    );
    let report = home.json(&["measure"]);
    assert_eq!(
        [
            tokens(&report["summaries"]),
            tokens(&report["discardedSummaries"])
        ],
        [[150, 5, 40], [150, 5, 9]]
    );
    assert_eq!(
        (tokens(&report["total"]), &report["total"]["unreported"]),
        ([400, 160, 79], &json!(1))
    );
    assert_eq!(
        report["sessions"][0]["discarded"][0]["reason"],
        "it was chatter"
    );
    assert_eq!(
        tokens(&home.json(&["inspect"])["bill"]["usage"]),
        [400, 160, 79],
        "the plugin's own bill"
    );
    assert_eq!(tokens(&home.json(&["sessions"])["total"]), [400, 160, 79]);
}

#[test]
fn what_a_fork_inherited_is_on_its_parents_bill() {
    let mut parent = Log::short("parent");
    parent.checkpoint("Summary", [150, 5, 40], Value::Null);
    let mut fork = parent.fork("fork");
    fork.turn("Branch", "Done", [7, 8, 9]);
    let home = Home::with(&[&parent, &fork]);
    assert_eq!(tokens(&home.json(&["measure"])["total"]), [257, 163, 79]);
    let row = &home.json(&["sessions"])["sessions"][0];
    assert_eq!(
        json!([row["kind"], row["turns"], row["tokens"], row["compactions"]]),
        json!(["fork", 3, 15, 0])
    );
    let replay = home.json(&["replay", "fork"]);
    assert_eq!(
        (&replay["replayed"]["calls"], &replay["replayed"]["output"]),
        (&json!(1), &json!(9))
    );
}

#[test]
fn money_is_shown_only_for_known_prices() {
    let mut log = Log::new("a");
    log.route("local", &[]);
    log.turn("Hello", "Hi", [1_000_000, 2_000_000, 3_000_000]);
    let home = Home::with(&[&log]);
    let total = &home.json(&["measure"])["total"];
    assert_eq!(
        (&total["dollars"], &total["unpriced"]),
        (&Value::Null, &json!(1))
    );
    let prices = "modelPolicies=[{provider: deepseek-official, model: local, prices: {hit: 1, miss: 10, output: 100}}]";
    assert_eq!(
        home.json(&["measure", "--set", prices])["total"]["dollars"],
        321.0
    );
}

#[test]
fn text_of_an_excluded_turn_in_a_checkpoint_is_a_leak() {
    let measure = |summary: &str, marked_at: u64| {
        let mut log = Log::short("a");
        log.checkpoint(summary, [1, 1, 1], Value::Null);
        let home = Home::with(&[&log]);
        home.record(
            "a",
            json!({ "m7": { "mark": "invalid", "at": marked_at } }),
            json!([]),
        );
        let run = home.run(&["measure", "--json"]);
        (run.code, run.json()["sessions"][0]["leaks"].clone())
    };
    let leak = |later| json!([{ "handle": 11, "turns": [2], "excludedLater": later, "text": ["quokka_cache_7731"] }]);
    assert_eq!(measure("Tried quokka_cache_7731.", 9500), (1, leak(false)));
    assert_eq!(measure("Tried quokka_cache_7731.", 99_000), (0, leak(true)));
    assert_eq!(measure("The parser is now Reader.", 9500), (0, json!([])));
}

#[test]
fn inspect_ranks_what_is_in_view_and_shows_marks() {
    let mut log = Log::short("a");
    log.ask("Read it");
    let handle = log.step(
        "read",
        json!({ "file_path": "big.txt" }),
        &"word ".repeat(2000),
        [150, 10, 5],
    );
    let home = Home::with(&[&log]);
    home.record(
        "a",
        json!({ "m7": { "mark": "invalid", "at": 1 } }),
        json!([]),
    );
    let report = home.json(&["inspect"]);
    assert_eq!(
        (&report["largest"][0]["handle"], &report["fill"][0]["tool"]),
        (&json!(handle), &json!("read"))
    );
    let text = home.run(&["inspect"]).out;
    assert!(
        text.lines()
            .any(|line| line.contains("excluded") && line.contains("quokka")),
        "{text}"
    );
}
