use super::*;

fn said(text: &str, failed: bool) -> String {
    verdict(text, failed, 200).unwrap_or_default()
}

#[test]
fn a_bare_ok_comes_with_its_count() {
    for ok in ["OK", "OK (skipped=2)"] {
        let text = format!("....\n----------\nRan 4 tests in 0.1s\n\n{ok}\n");
        assert_eq!(said(&text, false), format!("Ran 4 tests in 0.1s · {ok}"));
    }
}

#[test]
fn a_failure_is_located_in_the_test_rather_than_its_helper() {
    let traces = [
        "FAIL: test_a (t.T)\n  File \"t.py\", line 70, in test_a\n  File \"t.py\", line 3, in check\nAssertionError: 1 != 2",
        "  File \"t.py\", line 70, in test_a\n  File \"t.py\", line 3, in check\nAssertionError: 1 != 2",
        "____ test_a ____\nt.py:70: \nt.py:3: in check\nE   assert 1 == 2",
        "✖ adds\n  AssertionError: 1 != 2\n    at check (a.test.js:3:1)\n    at Test.fn (a.test.js:70:1)",
    ];
    for trace in traces {
        let line = said(trace, true);
        assert!(line.contains("70") && !line.contains("check"), "{line}");
    }
}

#[test]
fn of_many_totals_the_last_few_are_quoted() {
    let text = lines(6, |n| format!("result: {} passed", n % 6));
    assert_eq!(
        said(&text, false),
        "result: 3 passed · result: 4 passed · result: 5 passed · (6 totals in all)"
    );
    let commits = lines(6, |n| format!(" {} files changed", n + 1));
    assert_eq!(said(&commits, false), "");
}

#[test]
fn last_words_that_state_a_failure_are_the_verdict() {
    let oks = lines(50, |n| format!("ok {}", name(n)));
    for last in [
        "2 tests did not pass",
        "Some checks failed.",
        "2 个测试未通过",
    ] {
        for (failed, status) in [(false, ""), (true, "[exit code: 1]")] {
            assert_eq!(said(&format!("{oks}{last}\n{status}"), failed), last);
        }
    }
    for last in ["No checks failed", "ok retries what failed"] {
        assert_eq!(said(&format!("{oks}{last}"), false), "");
    }
    assert_eq!(said("a1b2c3d Retry uploads that failed\n", false), "");
}
