use serde_json::json;

use crate::model::{Body, Failure, FailureClass, Method, ProviderTokens, Tokens};
use crate::policy::Limits;
use crate::session::{Answer, StreamEnd};
use crate::testing::{Chat, NOTES, code, refusal};

const UNKNOWN_WORDS: &str = "The harbour is full today.";
const NO_FIGURES: &str = "Context size has been exceeded.";

fn mid_turn(window: u64, steps: usize) -> Chat {
    let mut chat = Chat::new(window);
    chat.ask("Read them all.");
    chat.work("alpha", steps);
    chat
}

fn size(chat: &Chat) -> Tokens {
    chat.host.engine.conversation.log.size()
}

fn limits(chat: &Chat) -> Limits {
    chat.host.engine.conversation.next_request().limits
}

#[test]
fn a_stated_window_is_obeyed_at_once_and_after_a_restart() {
    let mut chat = mid_turn(1_000_000, 40);
    let changes = chat.refuse(refusal(
        "This model's maximum context length is 40000 tokens.",
    ));
    assert!(changes.retry && size(&chat).0 + changes.output_cap.unwrap().0 < 40_000);
    chat.host.restart();
    assert_eq!(limits(&chat).window, ProviderTokens(40_000));
}

#[test]
fn a_stray_refusal_leaves_the_limits_as_they_were() {
    for message in [
        NO_FIGURES,
        "This model's maximum context length is 8192 tokens.",
    ] {
        let mut chat = mid_turn(200_000, 40);
        let before = limits(&chat);
        assert!(chat.refuse(refusal(message)).retry);
        chat.work("beta", 1);
        assert_eq!(limits(&chat), before, "{message}");
    }
}

#[test]
fn a_request_smaller_than_one_that_was_answered_is_first_sent_again_as_it_is() {
    let mut chat = Chat::new(200_000);
    chat.turn("alpha", 60);
    chat.compact();
    chat.ask("Go on.");
    let sent = chat.shown();
    assert!(chat.refuse(refusal(NO_FIGURES)).retry && chat.shown() == sent);
    assert!(chat.refuse(refusal(NO_FIGURES)).retry && chat.shown().len() < sent.len());
}

#[test]
fn unknown_words_get_one_smaller_request() {
    let mut chat = mid_turn(200_000, 40);
    let refused = size(&chat);
    assert!(chat.refuse(refusal(UNKNOWN_WORDS)).retry && size(&chat) < refused.share(0.8));
    assert!(!chat.refuse(refusal(UNKNOWN_WORDS)).retry);
    chat.close("Failed.");
    chat.ask("Again.");
    assert!(!chat.refuse(refusal(UNKNOWN_WORDS)).retry);
    assert_eq!((chat.receipts().len(), limits(&chat).learned), (1, None));
}

#[test]
fn words_that_blame_what_the_request_did_not_hold_get_the_same_trial() {
    for message in [
        "Could not process image",
        "max_tokens must be at most 99999",
        "max_tokens is too large",
    ] {
        let mut chat = mid_turn(200_000, 40);
        assert!(
            chat.refuse(refusal(message)).retry && chat.receipts().len() == 1,
            "{message}"
        );
    }
}

#[test]
fn a_trial_after_one_short_answer_keeps_enough_of_a_paste() {
    let mut chat = Chat::new(1_000_000);
    chat.turn("alpha", 0);
    chat.ask(&code("pasted", 70_000));
    assert!(chat.refuse(refusal(UNKNOWN_WORDS)).retry);
    assert!(
        (Tokens(4000)..Tokens(12_100)).contains(&size(&chat)),
        "{}",
        size(&chat)
    );
}

#[test]
fn an_output_cap_that_got_past_unknown_words_is_kept() {
    let mut chat = Chat::new(1_000_000);
    chat.ask("Hello.");
    for _ in 0..2 {
        let changes = chat.refuse(refusal(UNKNOWN_WORDS));
        assert!(changes.retry && changes.output_cap == Some(ProviderTokens(8192)));
        chat.work("alpha", 1);
    }
    assert_eq!(
        (chat.prepare().output_cap, limits(&chat).learned),
        (Some(ProviderTokens(8192)), None)
    );
}

#[test]
fn a_rescue_for_a_model_that_refuses_everything_gets_notes_from_the_next() {
    let mut chat = Chat::new(200_000);
    chat.turn("alpha", 60);
    let working = std::mem::replace(&mut chat.host.route.model.model, "broken".into());
    let refused = Answer {
        failure: Some(refusal(UNKNOWN_WORDS)),
        ..Answer::default()
    };
    chat.summarizer
        .borrow_mut()
        .answers
        .extend(vec![refused; 2]);
    chat.host.engine.conversation.records.own.fold_off = true;
    chat.ask("Go on.");
    assert_eq!(
        [(); 2].map(|()| chat.refuse(refusal(UNKNOWN_WORDS)).retry),
        [true, false]
    );
    chat.host.finish_calls();
    chat.host.append(Body::TurnEnd);

    chat.host.route.model.model = working;
    chat.turn("beta", 14);
    assert!(chat.shown().contains(NOTES));
}

#[test]
fn a_refusal_that_is_not_about_size_changes_nothing() {
    let no_money = Failure {
        status: Some(402),
        ..refusal("Insufficient Balance")
    };
    for (steps, failure) in [
        (40, no_money),
        (40, refusal("User location is not supported.")),
        (2, refusal(UNKNOWN_WORDS)),
    ] {
        let mut chat = mid_turn(200_000, steps);
        assert!(!chat.refuse(failure).retry && chat.receipts().is_empty());
    }
}

#[test]
fn retries_end_at_the_setting() {
    let mut chat = Chat::with(200_000, json!({ "maxOverflowRetries": 1 }));
    chat.ask("Read them all.");
    chat.work("alpha", 60);
    assert_eq!(
        [(); 2].map(|()| chat.refuse(refusal(NO_FIGURES)).retry),
        [true, false]
    );
}

#[test]
fn a_message_larger_than_the_window_is_cut_before_it_is_ever_sent() {
    let mut chat = Chat::new(32_000);
    let failure = chat.ask(&code("pasted", 90_000)).refusal.unwrap();
    assert!(chat.refuse(failure).retry && size(&chat) <= limits(&chat).ceiling);
}

#[test]
fn thinking_is_left_out_only_where_a_provider_has_refused_it() {
    let mut chat = Chat::new(100_000);
    chat.turn("alpha", 12);
    chat.compact();
    assert!(chat.ask("Go on.").stale_thinking.is_empty());
    let kept: Vec<String> = chat
        .history()
        .surface()
        .filter(|node| node.is_reply())
        .map(|node| node.message.id.clone())
        .collect();
    let bound = refusal("messages.3.content.0: Invalid `signature` in `thinking` block");
    let changes = chat.refuse(bound.clone());
    assert!(changes.retry && changes.stale_thinking == kept);
    assert!(
        !chat.refuse(bound).retry,
        "the same request would only be refused again"
    );
    chat.work("beta", 1);
    assert_eq!(
        chat.prepare().stale_thinking,
        kept,
        "new thinking follows the new prefix"
    );
}

#[test]
fn a_collision_with_our_own_call_moves_notes_to_idle_time_and_teaches_no_limit() {
    let mut chat = Chat::with(40_000, json!({ "fold": false }));
    chat.ask("Read them all.");
    while chat.summary_requests().is_empty() {
        chat.work(&format!("file{}", chat.history().steps()), 1);
    }
    let before = limits(&chat);
    let failure = chat
        .host
        .engine
        .review_stream_end(&StreamEnd::Failed {
            failure: refusal(NO_FIGURES),
        })
        .unwrap();
    assert_eq!(failure.class, FailureClass::Contention);
    assert!(chat.refuse(failure).retry && !chat.host.engine.activity().is_summarizing);

    chat.work("beta", 16);
    assert_eq!((limits(&chat), chat.summary_requests().len()), (before, 1));
    chat.close("Done.");
    chat.host.finish_calls();
    chat.ask("Go on.");
    assert_eq!(
        chat.receipts()
            .iter()
            .map(|receipt| receipt.method)
            .collect::<Vec<_>>(),
        [Method::Rescue, Method::Summary]
    );
}
