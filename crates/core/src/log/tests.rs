use super::*;

fn message(line: &str) -> Message {
    match decode(line).unwrap().body {
        Body::Message(message) => *message,
        other => panic!("not a message: {other:?}"),
    }
}

#[test]
fn a_result_reads_the_same_in_both_layouts() {
    let source = r#""id":"m","source":{"kind":"tool","callId":"c"}"#;
    let blocks = r#"[{"type":"text","text":"boom"}],"isError":true"#;
    for content in [
        blocks.to_owned(),
        format!(r#"[{{"type":"tool-result","content":{blocks}}}]"#),
    ] {
        let line = format!(
            r#"{{"type":"tool/result","seq":3,"data":{{"message":{{{source},"content":{content}}}}}}}"#
        );
        let found = message(&line);
        assert!(matches!(&found.role, Role::Result { call_id, failed: true } if call_id == "c"));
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
    let role = |source: &str| {
        message(&format!(
            r#"{{"data":{{"source":{source}}},"type":"user/message"}}"#
        ))
        .role
    };
    assert!(matches!(role(r#"{"kind":"user"}"#), Role::Request));
    assert!(matches!(
        role(r#"{"kind":"runtime-context"}"#),
        Role::Context(Lifetime::Standing)
    ));
    assert!(matches!(
        role(r#"{"kind":"plugin","plugin":"tool-jobs"}"#),
        Role::Context(Lifetime::Notice)
    ));
    assert!(matches!(
        role(r#"{"kind":"compact-checkpoint","tideline":{"version":2}}"#),
        Role::Foreign
    ));
}

#[test]
fn an_unknown_type_is_skipped_and_a_broken_line_is_an_error() {
    assert!(matches!(
        decode(r#"{"type":"later/thing","seq":9,"data":[1]}"#)
            .unwrap()
            .body,
        Body::Other
    ));
    assert!(decode(r#"{"type":"turn/start","seq":9,"da"#).is_err());
}
