use super::*;
use crate::model::{Action, Body, Entry, NestedCall, Turns};
use crate::testing::{Chat, bash, bug_fix, edit, read, tool, write};

fn everything(history: &History) -> Span<NodeId> {
    Span::from(NodeId::FIRST..history.end())
}

/// The digest of the newest turn, without its request.
fn digest(view: View) -> Stamped {
    let turn = view.history.turns().last().unwrap();
    let first_reply = view
        .history
        .nodes(turn.nodes)
        .find(|node| node.is_reply())
        .unwrap();
    message(
        turn.number,
        &Writer::new(view).log(Span::from(first_reply.id..turn.nodes.end)),
    )
}

#[test]
fn a_whole_digest() {
    insta::assert_snapshot!(digest(View::whole(bug_fix().history())).text);
}

#[test]
fn a_whole_transcript_for_a_summarizer() {
    let chat = bug_fix();
    insta::assert_snapshot!(retell(
        View::whole(chat.history()),
        everything(chat.history()),
        Tokens(700)
    ));
}

#[test]
fn each_entry_opens_with_the_handle_that_it_is_about() {
    let Stamped { text, stamp } = digest(View::whole(bug_fix().history()));
    assert_eq!(stamp.entries.len(), 8);
    for Entry(handle, from, to) in stamp.entries {
        assert!(
            text[from..to].starts_with(&format!("{handle} ")),
            "{}",
            &text[from..to]
        );
    }
}

#[test]
fn a_tombstone_keeps_only_the_paths_that_were_changed() {
    let chat = bug_fix();
    insta::assert_snapshot!(tombstone(chat.history(), 1, everything(chat.history())).text);
}

#[test]
fn a_digest_has_the_sources_of_what_it_tells() {
    let mut chat = Chat::new(100_000);
    chat.turn("alpha", 1);
    chat.ask("What was it?");
    chat.recall("turn 1");
    let (history, first) = (chat.history(), Turns::from([1]));
    assert!(
        digest(View::whole(history))
            .stamp
            .sources
            .intersects(&first)
    );
    assert!(
        !digest(View {
            history,
            excluded: &first
        })
        .stamp
        .sources
        .intersects(&first)
    );
}

#[test]
fn the_calls_of_a_program_that_looked_up_an_excluded_turn_are_not_told() {
    let mut chat = Chat::new(100_000);
    chat.turn("kestrel", 1);
    chat.ask("Pass it on.");
    let outer = chat
        .reply("", vec![tool("run_code", &[], Action::Other)])
        .remove(0);
    for (call, sources) in [
        (tool("recall", &[], Action::Lookup), Sources::of_turn(1)),
        (bash("echo kestrel"), Sources::default()),
    ] {
        let nested = NestedCall {
            call,
            errored: false,
            status: Default::default(),
            tasks: Vec::new(),
            sources,
            origins: Vec::new(),
        };
        chat.host.append(Body::Nested {
            outer: outer.clone(),
            nested: Box::new(nested),
        });
    }
    let result = chat.result(outer, "done");
    chat.host.say(result);
    let history = chat.history();
    assert!(digest(View::whole(history)).text.contains("echo kestrel"));
    let text = digest(View {
        history,
        excluded: &Turns::from([1]),
    })
    .text;
    assert!(
        text.contains("run_code") && !text.contains("kestrel"),
        "{text}"
    );
}

#[test]
fn a_long_folder_outside_the_project_is_said_once() {
    let mut chat = Chat::new(100_000);
    chat.ask("Look around.");
    for file in ["a.txt", "b.txt", "c.txt", "d.txt"] {
        chat.step(
            bash(&format!("wc /srv/archive/tide-tables/brest/{file}")),
            "1",
        );
    }
    let text = digest(View::whole(chat.history())).text;
    assert_eq!(
        (
            text.matches("/srv/archive").count(),
            text.matches("$DIR/").count()
        ),
        (1, 4),
        "{text}"
    );
}

#[test]
fn a_last_step_too_wide_for_the_budget_is_still_accounted_for() {
    let mut chat = Chat::new(1_000_000);
    chat.ask("Read them all.");
    for id in chat.reply(
        "",
        (0..300)
            .map(|number| read(&format!("file{number}.rs")))
            .collect(),
    ) {
        let result = chat.result(id, "text");
        chat.host.say(result);
    }
    let history = chat.history();
    let log = transcript(
        View::whole(history),
        everything(history),
        Tokens(300),
        Requests::LeftOut,
    );
    assert!(
        log.as_str().contains("file0.rs") && log.as_str().contains("made 300 calls"),
        "{}",
        log.as_str()
    );
    assert!(Tokens::count(log.as_str()) < Tokens(400));
}

#[test]
fn each_kind_of_call_is_told_in_facts() {
    let method = |name: &str| {
        format!(
            "  {name}(level: number): void {{\n{}  }}\n",
            "    this.log(level)\n".repeat(15)
        )
    };
    let class = format!(
        "export class Gauge {{\n{}{}}}\n",
        method("rise"),
        method("fall")
    );
    let passing: String = (1..=60)
        .map(|case| format!(" ✓ gauge case {case}\n"))
        .collect();
    let failed = " FAIL gauge.test.ts > falls\nAssertionError: expected 2 to be 3\n Tests  1 failed | 60 passed (61)\n Duration  4.20s\n";
    let mut chat = Chat::new(200_000);
    chat.ask("Build a gauge.");
    chat.step(write("gauge.ts", &class), "Written.");
    chat.step(
        bash("sed -n '11,46p' tide.ts"),
        &class.replace("Gauge", "Tide"),
    );
    chat.step(
        edit("gauge.ts", "rise(level: number)", "rise(metres: number)"),
        "Edited.",
    );
    chat.step(
        edit(
            "gauge.ts",
            "KEY",
            &format!("key = 'sk-{}'", "a1B2c3".repeat(5)),
        ),
        "Edited.",
    );
    chat.step(bash("git status --short"), " M gauge.ts\n?? tide.ts\n");
    chat.step(
        bash("npx vitest run | tail -70"),
        &format!("{passing}{failed}"),
    );
    insta::assert_snapshot!(digest(View::whole(chat.history())).text);
}

#[test]
fn evidence_gives_failures_more_room_than_files_and_withholds_excluded_turns() {
    let mut chat = Chat::new(200_000);
    chat.turn("kestrel", 1);
    chat.ask("Why does it fail?");
    chat.work("alpha", 5);
    let failure = format!(
        "{}the cause is a stale lock\n{}",
        "step one\n".repeat(150),
        "step two\n".repeat(150)
    );
    chat.failing_step(tool("deploy", &[], Action::Other), &failure);
    let view = View {
        history: chat.history(),
        excluded: &Turns::from([1]),
    };
    let text = evidence(view, &[everything(view.history)], Tokens(2500)).unwrap();
    assert!(
        text.contains("stale lock") && text.contains("alpha4") && !text.contains("kestrel"),
        "{text}"
    );
    assert!(Tokens::count(&text) < Tokens(3200));
}
