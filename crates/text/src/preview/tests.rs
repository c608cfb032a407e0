use super::*;

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (1..=count).map(|number| line(number) + "\n").collect()
}

fn passes(count: usize) -> String {
    lines(count, |n| format!("test suite::handles_error_{n} ... ok"))
}

/// The preview of `text`, which must be classified as `expected` with no hint from the tool.
#[track_caller]
fn preview(text: &str, expected: Content) -> String {
    assert_eq!(classify(text, false), expected);
    smart(text, expected, Some(412), Shape::default())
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
    assert_eq!(
        plain(&text, Some(7), shape),
        "[Preview of #7: about 8,910 of 9,000 characters left out (1,000 lines in all). \
         Get them with recall {id:\"#7\", lines:\"a-b\"} or search_history]\n\
         row 0001\nrow 0002\nrow 0003\nrow 0004\nrow 0005\nrow 0006\n[… lines 7-998 …]\nrow 0999\nrow 1000"
    );
    let header = plain(&text, None, shape).lines().next().unwrap().to_owned();
    assert!(
        header.ends_with("of 9,000 characters left out (1,000 lines in all)]"),
        "{header}"
    );
}

#[test]
fn a_cut_inside_a_line_splits_no_id() {
    let preview = plain(
        &"\"0a1b2c3d-4e5f-6789\",".repeat(999),
        None,
        Shape::default(),
    );
    let body: Vec<&str> = preview.lines().skip(1).collect();
    assert_eq!(body[1], "[… in line 1 …]");
    assert!(
        [body[0], body[2]]
            .concat()
            .split(['"', ','])
            .all(|id| id.is_empty() || id == "0a1b2c3d-4e5f-6789")
    );
}

#[test]
fn a_text_within_the_limit_is_unchanged() {
    assert_eq!(plain("short\n", Some(1), Shape::default()), "short\n");
}

#[test]
fn failures_of_common_toolchains_survive_in_the_middle_of_a_log() {
    let failures = [
        "error[E0308]: mismatched types\n --> src/lib.rs:4:5",
        "thread 'adds' panicked at src/lib.rs:9:5:\nassertion `left == right` failed\nleft: 1\nright: 2",
        "--- FAIL: TestSum (0.00s)\nsum_test.go:12: got 3, want 4",
        "Traceback (most recent call last):\nFile \"app.py\", line 3, in main\nKeyError: 'name'",
        "FAIL src/sum.test.ts\n● sum › adds\nExpected: 4\nReceived: 3\nat sum (src/sum.ts:2:9)",
        "1 failing\n1) Cart totals:\nAssertionError: expected 1 to equal 2",
        "src/a.ts(3,1): error TS2304: Cannot find name 'x'.",
        "main.c:7:3: error: unknown type name 'foo'\nmake: *** [Makefile:2: all] Error 1",
        "[ERROR] Tests run: 4, Failures: 1, Errors: 0\n[ERROR] CartTest.totals:21 expected:<1> but was:<2>",
        "Failed Cart.Totals [12 ms]\nAssert.Equal() Failure\nat Cart.Totals() in C:\\src\\Cart.cs:line 21",
        "not ok 3 - parses dates\nlocation: test/date.js:8:1",
        "Failure/Error: expect(total).to eq(2)\nrspec ./spec/cart_spec.rb:4 # Cart totals",
    ];
    for failure in failures {
        let preview = preview(
            &format!("{0}{failure}\n{0}", passes(500)),
            Content::FailingLog,
        );
        for (index, line) in failure.lines().enumerate() {
            assert_shows(&preview, &[&format!("\n{}| {}", 501 + index, line.trim())]);
        }
    }
}

#[test]
fn a_powershell_error_reads_the_same_with_crlf() {
    let error = "Get-Item : Cannot find path 'C:\\x' because it does not exist.\nAt C:\\build.ps1:4 char:1\n\
                 + CategoryInfo : ObjectNotFound\n";
    let text = format!("{0}{error}{0}[exit code: 1]", passes(300));
    let body = |text: &str| {
        preview(text, Content::FailingLog)
            .split_once('\n')
            .unwrap()
            .1
            .to_owned()
    };
    assert_shows(
        &body(&text),
        &[
            "301| Get-Item : Cannot find path",
            "build.ps1:4 char:1",
            "604| [exit code: 1]",
        ],
    );
    assert_eq!(
        body(&format!("\u{feff}{}", text.replace('\n', "\r\n"))),
        body(&text)
    );
}

#[test]
fn colours_timestamps_progress_and_repeats_go() {
    let retries = lines(400, |n| {
        format!("2025-01-02T03:04:05.678Z \x1b[31merror: retry {n} refused\x1b[0m")
    });
    let preview = preview(
        &format!("fetch 10%\rfetch 60%\rfetched\n{retries}[exit code: 2]"),
        Content::FailingLog,
    );
    assert_shows(
        &preview,
        &[
            "\n1| fetched\n",
            "| error: retry 1 refused",
            "[400 like this]",
            "402| [exit code: 2]",
        ],
    );
    assert!(
        !preview.contains(['\x1b', '\r', '%'])
            && !preview.contains("2025")
            && preview.lines().count() < 10
    );
}

#[test]
fn a_flood_of_errors_leaves_room_for_the_step_the_counts_and_the_odd_one_out() {
    let name = |n: usize| {
        n.to_string()
            .bytes()
            .map(|digit| char::from(digit + 49))
            .collect::<String>()
    };
    let flood = lines(900, |n| {
        format!(
            "src/app.py:{n}: error: Module has no attribute \"attr_{}\"",
            name(n)
        )
    });
    let text = format!(
        "##[group]Run mypy src\n{flood}src/db.py:8: error: Missing return statement\n{flood}\
         Found 1801 errors in 2 files\n##[error]Process completed with exit code 1.\nPost job cleanup.\n"
    );
    let preview = preview(&text, Content::FailingLog);
    assert_shows(
        &preview,
        &[
            "Run mypy src",
            "src/app.py:1:",
            "Missing return",
            "Found 1801 errors",
            "exit code 1.",
        ],
    );
    assert!(!preview.contains("cleanup"));
}

#[test]
fn an_error_inside_one_huge_line_is_shown() {
    let text = format!("{0} error: disk full {0}", "ab ".repeat(50_000));
    assert_shows(
        &smart(&text, Content::FailingLog, None, Shape::default()),
        &["error: disk full"],
    );
    assert_shows(&failure_line(&text).unwrap(), &["error: disk full"]);
}

#[test]
fn a_passing_log_keeps_its_start_warnings_and_end() {
    let text = format!(
        "$ cargo test\n{0}warning: unused import\n{0}test result: ok. 800 passed; 0 failed\n",
        passes(400)
    );
    assert_shows(
        &preview(&text, Content::Log),
        &[
            "1| $ cargo test",
            "402| warning: unused import",
            "800 passed",
        ],
    );
}

#[test]
fn json_keeps_its_shape_and_whole_ids() {
    let id = |n: usize| {
        format!("{n:08}-aaaa-bbbb-cccc-0123456789ab-aaaa-bbbb-cccc-0123456789ab-aaaa-bbbb")
    };
    let record = |n| {
        format!(
            r#"{{"body":"{}","id":"{}","size":12345678901234567890123}}"#,
            "word ".repeat(99),
            id(n)
        )
    };
    let records: Vec<String> = (1..=300).map(record).collect();
    let text = format!(
        "Output:\n{{\"data\":{{\"items\":[\n{}\n]}},\"next\":\"c_9\"}}\n[exit code: 3]",
        records.join(",\n")
    );
    let preview = preview(&text, Content::Json);
    assert_shows(
        &preview,
        &[
            "\"items\":[",
            "12345678901234567890123",
            "more items]",
            "\"next\":\"c_9\"",
            "[exit code: 3]",
        ],
    );
    assert_shows(&preview, &[&format!("\n7| {{\"id\":\"{}\"", id(5))]);
    assert!(
        preview
            .split("\"id\":\"")
            .skip(1)
            .zip(1..)
            .all(|(rest, n)| rest.starts_with(&id(n)))
    );
}

#[test]
fn json_lines_are_counted_and_their_errors_shown() {
    let level = |n| if n == 700 { "error" } else { "info" };
    let text = lines(900, |n| {
        format!(r#"{{"level":"{}","msg":"request {n}"}}"#, level(n))
    });
    assert_shows(
        &preview(&text, Content::Json),
        &[
            "900 JSON values",
            r#"700| {"level":"error","msg":"request 700"}"#,
        ],
    );
}

#[test]
fn the_records_of_a_cut_array_are_still_shown() {
    let records = lines(300, |n| {
        format!("  {{\n    \"id\": \"job-{n}\",\n    \"done\": true\n  }},")
    });
    let preview = preview(
        &format!("[\n{records}  {{\n    \"id\": \"jo"),
        Content::Json,
    );
    assert_shows(&preview, &["300 JSON values", "\n6| {\"id\":\"job-2\""]);
}

#[test]
fn deep_nesting_is_cut_off() {
    let text = "[".repeat(50_000) + &"]".repeat(50_000);
    assert_shows(&preview(&text, Content::Json), &["[[[…1 item]]]"]);
}

#[test]
fn search_output_in_any_style_names_every_file_with_its_count() {
    type Style = fn(&str, usize) -> String;
    let styles: [Style; 4] = [
        |path, n| format!("{path}:{n}:  useThing{n}();"),
        |path, n| format!("C:\\work/{path}:{n}:  useThing{n}();\r"),
        |path, n| {
            format!(
                "{}{n}:  useThing{n}();",
                if n == 1 {
                    format!("\n{path}\n")
                } else {
                    String::new()
                }
            )
        },
        |path, n| {
            format!(
                "{}Line {n}: useThing{n}();",
                if n == 1 {
                    format!("\n{path}\n")
                } else {
                    String::new()
                }
            )
        },
    ];
    for style in styles {
        let text: String = (1..=60)
            .map(|file| lines(9, |n| style(&format!("src/ui/view{file}.ts"), n * n)))
            .collect();
        let preview = preview(&text, Content::Search);
        assert_shows(
            &preview,
            &[
                "540 hits in 60 files",
                "src/ui/",
                "view1.ts (9) 1: useThing1();",
            ],
        );
        assert!(
            (1..=60).all(|file| preview.contains(&format!("view{file}.ts (9)"))),
            "{preview}"
        );
    }
}

#[test]
fn a_listing_shows_every_folder_before_more_of_a_large_one() {
    let text = lines(2000, |n| format!("./assets/icon{n}.png"))
        + "./src/main.rs\n./src/lib.rs\n./docs/My Guide.md\n";
    let expected = [
        "2,003 names",
        "1| assets/: icon1.png, icon2.png",
        " more\n",
        "2001| src/: main.rs, lib.rs",
        "docs/My Guide.md",
    ];
    assert_shows(&preview(&text, Content::Listing), &expected);
}

#[test]
fn listings_of_ls_git_and_tree_keep_names_and_statuses() {
    let long = lines(200, |n| {
        format!("drwxr-xr-x  2 me staff  4096 Jan  2 13:04 part {n}")
    });
    assert_shows(
        &preview(&format!("./src:\ntotal 8\n{long}"), Content::Listing),
        &["3| src/: part 1/, part 2/"],
    );
    let status = lines(300, |n| format!(" M src/file{n}.rs"));
    assert_shows(
        &preview(&status, Content::Listing),
        &["src/: file1.rs (M), file2.rs (M)"],
    );
    let tree = lines(300, |n| format!("│   ├── file{n}.rs"));
    assert_shows(
        &preview(&format!(".\n├── src\n{tree}"), Content::Listing),
        &["3| src/: file1.rs, file2.rs"],
    );
}

#[test]
fn reading_matter_is_not_bulk_even_when_it_speaks_of_errors() {
    let code = lines(200, |n| {
        format!("function step{n}() {{\n  throw new TypeError(\"1 failed\");\n}}")
    });
    let numbered: String = code
        .lines()
        .zip(1..)
        .map(|(line, n)| format!("{n}: {line}\n"))
        .collect();
    let diff = format!(
        "diff --git a/a.js b/a.js\n@@ -0,0 +1,600 @@\n+{}\n[exit code: 1]",
        code.replace('\n', "\n+")
    );
    let mut random = fastrand::Rng::with_seed(1);
    let mut word = || (0..5).map(|_| random.lowercase()).collect::<String>();
    let prose: String = (0..99)
        .map(|_| {
            format!(
                "When the {} has failed, we look at the error first.\n",
                word()
            )
        })
        .collect();
    let chinese: String = (0..99)
        .map(|_| format!("如果{}失败，请先查看错误。\n", word()))
        .collect();
    let kinds = [code, numbered, diff, prose, chinese].map(|text| classify(&text, true));
    assert_eq!(
        kinds,
        [
            Content::Code,
            Content::Code,
            Content::Diff,
            Content::Prose,
            Content::Prose
        ]
    );
    assert!(!kinds.iter().any(|kind| kind.is_bulk()));
}

#[test]
fn tables_and_numbers_are_other_bulk() {
    for text in [
        lines(900, |n| format!("{n},north,12.5")),
        lines(5000, |n| n.to_string()),
        "x".repeat(20_000),
    ] {
        assert_eq!(classify(&text, false), Content::Other);
    }
}

#[test]
fn the_failure_line_is_the_cause_rather_than_the_verdict() {
    let cases = [
        (
            "\x1b[31ma.c:1:2: error: no x\x1b[0m\na.c:2:2: error: no y\n2 errors\n[exit code: 1]",
            Some("a.c:1:2: error: no x"),
        ),
        (
            "Traceback (most recent call last):\n  File \"a.py\", line 1\nKeyError: 'x'\n",
            Some("KeyError: 'x'"),
        ),
        (
            "thread 'a' panicked at a.rs:1:2:\nboom\n",
            Some("thread 'a' panicked at a.rs:1:2: boom"),
        ),
        (
            "partial\n[stderr]\nusage: tool FILE\n[exit code: 2]",
            Some("usage: tool FILE"),
        ),
        ("[exit code: 1]", None),
    ];
    for (text, expected) in cases {
        assert_eq!(failure_line(text).as_deref(), expected);
    }
    assert_eq!(
        failure_line(&format!("error: {}", "长".repeat(900)))
            .unwrap()
            .chars()
            .count(),
        160
    );
}

#[test]
fn any_text_as_any_kind_stays_within_the_limit() {
    use Content::*;
    #[rustfmt::skip]
    let pieces = [
        "\n", "\n", "\r\n", "\r", " ", "😀", "中文", "error: ", "FAILED ", "exit code 1", "##[error]", "##[group]Run ",
        "src/a.rs", "/", ":12:", "-3-", "7", "{\"id\":\"a😀 b\"}\n", "[", "]", "{", "\"", ",", "\x1b[31m", "\x1b",
        "├── ", "C:\\", "\u{feff}", "12:00:00 ", "word", "\t", "×", "é",
    ];
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..150 {
        let palette: Vec<&str> = (0..random.usize(1..12))
            .map(|_| pieces[random.usize(..pieces.len())])
            .collect();
        let text: String = (0..random.usize(..2500))
            .map(|_| palette[random.usize(..palette.len())])
            .collect();
        let sized = Shape {
            head_chars: random.usize(..900),
            tail_chars: random.usize(..300),
        };
        let shape = [
            Shape::default(),
            sized,
            Shape {
                head_chars: 0,
                tail_chars: 0,
            },
        ][random.usize(..3)];
        let handle = Some(random.u64(..));
        assert!(failure_line(&text).is_none_or(|line| line.chars().count() <= 160));
        for content in [
            classify(&text, random.bool()),
            FailingLog,
            Log,
            Json,
            Search,
            Listing,
            Other,
        ] {
            let preview = smart(&text, content, handle, shape);
            let limit = if content == FailingLog {
                6000
            } else {
                shape.head_chars + shape.tail_chars + 60
            };
            assert!(
                preview.encode_utf16().count() <= limit,
                "{content:?} {shape:?} {palette:?}"
            );
            assert!(preview == text || preview.starts_with("[Preview of #"));
        }
    }
}
