use super::*;
use crate::model::{Action, Body, Entry, NestedCall, Turns};
use crate::testing::{Chat, bash, bug_fix, read, tool};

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
        Writer::new(view).lines(Span::from(first_reply.id..turn.nodes.end)),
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
        Detail::Rich,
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
        Detail::Full,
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
