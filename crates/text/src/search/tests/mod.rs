//! What is found, and in which order.

mod hits;

use super::searcher::PARALLEL_BYTES;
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
fn chinese_is_found_without_spaces_between_its_words() {
    let texts = ["数据库的连接已经超时", "连接成功", "无关", "目的地"];
    for query in ["数据库连接超时", "为什么数据库的连接超时了？"] {
        assert_eq!(order(query, &texts), [0, 1]);
        assert!(!find(query, &texts).is_partial);
    }
    assert_eq!(order("连接成功", &texts), [1, 0]);
    assert_eq!(order("目的地", &texts), [3]);
    assert_eq!(order("关", &texts), [2]);
    assert_eq!(order("redis连接", &["Redis 的连接", "连接"]), [0, 1]);
    assert_eq!(find("\"数据库连接超时\"", &texts).total, 0);
}

#[test]
fn a_question_is_searched_for_its_subject() {
    let texts = ["The upload failed.", "why is the sky blue", "WHERE id = 1"];
    let found = find("why is the upload failing?", &texts);
    assert_eq!((found.total, found.is_partial), (1, false));
    assert_eq!(order("why is the", &texts)[0], 1);
    assert_eq!(order("upload WHERE", &texts).len(), 2);
    assert_eq!(find("failing", &texts).total, 0);
}

#[test]
fn a_short_word_among_others_must_start_a_word() {
    let texts = [
        "a decision",
        "CI is red",
        "runCi()",
        r"a\nci",
        "8080",
        "port80",
    ];
    let mut found = order("ci 80 zzz", &texts);
    found.sort_unstable();
    assert_eq!(found, [1, 2, 3, 4, 5]);
    assert_eq!(order("ci", &texts[..1]), [0]);
}

#[test]
fn an_identifier_counts_for_more_than_a_plain_word() {
    assert_eq!(order("max_size value", &["max_size = 9", "value"]), [0, 1]);
}

#[test]
fn partial_matches_are_given_and_marked() {
    let found = find("cache eviction policy", &["cache eviction", "cache"]);
    assert!(found.is_partial && found.hits.iter().all(|hit| hit.is_partial));
    let found = find("cache eviction", &["cache eviction", "cache"]);
    assert!(!found.is_partial && !found.hits[0].is_partial && found.hits[1].is_partial);
    assert!(!find("cache", &["none"]).is_partial);
}

#[test]
fn words_together_rank_above_words_scattered() {
    let filler = "other text\n".repeat(300);
    let on_a_line = format!("{filler}the retry limit is 4\n{filler}");
    let in_a_passage = format!("{filler}retry:\n  limit: 5\n{filler}");
    let scattered: Vec<String> = ('a'..='z')
        .flat_map(|a| ('a'..='z').map(move |b| format!("retry {a}{b}\n{}limit", "x\n".repeat(400))))
        .collect();
    let mut texts = vec![on_a_line.as_str(), &in_a_passage];
    texts.extend(scattered.iter().map(String::as_str));
    assert_eq!(order("limit retry", &texts)[..2], [0, 1]);
}

#[test]
fn texts_that_are_let_go_give_the_same_hits() {
    let mut random = fastrand::Rng::with_seed(3);
    let pieces = [
        "red ",
        "Green ",
        "id",
        "蓝色",
        "天空",
        "。",
        "\n",
        "\r\n",
        "12:",
        "😀",
        "plain words here ",
        "\x1b[1m",
    ];
    for query in [
        "red green id",
        "蓝色天空 red",
        r"/\s+red/",
        r"/\b|id/",
        r"/\n/",
        "\"red \ngreen\"",
        r"/(?s)id.*id/",
    ] {
        let query = Query::parse(query, false).unwrap();
        for round in 0..40 {
            // Every other round has only long lines.
            let usable: Vec<&str> = pieces
                .into_iter()
                .filter(|it| round % 2 == 0 || !it.contains('\n'))
                .collect();
            let texts: Vec<String> = (0..6)
                .map(|_| {
                    (0..random.usize(..300))
                        .map(|_| usable[random.usize(..usable.len())])
                        .collect()
                })
                .collect();
            let (mut borrowing, mut owning) = (Searcher::new(&query), Searcher::new(&query));
            for (index, text) in texts.iter().enumerate() {
                borrowing.add(index, text, 1.0);
                owning.add(index, text.clone(), 1.0);
            }
            let found = borrowing.finish(4);
            assert_eq!(found, owning.finish(4));
            for hit in found.hits {
                assert!(hit.score.is_finite() && hit.lines.iter().any(|line| line.is_match));
                for line in hit.lines {
                    let original = texts[hit.index].lines().nth(line.number - 1).unwrap();
                    let shown = line.text.trim_matches('…');
                    assert!(original.contains('\x1b') || original.contains(shown));
                }
            }
        }
    }
}

#[test]
fn all_terms_rank_first_then_rare_ones_then_later_documents() {
    let both = format!("cache {} eviction", "filler ".repeat(500));
    assert_eq!(
        order(
            "cache eviction",
            &[&both, "eviction", "cache a", "cache b", "none"]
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
    let documents = [("port a", 2.0), ("port b", 1.0), ("port c", 1.0)]
        .map(|(text, weight)| Document { text, weight });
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
            hits: Vec::new(),
            is_partial: false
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
    let hit = &find("needle", &texts).hits[0];
    assert_eq!((hit.index, hit.also.as_slice()), (10, [0, 5].as_slice()));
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
            let original = haystack.lines().nth(line.number - 1).map(str::trim);
            assert_eq!(original, Some(line.text.as_str()));
        }
    }
}
