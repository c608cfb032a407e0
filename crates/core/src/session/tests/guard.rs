use serde_json::json;

use crate::model::{Action, FileChange, Kind, Status};
use crate::session::WriteRefusal;
use crate::testing::{Chat, bash, code, edit, read, tool, write};

fn after_reading_and_compacting() -> Chat {
    let mut chat = Chat::new(100_000);
    chat.turn("alpha", 8);
    chat.compact();
    chat.ask("Rewrite it.");
    chat
}

#[test]
fn a_file_that_has_left_the_view_must_be_read_before_it_is_overwritten() {
    let mut chat = after_reading_and_compacting();
    let overwrite = write("alpha0.rs", "from memory");
    assert_eq!(
        chat.host.engine.guard(&overwrite),
        Some(WriteRefusal::LeftView {
            file: "alpha0.rs".into()
        })
    );
    chat.step(read("alpha0.rs"), &code("alpha0", 1000));
    assert_eq!(chat.host.engine.guard(&overwrite), None);
}

#[test]
fn edits_new_files_and_files_in_view_pass() {
    let mut chat = after_reading_and_compacting();
    for call in [
        edit("alpha0.rs", "1000", "7"),
        write("new.rs", "text"),
        write("alpha7.rs", "text"),
    ] {
        assert_eq!(chat.host.engine.guard(&call), None, "{call:?}");
    }
}

#[test]
fn only_a_marker_that_was_shown_is_refused() {
    let mut chat = Chat::new(100_000);
    chat.ask("Build it.");
    chat.step(bash("make"), &"Compiling a module\n".repeat(900));
    let preview = chat.text_of(Kind::Preview).to_owned();
    assert!(matches!(
        chat.host.engine.guard(&write("log.txt", &preview)),
        Some(WriteRefusal::Marker { .. })
    ));
    assert_eq!(
        chat.host
            .engine
            .guard(&write("doc.md", "[Preview of #1: an example]")),
        None
    );
}

#[test]
fn a_glance_at_a_file_is_not_a_read() {
    let file = code("alpha0", 1000);
    let first_line = file.lines().next().unwrap();
    for (command, output, is_seen) in [
        ("head -1 alpha0.rs", first_line, false),
        ("cat alpha0.rs | wc -l", "100", false),
        (
            "sed -n '2,500p' alpha0.rs",
            &file[first_line.len() + 1..],
            false,
        ),
        ("sed -n '1,500p' alpha0.rs", &file, true),
        ("cat alpha0.rs", &file, true),
        ("rm alpha0.rs", "", true),
    ] {
        let mut chat = after_reading_and_compacting();
        chat.step(bash(command), output);
        assert_eq!(
            chat.host.engine.guard(&write("alpha0.rs", "new")).is_none(),
            is_seen,
            "{command}"
        );
    }
}

#[test]
fn a_read_that_was_cut_does_not_count_and_a_patch_that_adds_is_an_overwrite() {
    let mut chat = Chat::with(100_000, json!({ "preview": "all" }));
    chat.ask("Rewrite it.");
    chat.step(read("big.rs"), &code("big", 9000));
    let path = "/p/big.rs".to_owned();
    let action = Action::Patch {
        paths: vec![path.clone()],
        changes: vec![FileChange::Add {
            path,
            content: "new".into(),
        }],
    };
    assert_eq!(
        chat.host.engine.guard(&tool("apply_patch", &[], action)),
        Some(WriteRefusal::LeftView {
            file: "big.rs".into()
        })
    );
}

#[test]
fn a_failed_read_counts_only_where_the_file_is_gone() {
    for lacks_file in [true, false] {
        let mut chat = after_reading_and_compacting();
        chat.step_with_facts(read("alpha0.rs"), "no", |result| {
            (result.status, result.lacks_file) = (Status::Error, lacks_file)
        });
        chat.close("It failed.");
        chat.turn("beta", 8);
        chat.compact();
        assert_eq!(
            chat.host.engine.guard(&write("alpha0.rs", "new")).is_none(),
            lacks_file
        );
    }
}

#[test]
fn a_read_in_the_same_step_comes_too_late() {
    let (mut chat, overwrite) = (
        after_reading_and_compacting(),
        write("alpha0.rs", "from memory"),
    );
    let id = chat
        .reply("", vec![read("alpha0.rs"), overwrite.clone()])
        .remove(0);
    let result = chat.result(id, &code("alpha0", 1000));
    chat.host.say(result);
    assert!(chat.host.engine.guard(&overwrite).is_some());
}
