use crate::model::Kind;
use crate::session::WriteRefusal;
use crate::testing::{Chat, bash, code, edit, read, write};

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
