//! What a hit shows, and which hits are merged.

use super::{find, order};
use crate::search::{Document, MAX_COUNTED_MATCHES, Query, search};

/// The lines of the first hit, as grep prints them.
fn shown(query: &str, text: &str) -> Vec<String> {
    let hit = find(query, &[text]).hits.remove(0);
    let lines = hit.lines.iter().map(|line| {
        let mark = if line.is_match { ':' } else { '-' };
        format!("{}{mark}{}", line.number, line.text)
    });
    lines.collect()
}

fn groups(query: &str, texts: &[&str]) -> Vec<(usize, Vec<usize>)> {
    let hits = find(query, texts).hits.into_iter();
    hits.map(|hit| (hit.index, hit.also)).collect()
}

#[test]
fn a_match_has_a_line_before_it_and_two_after_that_say_something() {
    let text = "far\nbefore\n\n  \x1b[1mneedle\x1b[0m\r\n}\nafter\n7→\nlater\nfar";
    assert_eq!(
        shown("needle", text),
        ["2-before", "4:needle", "6-after", "8-later"]
    );
}

#[test]
fn a_repeated_line_is_shown_once_and_counted_each_time() {
    let text = "1→needle\n2→needle\n3→needle\n4→needle\n5→needle\n6→needle two";
    assert!(shown("needle", text).contains(&"6:6→needle two".to_owned()));
    assert_eq!(find("needle", &[text]).hits[0].matches, 6);
}

#[test]
fn the_decisive_line_is_shown_after_any_number_of_weaker_ones() {
    let weaker = "pool opened\nsize unknown\n".repeat(MAX_COUNTED_MATCHES + 1);
    let lines = shown("pool size", &format!("{weaker}the pool has size 12\n"));
    assert!(
        lines
            .iter()
            .any(|line| line.ends_with(":the pool has size 12"))
    );
}

#[test]
fn a_rare_word_decides_over_common_ones() {
    let common: String = ('a'..='z')
        .map(|c| format!("test file {c} {}\n", "x".repeat(300)))
        .collect();
    let text = format!("{common}deadlock in the writer");
    let found = find(
        "test file deadlock",
        &[&text, "test file a", "test file b", "test file c"],
    );
    assert!(found.hits[0].lines.iter().any(|line| line.number == 27));
}

#[test]
fn the_best_line_survives_among_many_combinations_of_words() {
    let words = [
        "north", "south", "east", "west", "left", "right", "front", "back",
    ];
    let line = |mask: usize| {
        let chosen = words
            .iter()
            .enumerate()
            .filter(|(bit, _)| mask >> bit & 1 == 1);
        chosen.map(|(_, word)| *word).collect::<Vec<_>>().join(" ")
    };
    let text = (1..256).map(line).collect::<Vec<_>>().join("\n");
    assert!(shown(&line(255), &text).contains(&format!("255:{}", line(255))));
}

#[test]
fn a_long_line_is_cut_around_the_match() {
    let line = &shown("needle", &format!("{0}needle{0}", "😀".repeat(5000)))[0];
    assert!(line.starts_with("1:…") && line.contains("needle") && line.ends_with('…'));
    assert!(line.len() <= "1:……".len() + 360);
}

#[test]
fn a_long_line_is_shown_in_whole_sentences_where_the_words_meet() {
    let filler = "Nothing to see in this one. ".repeat(40);
    let text = format!("A lock. {filler}So the lock is held for 90 seconds at most. {filler}");
    let lines = shown("lock seconds", &text);
    assert!(lines.iter().any(|line| line.starts_with("1:…Nothing")
        && line.contains("So the lock is held for 90 seconds at most.")));
}

#[test]
fn eight_hits_stay_small() {
    let texts: Vec<String> = ('a'..='z')
        .map(|c| {
            (0..50)
                .map(|n| format!("needle {c} {n} {}\n", "word ".repeat(n)))
                .collect()
        })
        .collect();
    let documents: Vec<_> = texts
        .iter()
        .map(|text| Document { text, weight: 1.0 })
        .collect();
    let found = search(&Query::parse("needle", false).unwrap(), &documents, 8);
    let lines = found.hits.iter().flat_map(|hit| &hit.lines);
    assert_eq!(found.hits.len(), 8);
    assert!(lines.map(|line| line.text.len()).sum::<usize>() < 5_300);
}

#[test]
fn hits_that_differ_only_in_where_and_when_are_merged() {
    for texts in [
        ["  12→timeout = 30", "340→\ttimeout  =  30"],
        ["src/a.rs:12:timeout = 30", "src/a.rs:98:timeout = 30"],
        [
            "2031-05-06T10:11:12.5Z timeout",
            "2031-05-07T01:02:03.4Z timeout",
        ],
        [
            r#"read {"path":"timeout.rs","offset":1}"#,
            r#"read {"path":"timeout.rs","offset":90}"#,
        ],
    ] {
        let found = groups("timeout", &texts);
        assert_eq!((found.len(), found[0].1.len()), (1, 1), "{texts:?}");
    }
}

#[test]
fn hits_that_differ_in_a_value_stay_apart() {
    for texts in [
        ["timeout = 30", "timeout = 60"],
        ["timeout:\n  30", "timeout:\n  60"],
        ["timeout on gpt-4", "timeout on gpt-5"],
        ["db.local:5432 timeout", "db.local:6432 timeout"],
        ["80:80 timeout", "81:80 timeout"],
        ["30 timeout errors", "60 timeout errors"],
    ] {
        assert_eq!(order("timeout", &texts).len(), 2, "{texts:?}");
    }
    assert_eq!(
        order("grep part-1", &["grep part-1.log", "grep part-2.log"]),
        [0, 1]
    );
}

#[test]
fn similar_hits_do_not_crowd_out_a_different_one() {
    let other = "the job was cancelled because the disk was full";
    let mut texts = vec![other.to_owned()];
    texts.extend((1..=20).map(|n| format!("job {n} polled")));
    let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
    let found = order("job", &texts);
    assert_eq!((found.len(), found[2]), (10, 0));

    let mut texts = vec![other];
    texts.extend(["job polled"; 500]);
    assert_eq!(
        groups("job", &texts),
        [(500, (1..500).collect()), (0, vec![])]
    );
}
