mod kinds;
mod noise;
mod parts;
mod properties;
mod telling;
mod verdicts;

use super::*;

const NOUNS: [&str; 7] = ["cart", "order", "user", "token", "route", "queue", "report"];

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (1..=count).map(|number| line(number) + "\n").collect()
}

/// One of a few dozen names, evenly used.
fn name(n: usize) -> String {
    format!("{}_{}", NOUNS[n % 7], NOUNS[n / 7 % 7])
}

fn passes(count: usize) -> String {
    lines(count, |n| format!("test suite::handles_error_{n} ... ok"))
}

/// `count` lines, of which the one numbered `at` is `odd`.
fn with_odd(count: usize, at: usize, odd: &str, usual: impl Fn(usize) -> String) -> String {
    lines(count, |n| if n == at { odd.to_owned() } else { usual(n) })
}

#[track_caller]
fn assert_shows(preview: &str, parts: &[&str]) {
    for part in parts {
        assert!(
            preview.contains(part),
            "{part:?} is missing from:\n{preview}"
        );
    }
}

#[test]
fn a_plain_preview_is_whole_lines_around_a_numbered_gap() {
    let text = lines(1000, |n| format!("row {n:04}"));
    let shape = Shape {
        head_chars: 160,
        tail_chars: 20,
    };
    let preview = plain(&text, Some(7), shape);
    assert_eq!(
        preview.text,
        "[Preview of #7: about 8,910 of 9,000 characters left out (1,000 lines in all). \
         Get them with recall {id:\"#7\", lines:\"a-b\"} or search_history]\n\
         row 0001\nrow 0002\nrow 0003\nrow 0004\nrow 0005\nrow 0006\n[… lines 7-998 …]\nrow 0999\nrow 1000"
    );
    assert_eq!(
        &preview.text[preview.markers[1].clone()],
        "[… lines 7-998 …]"
    );
}

#[test]
fn a_plain_cut_inside_a_line_splits_no_id() {
    let preview = plain(&"\"0a1b-4e5f-6789\",".repeat(999), None, Shape::default()).text;
    let body: Vec<&str> = preview.lines().skip(1).collect();
    assert_eq!(body[1], "[… in line 1 …]");
    let shown = [body[0], body[2]].concat();
    assert!(
        shown
            .split(['"', ','])
            .all(|id| id.is_empty() || id == "0a1b-4e5f-6789")
    );
}

#[test]
fn a_text_within_the_limit_is_unchanged() {
    let text = "\x1b[1mshort\n";
    assert_eq!(
        plain(text, Some(1), Shape::default()),
        Preview::unchanged(text)
    );
    assert_eq!(
        telling(text, Purpose::default(), Some(1), 10),
        Preview::unchanged(text)
    );
}
