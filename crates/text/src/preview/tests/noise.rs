use super::*;

#[track_caller]
fn body(text: &str, purpose: Purpose) -> String {
    let preview = without_noise(text, purpose, Some(4)).expect("it has noise");
    preview.text[preview.markers[0].end + 1..].to_owned()
}

#[test]
fn passes_go_but_for_an_example_and_the_totals_stay() {
    let text = format!(
        "{0}test adds ... FAILED\n{0}\n1 failed, 400 passed\n",
        passes(200)
    );
    assert_eq!(
        without_noise(&text, Purpose::default(), Some(4))
            .unwrap()
            .text,
        "[Preview of #4: about 14,549 of 14,627 characters left out, all padding, repeats or routine \
         (403 lines in all). Get them with recall {id:\"#4\", lines:\"a-b\"} or search_history]\n\
         test suite::handles_error_1 ... ok\n[… lines 2-200: passed …]\ntest adds ... FAILED\n\
         [… lines 202-401: passed …]\n\n1 failed, 400 passed"
    );
}

#[test]
fn a_pass_stays_if_it_is_slow_named_or_searched_for() {
    let text = with_odd(300, 90, " ✓ imports all (9100 ms)", |n| {
        format!(" ✓ case{n} works ({} ms)", 5 + n % 9)
    });
    let asked = Purpose {
        request: "did case217 run?",
        ..Purpose::default()
    };
    assert_shows(&body(&text, asked), &["imports all", "case217"]);
    let searched = Purpose {
        command: "grep works run.log",
        ..Purpose::default()
    };
    assert_eq!(without_noise(&text, searched, None), None);
}

#[test]
fn progress_goes_unless_it_went_wrong_in_any_language() {
    for odd in [
        "Downloading cart_user failed",
        "Downloading cart_user fehlgeschlagen",
    ] {
        let text = with_odd(300, 90, odd, |n| format!("Downloading {} v1.{n}", name(n)));
        let gap = format!("2-88: progress …]\nDownloading queue_queue v1.89\n{odd}\n");
        assert_shows(&body(&text, Purpose::default()), &[&gap]);
    }
}

#[test]
fn rows_of_data_and_reading_matter_are_no_noise() {
    let texts = [
        lines(300, |n| {
            format!("table {}: {n} rows, will add an index", name(n))
        }),
        lines(300, |n| {
            format!("checking for {}{n}.h... {}", name(n), ["yes", "no"][n % 2])
        }),
        lines(300, |n| {
            format!("app.py:{n}:{}return {}", " ".repeat(24), name(n))
        }),
        lines(300, |n| format!("let x{n}                       = 1;")),
    ];
    for text in texts {
        assert_eq!(
            without_noise(&text, Purpose::default(), None),
            None,
            "{text}"
        );
    }
}

#[test]
fn colours_padding_and_redraws_go_while_indentation_stays() {
    let table = lines(90, |n| format!("  \x1b[32m{:40}\x1b[0m{n:<40}\r", name(n)));
    let text = format!("fetch 10%\rfetch 60%\rslow mirror\rfetched\r\n{table}");
    let shown = body(&text, Purpose::default());
    assert!(
        shown.starts_with("slow mirror fetched\n  order_cart  1\n  user_cart  2\n"),
        "{shown}"
    );
}

#[test]
fn json_loses_its_indentation_and_nothing_else() {
    let record = |n| {
        format!("    {{\n        \"id\": 9007199254740{n:03},\n        \"s\": \"a   b\"\n    }},")
    };
    let shown = body(&format!("[\n{}", lines(200, record)), Purpose::default());
    let records = lines(200, |n| {
        format!("{{\"id\": 9007199254740{n:03},\"s\": \"a   b\"}},")
    });
    assert_eq!(shown, format!("[\n{}", records.trim_end()));
}

#[test]
fn one_lint_at_many_places_keeps_every_place_and_its_advice_once() {
    let advice = format!("  = note: {0}\n  = help: {0}\n", "may-panic ".repeat(8));
    let text = lines(22, |n| {
        format!("error: used `unwrap()`\n  --> src/a.rs:{n}:9\n{advice}")
    });
    let shown = body(&text, Purpose::default());
    assert!((1..=22).all(|n| shown.contains(&format!("src/a.rs:{n}:9"))));
    assert_shows(&shown, &["a.rs:2:9\n[… lines 8-11: lines 3-6 again …]\n"]);
}
