use super::*;

#[test]
fn reading_matter_is_not_bulk_even_when_it_speaks_of_errors() {
    let code = lines(200, |n| {
        format!("function step{n}() {{\n  throw new TypeError(\"1 failed\");\n}}")
    });
    let numbered = |mark: &str| {
        lines(600, |n| {
            format!("{n}{mark}{}", code.lines().nth(n - 1).unwrap())
        })
    };
    let cases = [
        (code.clone(), Content::Code),
        (numbered(": "), Content::Code),
        (numbered("-"), Content::Code),
        (
            format!(
                "diff --git a/a b/a\n+{}\n[exit code: 1]",
                code.replace('\n', "\n+")
            ),
            Content::Diff,
        ),
        (
            lines(49, |n| {
                format!(
                    "When the {} has failed, we look at the error first.",
                    name(n)
                )
            }),
            Content::Prose,
        ),
        (
            lines(49, |n| format!("如果{}失败，请先查看错误。", name(n))),
            Content::Prose,
        ),
        (
            format!("<!DOCTYPE html><html>{}", "<p>error: none</p>".repeat(999)),
            Content::Prose,
        ),
    ];
    for (text, expected) in cases {
        assert_eq!(classify(&text, true), expected, "{text}");
        assert!(!expected.is_bulk());
    }
}

#[test]
fn output_is_told_apart() {
    let cases = [
        (passes(300), Content::Log),
        (
            lines(300, |n| format!("tests/a.py::test_{n} PASSED")),
            Content::Log,
        ),
        (
            format!("{0}a.c:1:2: error: no x\n{0}", passes(300)),
            Content::FailingLog,
        ),
        (lines(300, |n| format!("{{\"id\":{n}}}")), Content::Json),
        (
            lines(300, |n| format!("src/a.ts:{}:  use();", n * n)),
            Content::Search,
        ),
        (
            lines(300, |n| format!("src/{}.ts", name(n))),
            Content::Listing,
        ),
        (lines(300, |n| format!("{n},north,12.5")), Content::Other),
    ];
    for (text, expected) in cases {
        assert_eq!(classify(&text, false), expected, "{text}");
    }
}

#[test]
fn a_verdict_quotes_the_totals_and_the_first_failure() {
    let cases = [
        ("=== 41 passed in 2s ===\n", false, Some("41 passed in 2s")),
        (
            " FAIL  a.test.ts > adds\nAssertionError: expected 2 to be 1\n ❯ a.test.ts:4:5\n\n\
             \x1b[31m Tests  2 failed | 41 passed\x1b[0m\n Duration  4.2s\n",
            false,
            Some(
                "Tests 2 failed | 41 passed · FAIL a.test.ts > adds · AssertionError: expected 2 to be 1 · ❯ a.test.ts:4:5",
            ),
        ),
        (
            "---- adds stdout ----\nthread 'adds' panicked at a.rs:1:2:\nnot equal\n  left: 1\n right: 2\n",
            true,
            Some(
                "adds stdout · thread 'adds' panicked at a.rs:1:2: · not equal · left: 1 · right: 2",
            ),
        ),
        (
            "error: no x\n(fail) first\nerror: no y\n(fail) second\n 2 fail\n",
            true,
            Some("2 fail · (fail) first · error: no x"),
        ),
        (
            "Traceback (most recent call last):\n  File \"a.py\", line 1\nKeyError: 'x'\n",
            false,
            Some("KeyError: 'x' · File \"a.py\", line 1"),
        ),
        (
            "result: 9 passed; 0 failed\nresult: 0 passed; 0 failed\n",
            false,
            Some("result: 9 passed; 0 failed · result: 0 passed; 0 failed"),
        ),
        (
            "a.c:4:9: 错误：‘x’未声明\n",
            true,
            Some("a.c:4:9: 错误：‘x’未声明"),
        ),
        (
            "partial\n[stderr]\nusage: tool FILE\n[exit code: 2]",
            true,
            Some("usage: tool FILE"),
        ),
        (
            "a.md:3:it says FAILED here\nb.md:9:and 2 failed, too\n",
            false,
            None,
        ),
        ("{\n  \"a\": 1\n}\n", false, None),
        ("[exit code: 1]", true, None),
    ];
    for (text, failed, expected) in cases {
        assert_eq!(verdict(text, failed, 160).as_deref(), expected);
    }
}

#[test]
fn a_long_error_does_not_push_the_totals_out_of_a_verdict() {
    let line = verdict(
        &format!("error: {}\n3 failed\n", "长".repeat(200)),
        true,
        60,
    )
    .unwrap();
    assert_eq!(
        (&line[..19], line.chars().count()),
        ("3 failed · error: ", 60)
    );
}
