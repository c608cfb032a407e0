use serde_json::{Value, json};

use crate::marks::Mark;
use crate::model::{Kind, Method, ProviderTokens, Trigger, Usage};
use crate::session::{Command, Input, Moment};
use crate::testing::{Chat, NOTES, code, edit, read};

const MINUTE: u64 = 60_000;

fn priced(model: &str, hit: f64) -> Value {
    let prices = json!({ "hit": hit, "miss": 1, "output": 2 });
    json!({ "modelPolicies": [{ "provider": "test", "model": model, "prices": prices }] })
}

fn what_happened(chat: &Chat) -> Vec<(Method, Trigger)> {
    chat.receipts()
        .iter()
        .map(|receipt| (receipt.method, receipt.cause))
        .collect()
}

#[test]
fn a_short_conversation_is_left_alone() {
    let mut chat = Chat::new(1_000_000);
    chat.turn("alpha", 50);
    assert!(
        chat.history().surface().all(|node| node.is_original())
            && chat.summary_requests().is_empty()
    );
}

#[test]
fn a_set_trigger_is_reported_exactly_whatever_the_tokenizer() {
    for reported in 20..40 {
        let mut chat = Chat::with(100_000, json!({ "thresholdTokens": 40_000 }));
        chat.ask("Hello, and how is the tide today?");
        chat.usage = Some(Usage {
            miss: ProviderTokens(reported),
            ..Usage::default()
        });
        chat.close("High.");
        let limits = chat.host.engine.conversation.next_request().limits;
        assert_eq!(limits.provider_trigger, ProviderTokens(40_000));
    }
}

#[test]
fn a_dearer_cache_brings_the_fold_sooner() {
    let steps_to_fold = |hit: f64| {
        let mut chat = Chat::with(1_000_000, priced("deepseek-flash", hit));
        for turn in 0..26 {
            chat.turn(&format!("alpha{turn}_"), 10);
        }
        assert_eq!(what_happened(&chat)[0], (Method::Fold, Trigger::Cost));
        chat.history()[chat.host.engine.conversation.log.compactions[0].node].step
    };
    assert!(steps_to_fold(0.2) < steps_to_fold(0.004));
}

#[test]
fn a_lapsed_cache_brings_a_fold_that_would_not_pay_otherwise() {
    for (model, pause, folds) in [
        ("claude-sonnet", 6, true),
        ("claude-sonnet", 4, false),
        ("deepseek-flash", 6, false),
    ] {
        let mut chat = Chat::with(1_000_000, priced(model, 0.001));
        chat.host.route.model.model = model.into();
        chat.turn("alpha", 90);
        chat.host.now += pause * MINUTE;
        chat.ask("Go on.");
        let expected = if folds {
            vec![(Method::Fold, Trigger::ColdCache)]
        } else {
            Vec::new()
        };
        assert_eq!(
            what_happened(&chat),
            expected,
            "{model} after {pause} minutes"
        );
    }
}

#[test]
fn notes_are_ready_before_the_window_fills() {
    let mut chat = Chat::with(100_000, json!({ "fold": false }));
    chat.turn("alpha", 110);
    assert_eq!(what_happened(&chat), [(Method::Summary, Trigger::Pressure)]);
    assert_eq!((chat.host.waits, chat.summary_requests().len()), (0, 1));
}

#[test]
fn late_notes_join_the_rescue_that_could_not_wait() {
    let mut chat = Chat::with(40_000, json!({ "fold": false }));
    chat.host.latency = 18;
    chat.turn("alpha", 52);
    assert_eq!(
        what_happened(&chat),
        [
            (Method::Rescue, Trigger::Pressure),
            (Method::Summary, Trigger::LateNotes)
        ]
    );
    assert!(chat.host.waits == 0 && chat.text_of(Kind::Checkpoint).contains(NOTES));
}

#[test]
fn a_torn_write_claims_nothing_and_its_notes_are_not_bought_twice() {
    let mut chat = Chat::new(100_000);
    for name in ["alpha", "beta", "kestrel"] {
        chat.turn(name, if name == "kestrel" { 1 } else { 10 });
    }
    chat.mark("3", Mark::Invalid);
    chat.host.edits_until_crash = Some(1);
    let command = Command::Compact {
        focus: String::new(),
        instant: false,
    };
    chat.host.send(Input::Command {
        ticket: "ticket".into(),
        command,
        command_id: None,
    });
    chat.host.boundary(&Moment::Idle);
    chat.host.outcomes.clear();
    chat.host.restart();
    assert!(chat.receipts().is_empty() && chat.shown().contains("excluded turn 3"));

    assert_eq!(chat.compact().method, Method::Summary);
    assert_eq!(chat.summary_requests().len(), 1);
}

#[test]
fn a_pin_is_added_without_touching_what_was_sent() {
    let mut chat = Chat::new(100_000);
    chat.turn("alpha", 1);
    let sent = chat.shown();
    chat.command(Command::Pin {
        text: "Answer in one line.".into(),
    })
    .unwrap();
    chat.turn("beta", 2);
    assert!(chat.shown().starts_with(&sent));
    assert_eq!(chat.shown().matches("Answer in one line.").count(), 1);
}

#[test]
fn what_was_read_stays_until_the_agent_has_answered() {
    let mut chat = Chat::new(1_000_000);
    chat.ask("Read every file, then review the error handling.");
    chat.work("alpha", 200);
    assert_eq!(what_happened(&chat), []);
    chat.close("It is sound.");
    chat.ask("Thanks.");
    assert_eq!(what_happened(&chat), [(Method::Fold, Trigger::Cost)]);
}

#[test]
fn what_was_read_may_go_a_tail_after_the_agent_has_acted() {
    let mut chat = Chat::new(1_000_000);
    chat.ask("Read every file, then mend the first.");
    chat.work("alpha", 200);
    chat.step(edit("alpha0.rs", "1000", "7"), "Edited.");
    chat.work("beta", 9);
    assert_eq!(what_happened(&chat), []);
    chat.work("gamma", 10);
    assert_eq!(what_happened(&chat), [(Method::Fold, Trigger::Cost)]);
    assert!(chat.shown().contains(&code("beta0", 1000)));
}

#[test]
fn fetching_folded_text_back_makes_later_folds_leave_more() {
    let steps_left = |read_again: usize| {
        let mut chat = Chat::new(1_000_000);
        chat.turn("alpha", 200);
        chat.ask("Go on.");
        for step in 0..read_again {
            chat.step(
                read(&format!("alpha{step}.rs")),
                &code(&format!("alpha{step}"), 1000),
            );
        }
        chat.work("beta", 300 - read_again);
        chat.close("Done.");
        chat.ask("Thanks.");
        assert_eq!(chat.receipts().len(), 2);
        chat.history()
            .surface()
            .filter(|node| node.is_result())
            .count()
    };
    assert!(steps_left(12) >= 2 * steps_left(0));
}
