//! Finding logs, and reading them in any state.

use serde_json::json;

use crate::support::{Home, Log, blocks, tokens, usage};

const SHORT: [u64; 3] = [100, 150, 30];

#[test]
fn a_log_reads_the_same_however_it_was_saved() {
    let (home, log) = (Home::new(), Log::short("a"));
    let plain = log.plain();
    let forms = [
        log.frames().concat(),
        zstd::encode_all(plain.as_bytes(), 1).unwrap(),
        format!("\u{feff}{}", plain.replace('\n', "\r\n\r\n")).into_bytes(),
        plain.trim_end().into(),
    ];
    for form in forms {
        home.write("copy.txt", form);
        let run = home.run(&["measure", "copy.txt", "--json"]);
        assert_eq!(
            (tokens(&run.json()["total"]), run.code, run.err),
            (SHORT, 0, String::new())
        );
    }
}

#[test]
fn a_torn_end_gives_every_whole_event_and_a_notice() {
    let (home, mut log) = (Home::new(), Log::short("a"));
    log.turn("More", "Lost", [1, 1, 1]);
    log.events.pop();
    for mut pieces in [
        log.frames(),
        log.lines().into_iter().map(String::into_bytes).collect(),
    ] {
        let (last, whole) = (pieces.pop().unwrap(), pieces.concat());
        for end in [&last[..1], &last[..7], &last[..last.len() / 2], &[0; 64]] {
            home.put("a", "session.v4.jsonl.zstd", [&whole, end].concat());
            let run = home
                .run(&["measure", "--json"])
                .tells(0, "ends in the middle of a write");
            assert_eq!(tokens(&run.json()["total"]), SHORT);
        }
    }
}

#[test]
fn damage_names_the_file_and_the_place_and_spares_other_files() {
    let (home, log) = (Home::with(&[&Log::short("sound")]), Log::short("hurt"));
    let offset = log.frames()[..5].concat().len();
    let flipped = |at: usize, mask: u8| {
        let mut bytes = log.frames().concat();
        bytes[at] ^= mask;
        bytes
    };
    let edited = |edit: fn(&mut Vec<String>)| {
        let mut lines = log.lines();
        edit(&mut lines);
        lines.concat().into_bytes()
    };
    // A block that claims to be longer than the file looks like a torn end, but whole frames follow it.
    let endless = [
        &log.frames()[..5].concat(),
        &b"\x28\xb5\x2f\xfd\x00\x58\x04\x00\x08"[..],
        &log.frames()[6],
    ]
    .concat();
    let cases = [
        (
            flipped(offset, 0xff),
            format!(":6: the zstd frame at byte {offset} is damaged"),
        ),
        (
            flipped(offset + log.frames()[5].len() - 1, 1),
            format!(": the zstd frame at byte {offset} is damaged"),
        ),
        (
            endless,
            format!(":6: the zstd frame at byte {offset} is damaged: it has no end"),
        ),
        (
            edited(|lines| lines[5].replace_range(60..90, "")),
            ":6: not a session event".to_owned(),
        ),
        (
            edited(|lines| lines.insert(6, lines[4].clone())),
            ":7: event 3 comes after event 4".to_owned(),
        ),
        (
            edited(|lines| lines[0] = lines[0].replace(":4,", ":5,")),
            ":1: the log has format version 5".to_owned(),
        ),
        (
            edited(|lines| lines[0].insert(30, '"')),
            ":1: the session header is damaged".to_owned(),
        ),
        (
            b"\xff\xfe{\0\n\0".to_vec(),
            ":1: the text is not UTF-8".to_owned(),
        ),
        (Vec::new(), ": the file holds no whole line".to_owned()),
    ];
    for (bytes, cause) in cases {
        let path = home.put("hurt", "session.v4.jsonl.zstd", bytes);
        let run = home
            .run(&["measure", "--json"])
            .tells(2, path.to_str().unwrap());
        assert!(run.err.contains(&cause), "{}", run.err);
        assert_eq!(tokens(&run.json()["total"]), SHORT);
        home.run(&["inspect", "hurt"])
            .tells(2, path.to_str().unwrap());
    }
}

#[test]
fn a_line_past_the_limit_is_refused() {
    let home = Home::new();
    let megabyte = zstd::encode_all(&vec![b'x'; 1 << 20][..], 1).unwrap();
    home.put(
        "a",
        "session.v4.jsonl.zstd",
        [Log::short("a").frames().concat(), megabyte.repeat(10_000)].concat(),
    );
    home.run(&["sessions"])
        .tells(2, ":12: the line is longer than the limit of 256 MiB");
}

#[test]
fn an_unknown_event_is_skipped_and_a_missing_one_is_noticed() {
    let mut log = Log::short("a");
    log.event("later/invention", json!([{ "usage": usage([9, 9, 9]) }]));
    assert_eq!(
        tokens(&Home::with(&[&log]).json(&["measure"])["total"]),
        SHORT
    );
    log.events.remove(5);
    Home::with(&[&log])
        .run(&["measure"])
        .tells(0, "event 5 is missing before line 7");
}

#[test]
fn a_programs_call_may_nest_its_arguments_to_any_depth() {
    let (home, mut log) = (Home::new(), Log::short("a"));
    log.event(
        "tool/ptc-dispatch",
        json!({ "name": "deep", "arguments": "HERE" }),
    );
    home.write(
        "deep.jsonl",
        log.plain()
            .replace("\"HERE\"", &("[".repeat(5000) + &"]".repeat(5000))),
    );
    assert_eq!(home.json(&["inspect", "deep.jsonl"])["requests"], 2);
}

#[test]
fn only_the_newest_format_of_a_migrated_session_counts() {
    let (home, mut log) = (Home::new(), Log::short("a"));
    home.put("a", "session.jsonl", log.plain());
    home.put("a", "session.v3.jsonl.zstd", log.frames().concat());
    home.put("a", "notes.jsonl", "{\"unrelated\":true}\n");
    log.turn("More", "Done", [1, 1, 1]);
    home.put("a", "session.v4.jsonl.zstd", log.frames().concat());
    assert_eq!(tokens(&home.json(&["measure"])["total"]), [101, 151, 31]);
}

#[test]
fn the_oldest_format_is_read_with_its_flat_messages_and_counted_seed() {
    let (home, mut log) = (Home::new(), Log::new("old"));
    let user = |text| json!({ "content": blocks(text), "source": { "kind": "user" } });
    let call = json!([{ "type": "tool-call", "id": "c", "name": "bash", "arguments": "{\"command\":\"ls\"}" }]);
    log.event("turn/start", json!({ "turn": 1 }));
    log.event("user/message", user("List it"));
    log.event(
        "assistant/message",
        json!({ "content": call, "usage": usage([0, 500, 5]) }),
    );
    let result = log.event(
        "tool/result",
        json!({ "callId": "c", "content": blocks("wombat.txt"), "isError": false }),
    );
    log.event("steering/message", user("Skip the numbat folder"));
    log.event(
        "assistant/message",
        json!({ "content": blocks("Done"), "usage": usage([500, 7, 3]) }),
    );
    (log.header["version"], log.header["seedLength"]) = (0.into(), (result + 1).into());
    let mut lines = log.lines();
    lines.insert(
        5,
        "{\"type\":\"text-chunks\",\"seq0\":4,\"data\":{\"texts\":[\"a\"]}}\n".into(),
    );
    home.put("old", "session.jsonl", lines.concat());

    assert_eq!(tokens(&home.json(&["measure"])["total"]), [500, 7, 3]);
    assert_eq!(
        home.json(&["search", "wombat"])["hits"][0]["heading"],
        "#5 · turn 1 · result of bash `ls`"
    );
    assert_eq!(
        home.json(&["search", "numbat", "--role", "user"])["total"],
        1
    );
}

#[test]
fn a_session_is_named_by_its_id_or_the_start_of_it() {
    let home = Home::with(&[
        &Log::short("session-ab1"),
        &Log::short("session-ab2"),
        &Log::short("session-ab"),
    ]);
    for (name, id) in [
        ("ab1", "session-ab1"),
        ("session-ab", "session-ab"),
        ("sessions/--work--/session-ab2", "session-ab2"),
    ] {
        let listed = home.json(&["sessions", name, name]);
        assert_eq!(
            (&listed["sessions"][0]["id"], &listed["sessions"][1]),
            (&json!(id), &json!(null))
        );
    }
    home.run(&["sessions", "a"])
        .tells(2, "starts the ids of several sessions");
    home.run(&["sessions", "zz"]).tells(2, "no session in");
    Home::new()
        .run(&["sessions"])
        .tells(1, "there are no session logs in");
}
