use super::*;

pub(super) fn shown(text: &str, request: &str, chars: usize) -> String {
    telling(
        text,
        Purpose {
            request,
            ..Purpose::default()
        },
        Some(412),
        chars,
    )
    .text
}

#[test]
fn the_rare_row_stays_without_any_keyword() {
    type Usual = fn(usize) -> String;
    let cases: [(&str, Usual); 7] = [
        ("cart_user-7  1/1  Evicted  3d", |n| {
            format!("{}-{n}  1/1  Running  3d", name(n))
        }),
        ("GET /cart_user 504 31ms", |n| {
            format!("GET /{} 200 {}ms", name(n), 20 + n % 30)
        }),
        ("GET /cart_user 200 9100ms", |n| {
            format!("GET /{} 200 {}ms", name(n), 20 + n % 30)
        }),
        ("-rw-r--r-- 0 cart_user.gz", |n| {
            format!("-rw-r--r-- {} {}.gz", 900 + n, name(n))
        }),
        ("7,cart_user,12,50", |n| format!("{n},{},12.50", name(n))),
        ("Tabelle 7 ist nach der Prüfung beschädigt", |n| {
            format!("Tabelle {n} ist nach der Prüfung sauber")
        }),
        ("订单 7 库存不足", |n| format!("订单 {n} 已发货")),
    ];
    for (odd, usual) in cases {
        assert_shows(
            &shown(&with_odd(900, 400, odd, usual), "", 1_200),
            &[&format!("\n{odd}\n")],
        );
    }
}

#[test]
fn a_row_that_the_request_names_stays() {
    let text = lines(900, |n| {
        format!(
            "pkg{n}x  1.{}  仓库{}",
            n % 9,
            char::from_u32(0x4e00 + n as u32).unwrap()
        )
    });
    assert_shows(
        &shown(&text, "Which version of pkg431x?", 1_200),
        &["\npkg431x  1.8"],
    );
    assert_shows(&shown(&text, "看看仓库伀", 1_200), &["\npkg256x "]);
}

#[test]
fn failures_of_common_toolchains_survive_in_the_middle_of_a_log() {
    let failures = [
        "error[E0308]: mismatched types\n --> src/lib.rs:4:5",
        "thread 'adds' panicked at src/lib.rs:9:5:\nassertion `left == right` failed\n  left: 1\n right: 2",
        "--- FAIL: TestSum (0.00s)\n    sum_test.go:12: got 3, want 4",
        "Traceback (most recent call last):\n  File \"app.py\", line 3, in main\nKeyError: 'name'",
        "FAIL src/sum.test.ts\n● sum › adds\nExpected: 4\nReceived: 3\nat sum (src/sum.ts:2:9)",
        "main.c:7:3: Fehler: »x« nicht deklariert\nmake: *** [Makefile:2: all] Fehler 1",
        "Get-Item : Cannot find path 'C:\\x'.\nAt C:\\build.ps1:4 char:1\n+ CategoryInfo : ObjectNotFound",
    ];
    let chatter = lines(500, |n| format!("worker {n} stored {}", name(n)));
    for failure in failures {
        let text = format!("{chatter}{failure}\n{chatter}").replace('\n', "\r\n");
        assert_shows(&shown(&text, "", 2_300), &[failure]);
    }
}

#[test]
fn failures_that_differ_in_digits_all_stay_and_the_room_is_used() {
    let failure = |n| format!("FAILED test_vat[{n}] - assert 19 == {n}");
    let text = lines(2_000, |n| {
        if n % 100 == 50 {
            failure(n)
        } else {
            format!("worker {n} stored {}", name(n))
        }
    });
    let preview = shown(&text, "", 6_000);
    assert!(
        (50..2_000)
            .step_by(100)
            .all(|n| preview.contains(&failure(n)))
    );
    assert!(units(&preview) > 5_900);
}

#[test]
fn a_flood_of_errors_leaves_room_for_the_step_the_totals_and_the_odd_one_out() {
    let flood = lines(900, |n| {
        format!(
            "src/app.py:{n}: error: Module has no attribute \"{}\"",
            name(n)
        )
    });
    let log = format!(
        "##[group]Run setup\nerror: no cache\n##[group]Run mypy src\n{flood}src/db.py:8: error: Missing return\n\
         {flood}Found 1801 errors in 2 files\n##[error]Process completed with exit code 1.\n{}",
        lines(50, |n| format!("Post job cleanup {n}"))
    );
    let stamped: String = log
        .lines()
        .map(|line| format!("2025-01-02T03:04:05.1234567Z {line}\n"))
        .collect();
    let preview = shown(&stamped, "", 2_300);
    assert_shows(
        &preview,
        &[
            "Run mypy src",
            "app.py:1:",
            "Missing return",
            "Found 1801",
            "exit code 1.",
        ],
    );
    assert!(!preview.contains("job cleanup") && !preview.contains("2025"));
    assert_shows(&shown(&stamped, "What ran at 03:04?", 2_300), &["03:04:05"]);
}

#[test]
fn columns_with_few_values_are_counted() {
    let pods = with_odd(200, 200, "db  1/1  Pending  2 (1m ago)", |n| {
        format!("web-{n}  1/1  Running  0")
    });
    let text = format!("NAME  READY  STATUS  RESTARTS\n{pods}");
    assert_shows(
        &shown(&text, "", 2_300),
        &["\n[Field 3 of lines 2-201: Running ×199, Pending ×1]\n"],
    );
}

#[test]
fn a_search_keeps_its_own_total_and_is_counted_by_file() {
    let hits = lines(600, |n| {
        format!("src/view{}.ts:{n}:  use({});", n.div_ceil(200), name(n))
    });
    let preview = shown(&format!("Found 600 of 950 matches\n{hits}"), "", 2_300);
    let counts = "[Lines by path under src/: view1.ts ×200, view2.ts ×200, view3.ts ×200]";
    assert_shows(
        &preview,
        &[
            "Found 600 of 950 matches",
            counts,
            "view2.ts:201:",
            "view3.ts:401:",
        ],
    );
}

#[test]
fn a_rare_value_in_json_comes_with_the_name_of_its_record() {
    let record = |n: usize| {
        let tags: Vec<String> = (0..90).map(name).collect();
        let phase = if n == 31 { "Evicted" } else { "Running" };
        serde_json::json!({"meta": {"name": format!("pod-{n}")}, "tags": tags, "phase": phase})
    };
    let list = serde_json::json!({"items": (0..60).map(record).collect::<Vec<_>>(), "next": "c_9"});
    for text in [format!("{list}"), format!("{list:#}")] {
        let counts = "[All values of \"phase\": \"Running\" ×59, \"Evicted\" ×1]";
        let preview = shown(&text, "", 2_300);
        assert_shows(&preview, &[counts]);
        assert_shows(
            &preview.replace(": ", ":"),
            &["\"pod-31\"", "\"phase\":\"Evicted\"", "\"c_9\""],
        );
    }
}

#[test]
fn a_row_comes_with_the_title_of_its_paragraph() {
    let files = |day| {
        with_odd(20, if day == 40 { 9 } else { 0 }, "0 dump.gz", |n| {
            format!("{} dump.gz", 900 + n + day)
        })
    };
    let text = lines(80, |day| format!("backups/{day}:\n{}", files(day)));
    assert_shows(
        &shown(&text, "", 1_500),
        &["\nbackups/40:\n", "\n0 dump.gz\n"],
    );
}

#[test]
fn an_error_inside_one_huge_line_is_shown() {
    let text = format!("{0} error: disk full {0}", "12 ".repeat(20_000));
    assert_shows(
        &shown(&text, "", 2_300),
        &["error: disk full", "[… in line 1 …]"],
    );
}

#[test]
fn a_text_too_large_to_read_closely_keeps_its_rare_line_and_true_numbers() {
    let preview = shown(
        &with_odd(70_000, 15_000, "Speicher voll", |n| format!("{n}")),
        "",
        600,
    );
    assert_shows(
        &preview,
        &["-14999 …]\nSpeicher voll\n[… lines 15001-", "\n70000"],
    );
}
