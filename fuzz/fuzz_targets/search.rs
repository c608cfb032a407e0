//! The first line is a query, the second a line range and the rest a text to search and to page through.

#![no_main]

use tideline_text::page::{self, Lines};
use tideline_text::search::{self, Document, Query};

const HITS: usize = 2;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let [query, range, text] = input.splitn(3, '\n').collect::<Vec<_>>()[..] else {
        return;
    };
    search_in(text, query);
    page_through(text, range.parse().ok(), query.len());
});

fn search_in(text: &str, query: &str) {
    let documents: Vec<_> = text
        .split("\n\n")
        .map(|text| Document { text, weight: 1.0 })
        .collect();
    for query in [false, true]
        .into_iter()
        .filter_map(|regex| Query::parse(query, regex).ok())
    {
        let found = search::search(&query, &documents, HITS);
        assert!(found.hits.len() <= found.total.min(HITS));
        for hit in found.hits {
            assert!(hit.score.is_finite());
            // Each line that a hit names can be recalled.
            for line in hit.lines {
                let lines = Lines {
                    first: line.number,
                    last: line.number,
                };
                page::page(documents[hit.index].text, Some(lines), 0, usize::MAX).unwrap();
            }
        }
    }
}

fn page_through(text: &str, lines: Option<Lines>, page_bytes: usize) {
    let Ok(whole) = page::page(text, lines, 0, usize::MAX) else {
        return;
    };
    let (mut joined, mut next) = (String::new(), Some(0));
    while let Some(offset) = next {
        let page = page::page(text, lines, offset, page_bytes).unwrap();
        joined.push_str(page.text);
        next = page.next_offset;
    }
    assert_eq!(joined, whole.text);
}
