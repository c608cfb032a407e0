use serde_json::json;

use crate::marks::Mark;
use crate::model::{Action, Body, Kind, Lifetime, Role, Tokens, UserWords};
use crate::policy::Settings;
use crate::session::Command;
use crate::testing::{Chat, bash, bug_fix, code, edit, read, tool, write};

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

fn checkpoint_after_more_work(chat: &mut Chat) -> String {
    chat.turn("last", 6);
    chat.compact();
    chat.text_of(Kind::Checkpoint).to_owned()
}

#[test]
fn a_paste_is_whole_while_there_is_room_and_keeps_both_ends_when_there_is_not() {
    let request = format!(
        "Here is the log.\n{}Never push to main.",
        code("pasted", 12_000)
    );
    for (window, is_whole) in [(1_000_000, true), (32_000, false)] {
        let mut chat = Chat::new(window);
        for words in std::iter::once(request.as_str()).chain(["Go on."; 15]) {
            chat.ask(words);
            chat.close("Noted.");
        }
        let checkpoint = checkpoint_after_more_work(&mut chat);
        assert_eq!(checkpoint.contains(&request), is_whole);
        assert!(
            checkpoint.contains("Here is the log.") && checkpoint.contains("Never push to main.")
        );
    }
}

#[test]
fn goals_answers_and_approved_plans_are_the_users_words() {
    let mut chat = Chat::new(200_000);
    for _round in 0..2 {
        let mut round = chat.message(Role::Context(Lifetime::Attached), "The next round.");
        round
            .user_words
            .push(UserWords::Goal("Leave vendor/ alone.".into()));
        chat.open(round);
        chat.step(
            tool(
                "delegate",
                &[("task", "Leave vendor/ alone.")],
                Action::Other,
            ),
            "Done.",
        );
        chat.close("Worked.");
    }
    chat.ask("Set yourself a goal.");
    chat.step(
        tool("set", &[("objective", "Ship it.")], Action::Other),
        "Set.",
    );
    chat.close("Set.");
    let mut round = chat.message(Role::Context(Lifetime::Attached), "The first round.");
    round.user_words.push(UserWords::Goal("Ship it.".into()));
    chat.open(round);
    chat.close("Worked.");
    chat.ask("Plan it.");
    for words in [
        UserWords::Answer {
            question: "Which database?".into(),
            answer: "Postgres.".into(),
        },
        UserWords::ApprovedPlan("# Port it\n1. The lexer.".into()),
    ] {
        chat.step_with(tool("ask", &[], Action::Question), "ok", |result| {
            result.user_words.push(words)
        });
    }
    chat.close("Planned.");
    let checkpoint = checkpoint_after_more_work(&mut chat);
    insta::assert_snapshot!(
        &checkpoint[checkpoint.find("# 2.").unwrap()..checkpoint.find("# 3.").unwrap()]
    );
}

#[test]
fn the_lists_of_files_are_true() {
    let mut chat = Chat::new(200_000);
    chat.ask("Tidy up.");
    chat.step(edit("main.ts", "a", "b"), "Edited.");
    chat.step(write("tmp/scratch.ts", "x"), "Written.");
    chat.step(read("old.ts"), "x");
    chat.step(
        bash("cp main.ts copy.ts && mv old.ts new.ts && rm -r tmp"),
        "",
    );
    chat.close("Tidied.");
    chat.ask("A dead end.");
    chat.step(edit("main.ts", "b", "c"), "Edited.");
    chat.close("No good.");
    chat.mark("2", Mark::Invalid);
    let checkpoint = checkpoint_after_more_work(&mut chat);
    insta::assert_snapshot!(
        &checkpoint[checkpoint.find("# 3.").unwrap()..checkpoint.find("Files read").unwrap()]
    );
}

#[test]
fn after_a_change_of_folder_paths_are_absolute() {
    let mut chat = bug_fix();
    chat.host.append(Body::FolderChanged("/p/web".into()));
    assert!(checkpoint_after_more_work(&mut chat).contains("- /p/src/net.ts #"));
}

#[test]
fn a_short_run_whose_pipe_hid_its_failure_is_not_just_ok() {
    let mut chat = Chat::new(200_000);
    chat.ask("Test it.");
    chat.step(
        bash("npx vitest run | tail -2"),
        " Tests  2 failed | 58 passed (60)\n Duration  4.20s\n",
    );
    chat.close("Ran.");
    assert!(checkpoint_after_more_work(&mut chat).contains("2 failed | 58 passed"));
}
