//! Pipes, colour and text that a terminal would act on.

use std::io::Write;
use std::process::Stdio;

use crate::support::{Home, Log, Run};

const COMMANDS: [&[&str]; 7] = [
    &["sessions"],
    &["inspect"],
    &["replay"],
    &["compact"],
    &["search", "title"],
    &["recall", "3"],
    &["measure"],
];

fn piped(args: &[&str], input: &[u8]) -> std::process::Output {
    let home = Home::new();
    let mut child = home
        .command(args)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    child.wait_with_output().unwrap()
}

#[test]
fn control_characters_from_a_log_never_reach_the_terminal() {
    let mut log = Log::new("a");
    log.turn(
        "\u{1b}]0;title\u{7} \u{9b}2J \u{202e}txt\rover",
        "Done",
        [0, 1, 1],
    );
    let home = Home::with(&[&log]);
    for command in COMMANDS {
        for form in ["--color=always", "--json"] {
            let out = home.run(&[command, &[form]].concat()).tells(0, "").out;
            assert!(
                !out.contains(['\u{7}', '\u{9b}', '\u{202e}', '\r']) && !out.contains("\u{1b}]"),
                "{out:?}"
            );
        }
    }
    assert!(home.run(&["recall", "3"]).out.contains("␛]0;title␇"));
    assert!(
        home.json(&["recall", "3"])["originals"][0]["text"]
            .as_str()
            .unwrap()
            .contains("\u{9b}2J \u{202e}")
    );
}

#[test]
fn a_pipe_gets_colour_only_on_request() {
    let home = Home::with(&[&Log::short("a")]);
    assert!(!home.run(&["sessions"]).out.contains('\u{1b}'));
    assert!(
        home.run(&["sessions", "--color", "always"])
            .out
            .contains('\u{1b}')
    );
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let home = Home::with(&[&Log::short("a")]);
    for args in [
        &["sessions"][..],
        &["measure", "--json"],
        &["completions", "bash"],
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let run = Run::from(home.command(args).stdout(writer).output().unwrap());
        assert_eq!((run.code, run.err.as_str()), (0, ""));
    }
}

#[test]
fn preview_keeps_the_failure_of_a_long_log_and_passes_a_short_text_on() {
    let passing = |range: std::ops::Range<u32>| {
        range
            .map(|n| format!("test case_{n} ... ok\n"))
            .collect::<String>()
    };
    let log = format!(
        "{}error[E0308]: mismatched types\n{}",
        passing(0..3000),
        passing(3000..6000)
    );
    let smart = Run::from(piped(&["preview", "--failed"], log.as_bytes())).out;
    assert!(
        smart.starts_with("[Preview: ") && smart.contains("E0308") && smart.len() <= 6100,
        "{smart}"
    );
    assert!(
        !Run::from(piped(&["preview", "--plain"], log.as_bytes()))
            .out
            .contains("E0308")
    );
    assert_eq!(
        Run::from(piped(&["preview", "--json"], log.as_bytes())).json()["isCut"],
        true
    );
    assert_eq!(
        piped(&["preview"], b"short\r\n\xff").stdout,
        b"short\r\n\xff"
    );
}

#[test]
fn completions_name_the_commands_and_a_usage_error_exits_with_2() {
    let home = Home::new();
    assert!(home.run(&["completions", "zsh"]).out.contains("replay"));
    home.run(&["replay", "--window", "big"])
        .tells(2, "such as 131072 or 128k");
}
