//! Histories that DSH would not write today, but that old logs hold.

use serde_json::json;
use tideline_core::cost::Route;
use tideline_core::engine::{Input, Moment};
use tideline_core::log::{Body, Call, Message, Role, SessionInfo};
use tideline_core::replay::{Stage, placeholder_notes};

#[test]
fn an_old_unanswered_call_does_not_block_later_cuts() {
    let route = Route {
        window: Some(100_000),
        ..Route::default()
    };
    let mut stage = Stage::new(
        SessionInfo::default(),
        json!({}),
        route,
        Box::new(placeholder_notes),
    );
    for turn in 1..=4 {
        stage.append(Body::TurnStart(turn));
        stage.prepare(vec![Message::new(
            format!("request {turn}"),
            Role::Request,
            "Read it",
        )]);
        let call = Call::new(
            format!("call {turn}"),
            "read",
            json!({ "file_path": "a.rs" }),
        );
        stage.say(Message::reply(
            format!("reply {turn}"),
            "",
            "",
            vec![call],
            None,
        ));
        if turn > 1 {
            let result = Role::Result {
                call_id: format!("call {turn}"),
                failed: false,
            };
            stage.say(Message::new(
                format!("result {turn}"),
                result,
                format!("let a = {turn};\n").repeat(500),
            ));
        }
        stage.append(Body::TurnEnd);
    }
    stage.send(Input::Command {
        ticket: "1".into(),
        name: "compact".into(),
        text: "--instant".into(),
    });
    stage.boundary(&Moment::Idle);

    let history = &stage.engine.conversation.history;
    let ids: Vec<&str> = history.surface()[1..]
        .iter()
        .map(|&ix| history[ix].message.id.as_str())
        .collect();
    assert!(history.at(0).is_checkpoint());
    assert_eq!(ids, ["reply 4", "result 4"]);
}
