use serde_json::{Value, json};
use tideline_core::model::{
    Body, FullText, Handle, Kind, Lifetime, Message, Origin, ProviderTokens, Role, SessionInfo,
    Sources, Stamp, Turns,
};

use super::*;

fn decoder() -> Decoder {
    Decoder::new(&SessionInfo::default(), Depth::Whole)
}

fn message_in(decoder: &mut Decoder, line: &str) -> Message {
    match decoder.decode(line).unwrap().body {
        Body::Message(message) => *message,
        other => panic!("not a message: {other:?}"),
    }
}

fn message(line: &str) -> Message {
    message_in(&mut decoder(), line)
}

fn user_message(source: Value, text: &str) -> String {
    json!({ "type": "user/message", "data": { "source": source, "content": [{ "type": "text", "text": text }] } }).to_string()
}

fn result(block: Value) -> Value {
    json!({ "type": "tool/result", "data": { "message": { "source": { "callId": "c" }, "content": [block] } } })
}

/// The result of a call to this tool.
fn result_of(tool: &str, block: Value) -> Message {
    let mut decoder = decoder();
    let call = json!({ "type": "tool-call", "id": "c", "name": tool, "arguments": "{}" });
    decoder
        .decode(
            &json!({ "type": "assistant/message", "data": { "message": { "content": [call] } } })
                .to_string(),
        )
        .unwrap();
    message_in(&mut decoder, &result(block).to_string())
}

#[test]
fn a_result_reads_the_same_in_both_layouts() {
    let text = json!({ "type": "text", "text": "boom" });
    let mut flat = result(text.clone());
    flat["data"]["message"]["isError"] = true.into();
    for event in [
        flat,
        result(json!({ "type": "tool-result", "content": [text], "isError": true })),
    ] {
        let found = message(&event.to_string());
        assert!(
            matches!(&found.role, Role::Result(result) if result.call_id == "c" && result.errored)
        );
        assert_eq!(found.text, "boom");
    }
}

#[test]
fn half_a_surrogate_pair_is_repaired_and_reported() {
    let content = r#"[{"type":"text","text":"\ud83d\ude00 \ud83d \\ud83d"}]"#;
    let found = message(&format!(
        r#"{{"type":"user/message","data":{{"content":{content}}}}}"#
    ));
    assert_eq!(
        (found.text.as_str(), found.ill_formed),
        ("😀 \u{fffd} \\ud83d", true)
    );
}

#[test]
fn host_notices_are_not_the_user() {
    let role = |source| message(&user_message(source, "")).role;
    assert!(matches!(role(json!({ "kind": "user" })), Role::Request));
    assert!(matches!(
        role(json!({ "kind": "runtime-context" })),
        Role::Context(Lifetime::Standing)
    ));
    assert!(matches!(
        role(json!({ "kind": "plugin", "plugin": "tool-jobs" })),
        Role::Context(Lifetime::Notice)
    ));
    assert!(matches!(
        role(json!({ "kind": "compact-checkpoint", "tideline": { "version": 99 } })),
        Role::Foreign
    ));
}

#[test]
fn a_notice_names_the_job_that_it_is_about() {
    let found = message(&user_message(
        json!({ "kind": "tool-jobs" }),
        "background job bash-3 has ended",
    ));
    assert_eq!(found.origins, [Origin::Task("bash-3".into())]);
}

#[test]
fn an_unknown_type_is_skipped_and_a_broken_line_is_an_error() {
    assert!(matches!(
        decoder()
            .decode(r#"{"type":"later/thing","seq":9,"data":[1]}"#)
            .unwrap()
            .body,
        Body::Other
    ));
    assert!(
        decoder()
            .decode(r#"{"type":"turn/start","seq":9,"da"#)
            .is_err()
    );
}

#[test]
fn usage_that_cannot_be_counts_is_left_out_and_the_reply_is_kept() {
    for input in [json!(-5), json!(1.5), json!("12"), json!(null)] {
        let data = json!({ "message": { "content": [] }, "usage": { "inputTokens": input, "outputTokens": 3 } });
        let found = message(&json!({ "type": "assistant/message", "data": data }).to_string());
        assert!(
            matches!(found.role, Role::Reply(reply) if reply.usage.is_none()),
            "{input}"
        );
    }
    let huge = usage(&json!({ "inputTokens": 1e300, "cacheWriteTokens": 7 })).unwrap();
    assert_eq!(
        (huge.miss, huge.written),
        (ProviderTokens(4_000_000_007), ProviderTokens(7))
    );
}

#[test]
fn only_our_own_tools_can_stamp_their_results() {
    let stamp = Stamp::new(Kind::Lookup, Sources::of_turn(4));
    let block =
        json!({ "type": "text", "text": "[#2 · turn 1 · the user's message]", "tideline": stamp });
    assert_eq!(
        result_of("recall", block.clone()).stamp.as_deref(),
        Some(&stamp)
    );
    assert_eq!(result_of("bash", block).stamp, None);
}

#[test]
fn a_look_up_from_before_stamps_gets_the_sources_that_it_names() {
    let found = result_of(
        "recall",
        json!({ "type": "text", "text": "[#7 · turns 2-3 · messages up to #19 · lines 1-9 of 9]" }),
    );
    assert_eq!(found.stamp.unwrap().sources, Sources::from(vec![(2, 3)]));
    assert_eq!(found.origins, [Origin::Messages(Handle(7)..=Handle(19))]);
}

#[test]
fn a_checkpoint_of_version_1_comes_from_every_turn_that_was_not_withheld() {
    let notes = json!({ "text": "## Task", "through": "m9", "lastTurn": 3, "withheld": [2], "call": "c", "corrected": true });
    let old = json!({ "version": 1, "part": "checkpoint", "withheld": [2], "pins": ["rule 17"], "notes": notes });
    let mut decoder = decoder();
    decoder
        .decode(r#"{"type":"turn/start","data":{"turn":4}}"#)
        .unwrap();
    let found = message_in(
        &mut decoder,
        &user_message(
            json!({ "kind": "compact-checkpoint", "tideline": old }),
            "text",
        ),
    );
    let (stamp, withheld) = (found.stamp.unwrap(), Turns::from([2]));
    assert_eq!(
        (stamp.kind, stamp.sources, stamp.pins.len()),
        (Kind::Checkpoint, Sources::through(4, &withheld), 1)
    );
    assert!(stamp.notes.is_some_and(|notes| notes.corrected && notes.sources == Sources::through(3, &withheld)));
}

#[test]
fn a_full_text_that_was_logged_in_parts_is_put_together() {
    let mut decoder = decoder();
    let stamps = [
        "[Full text, part 1 of 2]\nhigh ",
        "[Full text, part 2 of 2]\ntide",
    ]
    .map(|text| {
        let mut event = result(json!({ "type": "text", "text": text }));
        event["surfaceOp"] = json!({ "startSeq": 1, "endSeq": 1 });
        message_in(&mut decoder, &event.to_string())
            .stamp
            .unwrap()
            .full_text
    });
    assert_eq!(stamps, [None, Some(FullText::Logged("high tide".into()))]);
}
