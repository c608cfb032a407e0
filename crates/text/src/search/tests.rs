use super::*;

fn find(query: &str, texts: &[&str]) -> Found {
    let documents: Vec<_> = texts
        .iter()
        .map(|text| Document { text, weight: 1.0 })
        .collect();
    search(&Query::parse(query, false).unwrap(), &documents, 10)
}

fn order(query: &str, texts: &[&str]) -> Vec<usize> {
    find(query, texts)
        .hits
        .iter()
        .map(|hit| hit.index)
        .collect()
}

#[test]
fn words_are_substrings_in_any_case_and_script() {
    assert_eq!(order("timeout?", &["readTimeoutMs", "time out"]), [0]);
    assert_eq!(
        order(
            "READ timeout École",
            &["éCOLE readTimeoutMs", "read timeout"]
        ),
        [0, 1]
    );
    assert_eq!(order("ÉCOLE", &["une école", "ecole"]), [0]);
    assert_eq!(order("缓存", &["我们需要清理缓存目录", "缓慢存储"]), [0]);
}

#[test]
fn a_long_chinese_query_falls_back_on_pairs_only_when_it_is_absent() {
    let texts = ["数据库的连接已经超时", "连接成功", "无关"];
    assert_eq!(order("数据库连接超时", &texts), [0, 1]);
    assert_eq!(order("连接成功", &texts), [1]);
    assert_eq!(find("\"数据库连接超时\"", &texts).total, 0);
}

#[test]
fn all_terms_rank_first_then_rare_ones_then_later_documents() {
    let both = format!("cache {} eviction", "filler ".repeat(500));
    assert_eq!(
        order(
            "cache eviction",
            &[&both, "eviction", "cache", "cache", "none"]
        ),
        [0, 1, 3, 2]
    );
    assert_eq!(
        order("cache eviction", &["cache eviction", "eviction cache"]),
        [0, 1]
    );
}

#[test]
fn weight_changes_the_order_and_the_limit_leaves_the_total() {
    let documents = [2.0, 1.0, 1.0].map(|weight| Document {
        text: "port",
        weight,
    });
    let query = Query::parse("port", false).unwrap();
    let found = search(&query, &documents, 1);
    assert_eq!(
        (found.total, found.hits.len(), found.hits[0].index),
        (3, 1, 0)
    );
    assert_eq!(
        search(&query, &documents, 0),
        Found {
            total: 3,
            hits: Vec::new()
        }
    );
}

#[test]
fn phrases_are_required() {
    let texts = ["port in use", "use in port 80", "port in use: 80"];
    assert_eq!(order("80 \"port in use\"", &texts), [2, 0]);
    assert_eq!(order("80 “port in use”", &texts), [2, 0]);
}

#[test]
fn patterns_match_by_line_and_mind_case_only_with_a_capital() {
    let texts = ["x\r\nError 42\r\n", "error 7", "an error 7 here"];
    assert_eq!(order(r"/^error \d+$/", &texts), [1, 0]);
    assert_eq!(order(r"/^Error \d+$/", &texts), [0]);
    assert_eq!(order(r"/^ERROR \d+$/i", &texts), [1, 0]);
    let documents = [Document {
        text: "a1",
        weight: 1.0,
    }];
    assert_eq!(
        search(&Query::parse(r"a\d", true).unwrap(), &documents, 1).total,
        1
    );
}

#[test]
fn a_path_between_slashes_finds_itself() {
    for path in ["/usr/lib/", "/app/[id]/", "/app/(shop/cart/", "/c++/", "/"] {
        assert_eq!(
            order(path, &[&format!("see {path}x"), "other"]),
            [0],
            "{path}"
        );
    }
}

#[test]
fn a_hit_shows_its_best_distinct_lines_with_their_numbers() {
    let text = "alpha\nalpha\n  \x1b[1mbeta\x1b[0m\r\nnothing\nalpha and beta\nalpha again";
    let hit = &find("alpha beta", &[text]).hits[0];
    let lines: Vec<_> = hit
        .lines
        .iter()
        .map(|line| (line.number, line.text.as_str()))
        .collect();
    assert_eq!(
        (hit.matches, lines),
        (6, vec![(1, "alpha"), (3, "beta"), (5, "alpha and beta")])
    );
}

#[test]
fn a_long_line_is_cut_around_the_match() {
    let text = format!("{0}needle{0}", "😀".repeat(5000));
    let line = &find("needle", &[&text]).hits[0].lines[0].text;
    assert!(line.starts_with('…') && line.contains("needle") && line.ends_with('…'));
    assert_eq!(line.chars().count(), 200);
}

#[test]
fn bad_queries_are_refused_with_their_cause() {
    let error = |query: &str, regex| Query::parse(query, regex).unwrap_err();
    assert_eq!(
        [error(" ", false), error("\"\"", false)],
        [QueryError::Empty, QueryError::Empty]
    );
    assert_eq!(
        error(&"a".repeat(MAX_QUERY_CHARS + 1), false),
        QueryError::TooLong
    );
    assert_eq!(
        error(
            &(0..=MAX_TERMS)
                .map(|n| format!("w{n} "))
                .collect::<String>(),
            false
        ),
        QueryError::TooManyTerms
    );
    assert_eq!(
        error("/a(/", false),
        QueryError::BadPattern("unclosed group".into())
    );
    assert_eq!(error("(a{999}){999}", true), QueryError::PatternTooLarge);
    assert_eq!(error("a*", true), QueryError::MatchesEmpty);
}

#[test]
fn a_history_large_enough_for_threads_keeps_its_order() {
    let filler = "nothing here\n".repeat(PARALLEL_BYTES / 130);
    let marked = format!("{filler}needle");
    let texts: Vec<&str> = (0..12)
        .map(|n| {
            if n % 5 == 0 {
                marked.as_str()
            } else {
                filler.as_str()
            }
        })
        .collect();
    assert_eq!(order("needle", &texts), [10, 5, 0]);
}

#[test]
fn a_phrase_is_found_exactly_where_it_occurs() {
    let mut random = fastrand::Rng::with_seed(5);
    let pieces = ["a", "B", "é", "中", "😀", " ", "\n", "\r\n", ".", "(", "\\"];
    let mut text = |length| {
        (0..length)
            .map(|_| pieces[random.usize(..pieces.len())])
            .collect::<String>()
    };
    for _ in 0..200 {
        let (phrase, haystack) = (format!("b{}", text(1)), text(60));
        let found = find(&format!("\"{phrase}\""), &[&haystack]);
        let expected = haystack
            .to_lowercase()
            .matches(&phrase.to_lowercase())
            .count();
        assert_eq!(
            found.hits.first().map_or(0, |hit| hit.matches),
            expected,
            "{phrase:?} in {haystack:?}"
        );
        for line in found.hits.iter().flat_map(|hit| &hit.lines) {
            assert_eq!(
                haystack.lines().nth(line.number - 1).map(str::trim),
                Some(line.text.as_str())
            );
        }
    }
}
