//! Past each limit there is a clear refusal or a bounded cut. `scripts/limits` runs these under caps on memory and time.

use serde_json::{Value, json};
use tideline_core::model::SessionInfo;
use tideline_core::plan::Edit;
use tideline_core::session::Effect;
use tideline_dsh::plugin::{Output, Plugin, Reply};
use tideline_text::search::{MAX_QUERY_CHARS, MAX_TERMS};

/// The most that the host hands over of a result that DSH cut. Unoptimized builds get less, to stay quick.
const HUGE_BYTES: usize = if cfg!(debug_assertions) {
    1 << 20
} else {
    32 << 20
};
const PREVIEW_CHARS: usize = 12_000;
const PAGE_BYTES: usize = 40_000;
const DEEP: usize = 100_000;

fn huge(piece: &str) -> String {
    piece.repeat(HUGE_BYTES / piece.len())
}

fn nested(depth: usize) -> String {
    "[".repeat(depth) + &"]".repeat(depth)
}

/// A conversation whose one call has just returned `result`, which is #3.
fn after_call(arguments: &str, result: String) -> Plugin {
    let text = |text: String| json!([{ "type": "text", "text": text }]);
    let call =
        json!([{ "type": "tool-call", "id": "call", "name": "bash", "arguments": arguments }]);
    let events = [
        ("turn/start", json!({ "turn": 1 })),
        (
            "user/message",
            json!({ "id": "request", "source": { "kind": "user" }, "content": text("Go".into()) }),
        ),
        (
            "assistant/message",
            json!({ "message": { "id": "reply", "content": call } }),
        ),
        (
            "tool/result",
            json!({ "message": { "id": "r", "source": { "callId": "call" }, "content": text(result) } }),
        ),
    ];
    let mut plugin = Plugin::new(SessionInfo::default(), None);
    for (seq, (kind, data)) in events.into_iter().enumerate() {
        plugin
            .follow(
                &format!(r#"{{"type":"{kind}","seq":{seq},"data":{data}}}"#),
                None,
            )
            .unwrap();
    }
    plugin
}

fn after(result: String) -> Plugin {
    after_call(r#"{"command":"./run"}"#, result)
}

fn send(plugin: &mut Plugin, input: Value) -> Output {
    let envelope =
        json!({ "now": 0, "route": { "window": 131_072, "maxTokens": 8192 }, "input": input });
    plugin.handle(&envelope.to_string(), Vec::new()).unwrap()
}

/// What the model will see of the result.
fn shown(plugin: &mut Plugin) -> String {
    let step = json!({ "kind": "boundary", "round": 0, "moment": { "kind": "step", "incoming": [], "uncut": [] } });
    let edits = send(plugin, step)
        .effects
        .into_iter()
        .flat_map(|effect| match effect {
            Effect::Write { edits, .. } => edits,
            _ => Vec::new(),
        });
    let mut texts = edits.filter_map(|edit| {
        if let Edit::Result { text, .. } = edit {
            Some(text)
        } else {
            None
        }
    });
    texts.next().expect("the result is cut")
}

#[track_caller]
fn assert_cut(plugin: &mut Plugin, most_chars: usize) -> String {
    let preview = shown(plugin);
    assert!(preview.starts_with("[Preview of #3"), "{preview:.200}");
    assert!(
        preview.chars().count() <= most_chars,
        "{} characters",
        preview.chars().count()
    );
    preview
}

/// The tool's text, or its refusal.
fn tool(plugin: &mut Plugin, name: &str, args: Value) -> Result<String, String> {
    match send(
        plugin,
        json!({ "kind": "tool", "name": name, "args": args }),
    )
    .reply
    {
        Some(Reply::Content { text, .. }) => Ok(text),
        Some(Reply::Refusal { failure }) => Err(failure.message),
        other => panic!("{other:?}"),
    }
}

fn search(query: String) -> Result<String, String> {
    tool(
        &mut after("high tide".into()),
        "search_history",
        json!({ "query": query }),
    )
}

#[test]
fn a_huge_log_is_cut_around_its_error_and_stays_searchable() {
    let mut log = huge("Compiling another module of the app\n");
    log.insert_str(log.len() / 72 * 36, "error: the keel is missing\n");
    let mut plugin = after(log + "[exit code: 1]");
    assert!(assert_cut(&mut plugin, PREVIEW_CHARS).contains("the keel is missing"));
    assert!(
        tool(&mut plugin, "search_history", json!({ "query": "keel" }))
            .unwrap()
            .contains("the keel is missing")
    );
}

#[test]
fn a_huge_number_of_tiny_lines_is_cut() {
    assert_cut(&mut after(huge("y\n")), PREVIEW_CHARS);
}

#[test]
fn one_huge_line_is_cut_paged_and_quoted_in_part() {
    let mut plugin = after(huge("潮a🌊"));
    assert_cut(&mut plugin, PREVIEW_CHARS);
    let page = tool(&mut plugin, "recall", json!({ "id": "#3" })).unwrap();
    let (heading, text) = page.split_once('\n').unwrap();
    assert!(
        heading.contains("offset") && (1..=PAGE_BYTES).contains(&text.len()),
        "{heading}"
    );
    let found = tool(&mut plugin, "search_history", json!({ "query": "潮a" })).unwrap();
    assert!(
        found.contains("潮a🌊") && found.chars().count() < 1000,
        "{found:.2000}"
    );
}

#[test]
fn a_huge_json_result_is_outlined() {
    let preview = assert_cut(
        &mut after(format!("[{}null]", huge(r#"{"id":7,"port":"Brest"},"#))),
        PREVIEW_CHARS,
    );
    assert!(preview.contains("Brest"));
}

#[test]
fn a_result_of_very_deep_json_is_cut() {
    assert_cut(&mut after(nested(DEEP)), PREVIEW_CHARS);
    assert_cut(&mut after(r#"{"a":"#.repeat(DEEP)), PREVIEW_CHARS);
}

#[test]
fn very_deep_arguments_are_kept_as_text() {
    let mut plugin = after_call(&nested(DEEP), "done".into());
    let found = tool(&mut plugin, "search_history", json!({ "query": "[[]]" })).unwrap();
    assert!(
        found.contains("#2") && found.contains("[[[[]]]]"),
        "{found}"
    );
}

#[test]
fn an_event_too_deep_to_read_is_refused_with_the_cause() {
    let block = r#"{"type":"tool-result","content":["#.repeat(DEEP) + &"]}".repeat(DEEP);
    let error = Plugin::new(SessionInfo::default(), None)
        .follow(
            &format!(r#"{{"type":"user/message","data":{{"content":[{block}]}}}}"#),
            None,
        )
        .unwrap_err();
    assert!(
        error.to_string().contains("recursion limit exceeded"),
        "{error}"
    );
}

#[test]
fn a_query_past_its_length_is_refused() {
    assert!(search("潮".repeat(MAX_QUERY_CHARS)).is_ok());
    for length in [MAX_QUERY_CHARS + 1, HUGE_BYTES] {
        assert!(
            search("a".repeat(length))
                .unwrap_err()
                .contains("longer than 2000 characters")
        );
    }
}

#[test]
fn a_query_past_its_number_of_words_is_refused() {
    let words = |count: usize| (0..count).map(|word| format!("w{word} ")).collect();
    assert!(search(words(MAX_TERMS)).is_ok());
    assert!(
        search(words(MAX_TERMS + 1))
            .unwrap_err()
            .contains("more than 64 words")
    );
}

#[test]
fn a_pattern_too_large_or_too_deep_is_refused() {
    assert!(
        search(r"/((\w{1000}){1000}){1000}/".into())
            .unwrap_err()
            .contains("Use smaller repetition counts")
    );
    assert!(
        search(format!("/{}a{}/", "(".repeat(900), ")".repeat(900)))
            .unwrap_err()
            .contains("nested")
    );
}

#[test]
fn a_pattern_that_would_backtrack_for_ever_is_answered() {
    let mut plugin = after(huge("a") + "!\naab");
    assert!(
        tool(
            &mut plugin,
            "search_history",
            json!({ "query": "/^(a+)+b$/" })
        )
        .unwrap()
        .contains("aab")
    );
}
