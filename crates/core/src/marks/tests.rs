use serde_json::json;

use super::*;
use crate::model::{Body, Lifetime, Message, Origin, Role, SessionInfo};
use crate::session::{Command, CommandError};
use crate::testing::Chat;

fn excluded(chat: &Chat) -> Vec<u32> {
    chat.host
        .engine
        .conversation
        .next_request()
        .excluded
        .into_iter()
        .collect()
}

fn three_turns(mut chat: Chat) -> Chat {
    for name in ["alpha", "beta", "gamma"] {
        chat.turn(name, 3);
    }
    chat
}

/// A fork of `parent`, made at `time`, with the parent's record and that of a stranger.
fn fork_marks(parent: &Chat, time: u64) -> Marks {
    let info = SessionInfo {
        id: "fork".into(),
        created_at: time,
        ..SessionInfo::default()
    };
    let mut fork = crate::follower::Follower::new(info, Default::default());
    for event in parent.host.log.iter().flatten() {
        fork.follow(event.clone()).unwrap();
    }
    let own = parent.host.engine.conversation.records.own.clone();
    let pins = vec![PinEntry {
        text: "A stranger's".into(),
        at: 0,
        removed_at: None,
    }];
    let stranger = Record {
        session: "stranger".into(),
        anchor: Some("elsewhere".into()),
        pins,
        ..own.clone()
    };
    Records::open(&fork.history, vec![own, stranger]).marks(&fork.history)
}

#[test]
fn turns_are_read_as_people_type_them() {
    let chat = three_turns(Chat::new(100_000));
    let parsed = |input| parse_turns(input, chat.history()).map(|turns| describe_turns(&turns));
    for (input, expected) in [
        ("2", "2"),
        ("1 - 3", "1-3"),
        ("1，LAST", "1, 3"),
        ("2~last", "2-3"),
    ] {
        assert_eq!(parsed(input).as_deref(), Ok(expected));
    }
    assert_eq!(
        parsed("4"),
        Err(TurnListError::Missing { asked: 4, last: 3 })
    );
    for input in ["", "3-1", "two"] {
        assert_eq!(parsed(input), Err(TurnListError::Syntax(input.into())));
    }
}

#[test]
fn the_later_mark_wins_even_if_the_clock_went_back() {
    let mut chat = three_turns(Chat::new(100_000));
    chat.host.now = 9000;
    chat.mark("1-2", Mark::Invalid);
    chat.host.now = 5;
    chat.mark("2", Mark::Valid);
    chat.host.restart();
    assert_eq!(excluded(&chat), [1]);
}

#[test]
fn a_running_turn_cannot_be_marked() {
    let mut chat = Chat::new(100_000);
    chat.ask("Go.");
    let outcome = chat.command(Command::Mark {
        turns: "last".into(),
        mark: Some(Mark::Invalid),
    });
    assert_eq!(outcome, Err(CommandError::TurnRunning(1)));
}

#[test]
fn marks_have_no_effect_while_they_are_switched_off() {
    let mut chat = three_turns(Chat::with(100_000, json!({ "applyMarks": false })));
    chat.mark("1", Mark::Invalid);
    assert!(excluded(&chat).is_empty());
    assert_eq!(chat.compact().skipped.len(), 1);
    assert!(chat.shown().contains("Look into alpha."));
}

#[test]
fn an_unmarked_turn_is_excluded_only_once_a_checkpoint_absorbs_all_of_it() {
    let mut chat = three_turns(Chat::with(100_000, json!({ "unmarkedPolicy": "invalid" })));
    chat.mark("2", Mark::Valid);
    assert!(excluded(&chat).is_empty());
    chat.compact();
    assert_eq!(excluded(&chat), [1]);
}

#[test]
fn a_turn_that_only_answers_an_excluded_turns_job_goes_with_it() {
    let mut chat = Chat::new(100_000);
    chat.ask("Build it in the background.");
    chat.start_job("job-1");
    chat.close("Started.");
    for user_speaks in [false, true] {
        let notice = chat.message(Role::Context(Lifetime::Notice), "The job ended.");
        chat.open(Message {
            origins: vec![Origin::Task("job-1".into())],
            ..notice
        });
        if user_speaks {
            let request = chat.message(Role::Request, "Something else.");
            chat.host.say(request);
        }
        chat.close("It built.");
    }
    chat.mark("1", Mark::Invalid);
    assert_eq!(excluded(&chat), [1, 2]);
    chat.mark("2", Mark::Valid);
    assert_eq!(excluded(&chat), [1]);
}

#[test]
fn a_fork_has_its_parents_marks_and_the_rules_of_its_own_time() {
    let mut parent = three_turns(Chat::new(100_000));
    for (time, rule) in [(10, "Early"), (30, "Late")] {
        parent.host.now = time;
        parent.command(Command::Pin { text: rule.into() }).unwrap();
    }
    parent.command(Command::Unpin { number: 1 }).unwrap();
    parent.mark("2", Mark::Invalid);
    parent.host.append(Body::Inherited);
    let marks = fork_marks(&parent, 20);
    assert_eq!(
        marks
            .rules
            .iter()
            .map(|rule| &rule.text)
            .collect::<Vec<_>>(),
        ["Early"]
    );
    assert_eq!(marks.with(Mark::Invalid), Turns::from([2]));
}

#[test]
fn only_what_stands_in_no_other_turn_is_a_leak() {
    let mut chat = Chat::new(100_000);
    for words in [
        "Try the host 10.20.30.40 with parseConfig.",
        "Use parseConfig only.",
    ] {
        chat.ask(words);
        chat.close("Done.");
    }
    let view = View {
        history: chat.history(),
        excluded: &Turns::from([1]),
    };
    assert_eq!(
        leaks(view, "- parseConfig reads 10.20.30.40"),
        ["10.20.30.40"]
    );
}
