use serde_json::json;

use super::*;
use crate::lookup::NoOutputs;
use crate::model::{Action, FullText, Kind, Node, UserWords};
use crate::session::Command;
use crate::testing::{Chat, bash, code, read, tool};

fn manual() -> Chat {
    Chat::with(200_000, json!({ "auto": false }))
}

fn kinds(plan: &Plan) -> Vec<Kind> {
    plan.edits
        .iter()
        .map(|(Edit::Run { stamp, .. } | Edit::Result { stamp, .. })| stamp.kind)
        .collect()
}

fn fold(chat: &Chat) -> Plan {
    let next = chat.host.engine.conversation.next_request();
    let planner = Planner::new(&next);
    planner.draw(planner.estimate_fold(None).outline())
}

fn replaced<'a>(chat: &'a Chat, plan: &Plan) -> Vec<&'a Node> {
    let handles = plan.edits.iter().flat_map(|edit| match edit {
        Edit::Run { handles, .. } => handles.clone(),
        Edit::Result { handle, .. } => vec![*handle],
    });
    handles
        .map(|handle| chat.history().by_handle(handle).unwrap())
        .collect()
}

fn shown_for(chat: &Chat, handle: Handle) -> &Node {
    chat.history()
        .stand_in(chat.history().by_handle(handle).unwrap().id)
}

fn build_log(lines: usize) -> String {
    (0..lines)
        .map(|line| format!("Compiling module {line} of the app\n"))
        .collect()
}

#[test]
fn a_fold_leaves_requests_pinned_turns_and_the_tail() {
    let mut chat = manual();
    chat.turn("alpha", 10);
    chat.turn("beta", 10);
    chat.ask("Change gamma0.rs.");
    chat.work("gamma", 30);
    chat.close("Not yet.");
    chat.mark("2", Mark::Pinned);
    let plan = fold(&chat);
    assert_eq!(kinds(&plan), [Kind::Digest, Kind::Digest, Kind::WorkingSet]);
    let tail = chat.history().steps() - 10;
    assert!(
        replaced(&chat, &plan)
            .iter()
            .all(|node| !node.is_request() && node.turn != 2 && node.step <= tail)
    );
    assert!(plan.after < plan.before.share(0.9));
}

#[test]
fn an_excluded_turn_goes_even_from_the_tail_and_its_quotes_go_with_it() {
    let mut chat = manual();
    chat.turn("kestrel", 1);
    chat.ask("What was it?");
    chat.recall("turn 1");
    chat.close("A bird.");
    chat.mark("1", Mark::Invalid);
    let plan = fold(&chat);
    assert_eq!(kinds(&plan), [Kind::Tombstone, Kind::Digest]);
    assert!(plan.applies_marks && !json!(plan.edits).to_string().contains("kestrel"));
}

#[test]
fn a_checkpoint_is_written_again_when_the_marks_change_under_it() {
    let mut chat = manual();
    for name in ["kestrel", "beta", "gamma"] {
        chat.turn(name, 4);
    }
    chat.compact();
    assert!(!fold(&chat).helps());
    for (mark, is_shown) in [(Mark::Invalid, false), (Mark::Valid, true)] {
        chat.mark("1", mark);
        assert_eq!(kinds(&fold(&chat)), [Kind::Checkpoint]);
        chat.compact();
        assert_eq!(chat.shown().contains("kestrel"), is_shown);
    }
}

#[test]
fn the_size_that_a_plan_promises_is_the_size_that_results() {
    let mut chat = manual();
    chat.turn("alpha", 20);
    let receipt = chat.compact();
    assert_eq!(receipt.after.0, chat.host.engine.conversation.log.size().0);
}

#[test]
fn a_checkpoint_fits_whatever_is_too_large() {
    for (request, result) in [(100_000, 10), (10, 100_000)] {
        let mut chat = Chat::with(16_000, json!({ "auto": false, "preview": "off" }));
        chat.ask(&code("request", request));
        chat.step(read("a.rs"), &code("result", result));
        let next = chat.host.engine.conversation.next_request();
        let plan = Planner::new(&next).fit_checkpoint(None, next.limits.retain, Tokens::ZERO);
        assert!(plan.after <= next.limits.ceiling, "{}", plan.after);
    }
}

#[test]
fn an_old_unanswered_call_does_not_block_later_cuts() {
    let mut chat = manual();
    chat.ask("Read it.");
    chat.reply("", vec![read("a.rs")]);
    chat.close("Interrupted.");
    chat.turn("alpha", 4);
    chat.command(Command::Compact {
        focus: String::new(),
        instant: true,
    })
    .unwrap();
    let history = chat.history();
    assert!(
        history
            .surface()
            .all(|node| node.turn == 2 || node.is_standing())
            && history.checkpoint_position().is_some()
    );
}

#[test]
fn bulk_is_previewed_and_what_was_asked_to_be_read_is_not() {
    let mut chat = Chat::new(200_000);
    chat.ask("Go.");
    let (log, file) = (
        chat.step(bash("make"), &build_log(900)),
        chat.step(read("a.rs"), &code("a", 9000)),
    );
    assert_eq!(
        [log, file].map(|handle| shown_for(&chat, handle).kind()),
        [Some(Kind::Preview), None]
    );
}

#[test]
fn a_repeat_points_only_to_a_twin_that_is_whole_and_admitted() {
    let mut chat = Chat::new(200_000);
    let (file, log) = (code("a", 1000), build_log(900));
    chat.ask("Go.");
    chat.step(read("a.rs"), &file);
    chat.step(bash("make"), &log);
    let repeats = [
        chat.step(read("a.rs"), &file),
        chat.step(bash("make"), &log),
    ];
    assert_eq!(
        repeats.map(|handle| shown_for(&chat, handle).kind()),
        [Some(Kind::Pointer), None]
    );
    chat.close("Done.");
    chat.mark("1", Mark::Invalid);
    chat.ask("Again.");
    let again = chat.step(read("a.rs"), &file);
    assert_eq!(shown_for(&chat, again).text(), file);
}

#[test]
fn a_result_that_the_host_cut_names_its_stored_text_and_logs_none_of_it() {
    let mut chat = Chat::new(200_000);
    chat.ask("Go.");
    let call_id = chat.reply("", vec![bash("make")]).remove(0);
    let result = chat.result(call_id.clone(), &build_log(600));
    chat.host.say(result);
    let uncut = [Uncut {
        call_id,
        key: "key".into(),
        text: build_log(50_000).into(),
    }];
    let edits = arrivals::edits(
        &chat.host.engine.conversation.next_request(),
        &uncut,
        &NoOutputs,
        0,
    );
    let [Edit::Result { stamp, .. }] = &edits[..] else {
        panic!("{edits:?}")
    };
    assert_eq!(
        stamp.full_text,
        Some(FullText::Stored {
            key: "key".into(),
            lines: 50_000
        })
    );
    assert!(json!(edits).to_string().len() < 14_000);
}

#[test]
fn a_pointer_becomes_its_text_again_when_its_twin_leaves_the_view() {
    let (mut chat, file) = (Chat::new(200_000), code("a", 1000));
    chat.ask("Go.");
    chat.step(read("a.rs"), &file);
    chat.work("alpha", 10);
    let again = chat.step(read("a.rs"), &file);
    chat.close("Done.");
    assert!(shown_for(&chat, again).is(Kind::Pointer));
    chat.compact();
    chat.ask("Go on.");
    assert_eq!(shown_for(&chat, again).text(), file);
}

#[test]
fn once_a_preview_was_looked_up_that_program_is_left_whole() {
    let mut chat = Chat::new(200_000);
    chat.ask("Go.");
    let first = chat.step(bash("cargo build -p a"), &build_log(900));
    let before = chat.step(bash("cargo build -p b"), &build_log(901));
    chat.recall(&first.to_string());
    let after = chat.step(bash("cargo build -p c"), &build_log(902));
    let other = chat.step(bash("make"), &build_log(903));
    assert_eq!(
        [before, after, other].map(|handle| shown_for(&chat, handle).is(Kind::Preview)),
        [true, false, true]
    );
}

#[test]
fn keep_whole_names_tools_and_commands() {
    let mut chat = Chat::with(
        200_000,
        json!({ "keepWhole": ["make", "kubectl * pods", "mcp__db_*"] }),
    );
    chat.ask("Go.");
    let calls = [
        (bash("cd app && make all"), true),
        (bash("kubectl get pods -A"), true),
        (tool("mcp__db_query", &[], Action::Other), true),
        (bash("makemigrations"), false),
    ];
    for (number, (call, is_whole)) in calls.into_iter().enumerate() {
        let handle = chat.step(call, &build_log(900 + number));
        assert_eq!(
            shown_for(&chat, handle).is_original(),
            is_whole,
            "call {number}"
        );
    }
}

#[test]
fn output_without_noise_stays_whole_unless_the_room_is_short() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut word = || -> String {
        (0..random.usize(3..9))
            .map(|_| random.lowercase())
            .collect()
    };
    let table: String = (0..500)
        .map(|_| format!("{}\t{}\t{}\t{}\n", word(), word(), word(), word()))
        .collect();
    let sizes = [1_000_000, 64_000, 16_000].map(|window| {
        let mut chat = Chat::new(window);
        chat.ask("Go.");
        let handle = chat.step(bash("./report"), &table);
        shown_for(&chat, handle).text().len()
    });
    assert!(
        sizes[0] == table.len() && (6000..9000).contains(&sizes[1]) && sizes[2] <= 2400,
        "{sizes:?}"
    );
}

#[test]
fn a_fold_leaves_the_step_that_holds_the_users_answer() {
    let mut chat = manual();
    chat.ask("Go.");
    let answer = chat.step_with(tool("ask", &[], Action::Question), "Postgres.", |result| {
        result.user_words.push(UserWords::Answer {
            question: "Which?".into(),
            answer: "Postgres.".into(),
        });
    });
    chat.work("alpha", 30);
    chat.close("Done.");
    let plan = fold(&chat);
    assert!(
        plan.helps()
            && replaced(&chat, &plan)
                .iter()
                .all(|node| node.handle != answer)
    );
}
