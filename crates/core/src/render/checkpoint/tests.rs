use serde_json::json;

use crate::marks::Mark;
use crate::model::{Kind, Tokens};
use crate::policy::Settings;
use crate::session::Command;
use crate::testing::{Chat, bug_fix, code, write};

/// The fix, a dead end, and a turn that stays in the tail.
fn three_turns() -> Chat {
    let mut chat = bug_fix();
    chat.ask("Try a regular expression.");
    chat.step(write("src/regex.ts", &code("deadEnd", 2000)), "Written.");
    chat.close("That is slower.");
    chat.turn("negative", 3);
    chat.mark("2", Mark::Invalid);
    chat.command(Command::Pin {
        text: "Answer in one line.".into(),
    })
    .unwrap();
    chat
}

#[test]
fn a_whole_checkpoint() {
    let mut chat = three_turns();
    chat.compact();
    insta::assert_snapshot!(chat.text_of(Kind::Checkpoint));
}

#[test]
fn a_whole_rescue_checkpoint_in_chinese() {
    let mut chat = three_turns();
    chat.host
        .engine
        .configure(Settings::parse_lenient(&json!({ "language": "zh" })).0);
    chat.mark("1", Mark::Pinned);
    chat.command(Command::Compact {
        focus: String::new(),
        instant: true,
    })
    .unwrap();
    insta::assert_snapshot!(chat.text_of(Kind::Checkpoint));
}

#[test]
fn over_budget_pastes_shrink_before_short_requests() {
    let mut chat = Chat::new(32_000);
    let rule = format!(
        "Keep to these rules. {}Never push to main.",
        "Write tests first. ".repeat(40)
    );
    for words in [rule.clone(), code("pasted", 9000), code("another", 9000)] {
        chat.ask(&words);
        chat.close("Noted.");
    }
    chat.turn("last", 2);
    chat.compact();
    let checkpoint = chat.text_of(Kind::Checkpoint);
    assert!(checkpoint.contains(&rule) && checkpoint.contains("shortened, recall has the rest"));
    assert!(Tokens::count(checkpoint) < Tokens(8000));
}
