use serde_json::json;

use crate::marks::Mark;
use crate::model::{CallFault, Failure, Kind, Method, ProviderTokens, Usage};
use crate::policy::Settings;
use crate::session::{Answer, Command, Said};
use crate::testing::{Chat, NOTES, refusal};

fn text(text: &str) -> Answer {
    Answer {
        text: text.into(),
        ..Answer::default()
    }
}

fn failed(status: u16, message: &str) -> Answer {
    Answer {
        failure: Some(Failure {
            status: Some(status),
            ..refusal(message)
        }),
        ..Answer::default()
    }
}

fn three_turns(mut chat: Chat, answers: impl IntoIterator<Item = Answer>) -> Chat {
    for name in ["alpha", "kestrel", "gamma"] {
        chat.turn(name, 5);
    }
    chat.summarizer.borrow_mut().answers.extend(answers);
    chat
}

#[test]
fn the_first_call_reuses_the_cached_prefix() {
    let mut chat = three_turns(Chat::new(100_000), []);
    let sent: Vec<Said> = chat
        .history()
        .surface()
        .map(|node| Said::Logged(node.handle))
        .collect();
    chat.compact();
    let (ask, _) = &chat.summarizer.borrow().calls[0];
    assert!(ask.with_tools && ask.messages[..ask.messages.len() - 1] == sent);
}

#[test]
fn an_answer_that_is_no_notes_is_asked_for_again_in_plain_text() {
    for broken in [
        Answer {
            called_tool: true,
            ..text(NOTES)
        },
        Answer {
            was_cut: true,
            ..text(NOTES)
        },
        text("Let me look."),
    ] {
        let mut chat = three_turns(Chat::new(100_000), [broken]);
        assert_eq!(chat.compact().method, Method::Summary);
        let with_tools: Vec<bool> = chat
            .summarizer
            .borrow()
            .calls
            .iter()
            .map(|(ask, _)| ask.with_tools)
            .collect();
        assert_eq!(with_tools, [true, false]);
    }
}

#[test]
fn attempts_are_bounded_and_end_in_a_rescue_that_says_why() {
    for (answer, calls) in [
        (failed(402, "No money"), 1),
        (failed(503, "Busy"), 3),
        (failed(400, "prompt is too long"), 4),
    ] {
        let message = answer.failure.clone().unwrap().message;
        let mut chat = three_turns(Chat::new(100_000), vec![answer; 9]);
        let receipt = chat.compact();
        assert_eq!(
            (receipt.method, receipt.failure),
            (Method::Rescue, Some(CallFault::Reported { message }))
        );
        assert_eq!(chat.summary_requests().len(), calls);
    }
}

#[test]
fn a_summarizer_that_keeps_failing_is_given_up() {
    let mut chat = Chat::with(24_000, json!({ "fold": false }));
    chat.summarizer
        .borrow_mut()
        .answers
        .extend(vec![failed(402, "No money"); 99]);
    chat.turn("alpha", 200);
    assert!(chat.summary_requests().len() == 3 && chat.receipts().len() > 10);
}

#[test]
fn an_excluded_turn_is_never_shown_to_it() {
    let mut chat = three_turns(Chat::new(100_000), [text("Let me look.")]);
    chat.mark("2", Mark::Invalid);
    chat.compact();
    let requests = chat.summary_requests();
    assert!(
        requests.len() == 2
            && requests
                .iter()
                .all(|text| !text.contains("kestrel") && text.contains("gamma"))
    );
}

#[test]
fn notes_that_ignore_the_instruction_are_written_again_without_the_turn() {
    let leaky = text(&format!(
        "{NOTES}\n- let kestrel0 = 1000;\n- See kestrel0.rs."
    ));
    let mut chat = three_turns(
        Chat::with(100_000, json!({ "exclusion": "instruct" })),
        [leaky],
    );
    chat.mark("2", Mark::Invalid);
    chat.compact();
    let shown: Vec<bool> = chat
        .summary_requests()
        .iter()
        .map(|text| text.contains("kestrel"))
        .collect();
    assert!(shown == [true, false] && !chat.shown().contains("kestrel"));
}

#[test]
fn notes_whose_writer_saw_a_turn_are_dropped_when_it_is_excluded() {
    let mut chat = three_turns(
        Chat::new(100_000),
        [text(&format!("{NOTES}\n- Some bird of prey."))],
    );
    chat.compact();
    chat.mark("2", Mark::Invalid);
    chat.command(Command::Compact {
        focus: String::new(),
        instant: true,
    })
    .unwrap();
    assert!(!chat.shown().contains("bird of prey"));
}

#[test]
fn notes_that_have_waited_too_long_are_ordered_again() {
    let mut chat = Chat::with(100_000, json!({ "fold": false, "thresholdTokens": 30_000 }));
    chat.summarizer
        .borrow_mut()
        .answers
        .push_back(text(&format!("{NOTES}\n- Out of date.")));
    chat.ask("Read them all.");
    while chat.summary_requests().is_empty() {
        chat.work(&format!("file{}", chat.history().steps()), 1);
    }
    chat.close("Done.");
    chat.host.finish_calls();
    assert_eq!(
        (chat.summary_requests().len(), chat.receipts().len()),
        (1, 0)
    );
    chat.host
        .engine
        .configure(Settings::parse_lenient(&json!({ "fold": false })).0);
    chat.turn("beta", 80);
    let checkpoint = chat.text_of(Kind::Checkpoint);
    assert!(checkpoint.contains(NOTES) && !checkpoint.contains("Out of date."));
}

#[test]
fn a_slow_model_is_asked_for_shorter_notes() {
    let prompt_after = |seconds: u64| {
        let mut chat = three_turns(Chat::new(100_000), []);
        chat.ask("Go on.");
        chat.host.now += seconds * 1000;
        chat.usage = Some(Usage {
            output: ProviderTokens(200),
            ..Usage::default()
        });
        chat.close("Done.");
        chat.compact();
        chat.summary_requests().remove(0)
    };
    assert!(prompt_after(2).contains(" 3300 words") && prompt_after(50).contains(" 360 words"));
}

#[test]
fn the_writer_of_notes_sees_the_originals_of_folded_steps() {
    let mut chat = Chat::new(1_000_000);
    chat.ask("Why is it slow?");
    let timings = format!(
        "{}the index is rebuilt 14 times\n{}",
        "a usual line\n".repeat(40),
        "another line\n".repeat(40)
    );
    chat.step(crate::testing::bash("./profile"), &timings);
    chat.work("alpha", 200);
    chat.close("It is the index.");
    chat.turn("beta", 1);
    assert!(!chat.shown().contains("rebuilt 14 times"));
    chat.compact();
    assert!(chat.summary_requests()[0].contains("rebuilt 14 times"));
}
