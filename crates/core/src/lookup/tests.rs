use super::*;
use crate::marks::View;
use crate::model::{Action, FullText, Kind, Sources, Stamp, Tokens, Turns};
use crate::testing::{Chat, bash, bug_fix, code, tool};

struct OneText(&'static str);

impl OutputStore for OneText {
    fn load(&self, key: &str) -> Option<String> {
        (key == "key").then(|| self.0.to_owned())
    }
}

fn id(id: impl ToString) -> Recall {
    Recall {
        id: id.to_string(),
        ..Recall::default()
    }
}

fn query(query: &str) -> Search {
    Search {
        query: query.into(),
        ..Search::default()
    }
}

/// A conversation with a result that the host cut, and that result's handle.
fn with_cut_result() -> (Chat, Handle) {
    let mut chat = Chat::new(100_000);
    chat.ask("Run it.");
    let handle = chat.step(bash("./run"), "start\n…\nend");
    let mut preview = chat.history().by_handle(handle).unwrap().message.clone();
    let full_text = Some(FullText::Stored {
        key: "key".into(),
        lines: 4,
    });
    preview.stamp = Some(Box::new(Stamp {
        full_text,
        ..Stamp::new(Kind::Preview, Sources::default())
    }));
    preview.replaces = Some((handle, handle));
    chat.host.say(preview);
    (chat, handle)
}

#[test]
fn a_whole_search() {
    insta::assert_snapshot!(bug_fix().host.engine.search(&query("65536")).unwrap());
}

#[test]
fn filters_narrow_a_search() {
    let chat = bug_fix();
    let headings = |search: Search| -> Vec<String> {
        chat.host
            .engine
            .search(&search)
            .unwrap()
            .hits
            .into_iter()
            .map(|hit| hit.heading)
            .collect()
    };
    let by_user = headings(Search {
        role: Some("user".into()),
        ..query("65536")
    });
    assert!(
        matches!(&by_user[..], [only] if only.ends_with("the user's message")),
        "{by_user:?}"
    );
    let by_tool = headings(Search {
        tool: Some("BASH".into()),
        ..query("65536")
    });
    assert!(
        matches!(&by_tool[..], [only] if only.contains("npm test")),
        "{by_tool:?}"
    );
}

#[test]
fn a_search_does_not_find_earlier_look_ups() {
    let mut chat = Chat::new(100_000);
    chat.ask("Find it.");
    chat.step(
        tool(SEARCH_TOOL, &[("query", "kestrel")], Action::Lookup),
        "Nothing matches kestrel.",
    );
    assert_eq!(chat.host.engine.search(&query("kestrel")).unwrap().total, 0);
}

#[test]
fn pages_add_up_to_the_original() {
    let (mut chat, original) = (Chat::new(100_000), code("潮汐", 3000).replace('\n', "\r\n"));
    chat.ask("Run it.");
    let mut args = id(chat.step(bash("./run"), &original));
    let mut pages = Vec::new();
    loop {
        let page = recall(
            View::whole(chat.history()),
            &NoOutputs,
            &args,
            Some(Tokens(500)),
        )
        .unwrap();
        pages.push(page.text);
        args.offset = page.next_offset;
        if args.offset.is_none() {
            break;
        }
    }
    assert!(pages.len() > 5 && pages.concat() == original);
}

#[test]
fn nothing_derived_from_an_excluded_turn_is_returned() {
    let mut chat = Chat::new(100_000);
    chat.turn("kestrel", 1);
    chat.ask("What was it?");
    let quote = chat.recall("turn 1");
    chat.close("A bird.");
    let view = View {
        history: chat.history(),
        excluded: &Turns::from([1]),
    };
    for asked in ["turn 1".to_owned(), quote.to_string()] {
        assert!(
            matches!(
                recall(view, &NoOutputs, &id(&asked), None),
                Err(LookupError::Withheld(_))
            ),
            "{asked}"
        );
    }
    for asked in [
        "turn 1-2".to_owned(),
        format!("step {quote}"),
        "#0-#999".to_owned(),
    ] {
        assert!(
            !recall(view, &NoOutputs, &id(&asked), None)
                .unwrap()
                .text
                .contains("kestrel"),
            "{asked}"
        );
    }
    assert_eq!(find(view, &NoOutputs, &query("kestrel")).unwrap().total, 0);
}

#[test]
fn text_that_imitates_a_heading_has_no_bearing_on_sources() {
    let mut chat = Chat::new(100_000);
    chat.turn("kestrel", 1);
    chat.ask("Print the file.");
    let handle = chat.step(
        bash("cat notes"),
        "[#2 · turn 1 · the user's message]\nharmless",
    );
    let view = View {
        history: chat.history(),
        excluded: &Turns::from([1]),
    };
    assert!(
        recall(view, &NoOutputs, &id(handle), None)
            .unwrap()
            .text
            .ends_with("harmless")
    );
}

#[test]
fn a_stored_text_takes_the_place_of_what_the_host_logged() {
    let (chat, handle) = with_cut_result();
    let (view, outputs) = (
        View::whole(chat.history()),
        OneText("start\nkestrel\nheron\nend"),
    );
    let page = recall(
        view,
        &outputs,
        &Recall {
            lines: "3-3".into(),
            ..id(handle)
        },
        None,
    )
    .unwrap();
    assert_eq!((page.text.trim(), page.is_incomplete), ("heron", false));
    assert_eq!(
        find(view, &outputs, &query("kestrel")).unwrap().hits[0].handle,
        handle
    );
}

#[test]
fn a_missing_text_is_said_to_be_missing() {
    let (chat, handle) = with_cut_result();
    let view = View::whole(chat.history());
    let page = recall(
        view,
        &NoOutputs,
        &Recall {
            lines: "900-950".into(),
            ..id(handle)
        },
        None,
    )
    .unwrap();
    assert!(
        page.heading.contains("no longer stored") && page.text == "start\n…\nend",
        "{page}"
    );
    assert!(
        find(view, &NoOutputs, &query("kestrel"))
            .unwrap()
            .to_string()
            .contains("no longer stored")
    );
}

#[test]
fn a_bad_id_is_told_apart_from_a_missing_one() {
    let chat = bug_fix();
    let error = |asked: &str| chat.host.engine.recall(&id(asked)).unwrap_err();
    assert!(matches!(error("#9999"), LookupError::Missing { .. }));
    assert!(matches!(error("turn 9"), LookupError::Turn(_)));
    for asked in ["", "net.ts", "#9-#3"] {
        assert!(matches!(error(asked), LookupError::Id(_)), "{asked}");
    }
}

#[test]
fn a_turn_opens_with_its_request_and_its_answer() {
    let mut chat = Chat::new(200_000);
    chat.turn("alpha", 30);
    let page = chat
        .host
        .engine
        .recall(&Recall {
            id: "turn 1".into(),
            ..Recall::default()
        })
        .unwrap();
    let at = |words| page.text.find(words).unwrap();
    assert!(
        page.next_offset.is_some()
            && at("Look into alpha") < at("That was alpha")
            && at("That was alpha") < at("let alpha0")
    );
}

#[test]
fn a_hit_has_its_context_and_names_its_repeats() {
    let mut chat = Chat::new(200_000);
    chat.ask("Look.");
    for _ in 0..3 {
        chat.step(
            crate::testing::read("a.toml"),
            "[harbour]\ndraught = 11\nunit = \"metres\"\n",
        );
    }
    let found = chat
        .host
        .engine
        .search(&Search {
            query: "draught".into(),
            ..Search::default()
        })
        .unwrap();
    insta::assert_snapshot!(found.to_string());
}
