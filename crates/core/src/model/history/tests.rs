use super::*;
use crate::model::{Action, Body, Event, Lifetime, Message, Origin, TaskLink, Turns};
use crate::testing::{Chat, read, tool};

fn turns_of(chat: &Chat, handle: Handle) -> Vec<u32> {
    let sources = &chat.history().by_handle(handle).unwrap().sources;
    (1..10)
        .filter(|&turn| sources.intersects(&Turns::from([turn])))
        .collect()
}

fn replacement(first: u64, last: u64) -> Event {
    let message = Message {
        replaces: Some((Handle(first), Handle(last))),
        ..Message::new("r", Role::Request, "summary")
    };
    Event {
        handle: Handle(10 + first),
        time: 0,
        body: Body::Message(Box::new(message)),
    }
}

fn of_four_requests() -> History {
    let mut history = History::default();
    for handle in 0..4 {
        let body = Body::Message(Box::new(Message::new(
            format!("m{handle}"),
            Role::Request,
            "words",
        )));
        history
            .apply(Event {
                handle: Handle(handle),
                time: 0,
                body,
            })
            .unwrap();
    }
    history
}

#[test]
fn a_replacement_stands_for_the_originals_that_it_hides() {
    let mut history = of_four_requests();
    history.apply(replacement(1, 2)).unwrap();
    let handles: Vec<u64> = history.surface().map(|node| node.handle.0).collect();
    assert_eq!(handles, [0, 11, 3]);
    assert_eq!(history.stand_in(NodeId(2)).handle, Handle(11));
    assert_eq!(history.checkpoint_position(), Some(Position(1)));
    assert_eq!(history.all_originals().count(), 4);
}

#[test]
fn a_replacement_of_what_is_not_in_view_is_refused_and_changes_nothing() {
    let mut history = of_four_requests();
    history.apply(replacement(1, 2)).unwrap();
    for (first, last) in [(2, 3), (3, 0), (7, 8)] {
        assert!(
            history.apply(replacement(first, last)).is_err(),
            "{first} to {last}"
        );
    }
    assert_eq!(history.surface().len(), 3);
}

#[test]
fn a_reply_and_its_results_are_one_unit_whatever_stands_between() {
    let mut chat = Chat::new(100_000);
    chat.ask("Read both.");
    for id in chat.reply("", vec![read("a"), read("b")]) {
        let (notice, result) = (
            chat.message(Role::Context(Lifetime::Notice), "A job ended."),
            chat.result(id, "text"),
        );
        chat.host.say(notice);
        chat.host.say(result);
    }
    let lengths: Vec<usize> = chat
        .history()
        .units()
        .iter()
        .map(|unit| unit.positions.iter().len())
        .collect();
    assert_eq!(lengths, [1, 5]);
}

#[test]
fn a_look_up_of_a_look_up_has_the_sources_of_both() {
    let mut chat = Chat::new(100_000);
    chat.turn("alpha", 1);
    chat.turn("beta", 1);
    chat.ask("What was alpha?");
    let first = chat.recall("turn 1");
    chat.close("Here.");
    chat.ask("Again.");
    let second = chat.recall(&first.to_string());
    assert_eq!(
        (turns_of(&chat, first), turns_of(&chat, second)),
        (vec![1, 3], vec![1, 3, 4])
    );
}

#[test]
fn a_program_has_the_sources_of_its_look_ups() {
    let mut chat = Chat::new(100_000);
    chat.turn("alpha", 1);
    chat.ask("Count the lines.");
    let outer = chat
        .reply("", vec![tool("run_code", &[], Action::Other)])
        .remove(0);
    let call = tool("recall", &[], Action::Lookup);
    let nested = NestedCall {
        call,
        errored: false,
        status: Default::default(),
        tasks: Vec::new(),
        sources: Sources::of_turn(1),
        origins: Vec::new(),
    };
    chat.host.append(Body::Nested {
        outer: outer.clone(),
        nested: Box::new(nested),
    });
    let result = chat.result(outer, "reworded beyond recognition");
    let handle = chat.host.say(result);
    assert_eq!(turns_of(&chat, handle), [1, 2]);
}

#[test]
fn a_report_comes_from_the_turns_that_started_and_instructed_its_task() {
    let mut chat = Chat::new(100_000);
    for links in [
        vec![TaskLink::Started("t".into())],
        vec![TaskLink::Started("t".into())],
        vec![TaskLink::Instructed("t".into())],
        vec![],
    ] {
        chat.ask("Go on.");
        chat.step_with(tool("agent", &[], Action::Other), "ok", |message| {
            if let Role::Result(result) = &mut message.role {
                result.tasks = links;
            }
        });
        chat.close("Done.");
    }
    chat.ask("And now?");
    let report = Message {
        origins: vec![Origin::Task("t".into())],
        ..chat.message(Role::Relay, "Found it.")
    };
    let handle = chat.host.say(report);
    assert_eq!(
        turns_of(&chat, handle),
        [2, 3, 5],
        "the id was used again in turn 2"
    );

    for (withheld, expected) in [(2, vec![2, 3, 5]), (5, vec![])] {
        let origins = vec![Origin::ReportsOutside(Turns::from([withheld]))];
        let ours = Message {
            origins,
            ..chat.message(Role::Ours, "A text that had all reports before it.")
        };
        let handle = chat.host.say(ours);
        assert_eq!(turns_of(&chat, handle), expected);
    }
}
