use fastrand::Rng;

use super::*;

#[test]
fn any_text_stays_within_any_limit() {
    #[rustfmt::skip]
    let pieces = [
        "\n", "\n", "\r\n", "\r", " ", "    ", "😀", "中文", "error: ", "FAILED ", "exit code 1", "##[error]",
        "##[group]Run ", "src/a.rs", "/", ":12:", "-3-", "7", "{\"id\":\"a😀 b\"}\n", "[", "]", "{", "}", "\"", ",", "\\",
        "\x1b[31m", "\x1b", "✓ ", "C:\\", "\u{feff}", "\u{3000}", "12:00:00 ", "word", "\t", "×", "é", "1 passed\n",
    ];
    let mut random = Rng::with_seed(3);
    for _ in 0..200 {
        let palette: Vec<&str> = (0..random.usize(1..12))
            .map(|_| pieces[random.usize(..pieces.len())])
            .collect();
        let text: String = (0..random.usize(..2_000))
            .map(|_| palette[random.usize(..palette.len())])
            .collect();
        let purpose = Purpose {
            command: "",
            request: head(&text, 40),
            failed: random.bool(),
        };
        let (handle, scale) = (Some(random.u64(..)), random.usize(1..4_000));
        let chars = random.usize(..scale);
        let shape = Shape {
            head_chars: chars,
            tail_chars: random.usize(..300),
        };
        let previews = [
            (telling(&text, purpose, handle, chars), chars),
            (plain(&text, handle, shape), shape.limit()),
            (
                without_noise(&text, purpose, handle).unwrap_or_default(),
                units(&text),
            ),
        ];
        for (preview, limit) in previews {
            assert!(units(&preview.text) <= limit, "{limit} {palette:?}");
            for marker in preview.markers {
                let (before, after) = (&preview.text[..marker.start], &preview.text[marker.end..]);
                assert!(before.is_empty() || before.ends_with('\n'));
                assert!(after.is_empty() || after.starts_with('\n'));
            }
        }
        let line = verdict(&text, purpose.failed, chars % 200).unwrap_or_default();
        assert!(line.chars().count() <= chars % 200 && !line.contains('\n'));
    }
}

#[test]
fn gaps_and_counts_are_true() {
    let mut random = Rng::with_seed(4);
    for _ in 0..80 {
        let styles = random.usize(1..9);
        let mut original: Vec<String> = Vec::new();
        while original.len() < 300 {
            let (style, word) = (random.usize(..styles), NOUNS[random.usize(..3)]);
            for _ in 0..random.usize(1..30) {
                let n = original.len();
                original.push(match style {
                    0 => format!("job{n} {word} {}", n % 4),
                    1 | 2 => format!("test {word}{n} ... ok"),
                    3 => format!("a.rs:{n}:1: error: no {word}"),
                    4 => format!("  at {word} in the same old place"),
                    5 => String::new(),
                    _ => format!("Compiling {word} v{n}"),
                });
            }
        }
        original.push("done".to_owned());
        let preview = telling(
            &original.join("\n"),
            Purpose::default(),
            None,
            random.usize(300..7_000),
        );
        let body = preview.text.lines().skip(preview.markers.len().min(1));
        let end = body.fold(0, |next, line| check(line, &original, next));
        assert_eq!(end, original.len());
    }
}

/// Checks a line of a preview that should go on from `original[next]`, and gives the index that follows it.
fn check(line: &str, original: &[String], next: usize) -> usize {
    let numbers: Vec<usize> = line
        .split(|c: char| !c.is_ascii_digit())
        .flat_map(str::parse)
        .collect();
    let span = |text: &str| {
        let ends: Vec<usize> = text.split([' ', '-']).flat_map(str::parse).collect();
        ends[0] - 1..ends[ends.len() - 1]
    };
    if line.starts_with("[Field ") {
        let table = &original[numbers[1] - 1..numbers[2]];
        for (value, count) in line
            .trim_end_matches(']')
            .split_once(": ")
            .unwrap()
            .1
            .split(", ")
            .flat_map(|part| part.split_once(" ×"))
        {
            let having = table
                .iter()
                .filter(|row| row.split_whitespace().nth(numbers[0] - 1) == Some(value));
            assert_eq!(having.count().to_string(), count, "{line}");
        }
        return next;
    }
    let Some(note) = line.strip_prefix("[… ") else {
        assert_eq!(line, original[next]);
        return next + 1;
    };
    let (place, content) = note.split_once(": ").unwrap_or((note, ""));
    let hidden = span(place);
    assert_eq!(hidden.start, next, "{line}");
    if content.starts_with("line") {
        let mut pairs = original[hidden.clone()]
            .iter()
            .zip(original[span(content)].iter().cycle());
        assert!(pairs.all(|(again, first)| again == first), "{line}");
    } else if !content.is_empty() {
        for row in original[hidden.clone()]
            .iter()
            .filter(|row| !row.is_empty())
        {
            let is_pass = row.ends_with("ok") && content.contains("passed");
            assert!(
                is_pass || row.starts_with("Compiling") && content.contains("progress"),
                "{line}"
            );
        }
    }
    hidden.end
}
