use super::{telling::shown, *};

/// Makes the report of a failed test from its name and its error.
type Report = fn(&str, &str) -> String;

const REPORTS: [Report; 6] = [
    |test, error| {
        let (above, below) = ("=".repeat(70), "-".repeat(70));
        format!(
            "{above}\nFAIL: {test} (shop.Case)\n{below}\nTraceback (most recent call last):\nAssertionError: {error}"
        )
    },
    |test, error| format!("______ {test} ______\n\n_ _ _ _ _ _ _ _\nE   assert {error}"),
    |test, error| format!("--- FAIL: {test} (0.00s)\n    a_test.go:9: {error}"),
    |test, error| format!("---- {test} stdout ----\nassertion failed: {error}"),
    |test, error| format!("not ok 1 - {test}\n  AssertionError: {error}"),
    |test, error| format!("✖ {test} (1.5ms)\n  AssertionError: {error}"),
];

fn run(count: usize, report: Report) -> String {
    let failure = |n: usize| {
        let state = lines(12, |row| format!("    slot {row} holds {}", name(n + row)));
        report(&format!("test_{n}_{}", name(n)), &format!("got <{n}>")) + "\n" + &state
    };
    lines(count, failure) + &format!("{count} failed\n")
}

#[test]
fn all_failures_are_named_while_the_names_fit() {
    for report in REPORTS {
        let preview = shown(&run(25, report), "Which tests fail?", 2_300);
        for n in 1..=25 {
            assert_shows(&preview, &[&format!("test_{n}_")]);
        }
    }
}

#[test]
fn an_error_stands_under_its_name_and_rules_get_no_room() {
    for report in REPORTS {
        let preview = shown(&run(300, report), "", 6_000);
        assert!(preview.matches("test_").count() > 50, "{preview}");
        assert_shows(&preview, &["got <1>"]);
        let mut test = "";
        for line in preview.lines() {
            assert!(!line.starts_with("=====") && !line.starts_with("-----"));
            if line.contains("test_") {
                test = line;
            } else if let Some((_, n)) = line.split_once("got <") {
                assert_shows(test, &[&format!("test_{}_", n.trim_end_matches('>'))]);
            }
        }
    }
}

#[test]
fn a_failure_in_two_lists_takes_room_once() {
    let progress = lines(25, |n| format!("test test_{n}_{} ... FAILED", name(n)));
    let preview = shown(&(progress + &run(25, REPORTS[3])), "", 2_300);
    assert_eq!(preview.matches(" stdout ----").count(), 25);
    assert!(preview.matches("... FAILED").count() < 3, "{preview}");
}

#[test]
fn each_record_has_its_head_and_subject_before_any_has_details() {
    let id = |n: usize| format!("{:016x}", hash(n));
    let subject = |n: usize| format!("Move the {} into the {}", NOUNS[n % 7], NOUNS[n / 7]);
    let commit = |n: usize| {
        let files = lines(9 + n % 9, |row| {
            format!(" src/{}.rs | {row} +-", name(n * row))
        });
        let (id, subject) = (id(n), subject(n));
        format!("commit {id}\nAuthor: A <a@b.c>\nDate:   Jan {n}\n\n    {subject}\n\n{files}")
    };
    let package = |n: usize| {
        let files = lines(12, |row| format!(" /usr/{n}/{row}"));
        let (id, subject) = (id(n), subject(n));
        format!("Package: {id}\nSize: {n}\nSummary: {subject}\nFiles: 12\n{files}")
    };
    for text in [lines(40, commit), lines(40, package)] {
        let preview = shown(&text, "", 5_000);
        for n in 1..=40 {
            assert_shows(&preview, &[&id(n), &subject(n)]);
        }
    }
    // A row that was asked for comes with its record, even if not all records fit.
    let text = lines(40, |n| {
        commit(n) + if n == 33 { " lock.rs | 1 +\n" } else { "" }
    });
    let preview = shown(&text, "Who changed lock.rs?", 1_500);
    assert_shows(&preview, &["lock.rs", &id(33), &subject(33)]);
}
