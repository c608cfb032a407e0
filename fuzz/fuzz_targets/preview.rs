//! Any text has a preview within the size limit, whatever it is taken for.

#![no_main]

use tideline_text::preview::{self, Content, FAILING_LOG_CHARS, Shape};

const STRUCTURED: [Content; 5] = [
    Content::FailingLog,
    Content::Log,
    Content::Json,
    Content::Search,
    Content::Listing,
];
const MARGIN_CHARS: usize = 60;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let shape = Shape {
        head_chars: 200 + text.len() % 1600,
        tail_chars: text.len() % 449,
    };
    let limit = shape.head_chars + shape.tail_chars + MARGIN_CHARS;
    // The fuzzer favours short inputs, and those need no preview.
    let text = &text.repeat(FAILING_LOG_CHARS / text.len().max(1) + 1);
    let assert_within = |limit: usize, preview: String| {
        assert!(
            preview.encode_utf16().count() <= limit,
            "over {limit} units: {preview}"
        );
        assert!(
            preview == *text || preview.starts_with("[Preview of #412"),
            "no handle: {preview}"
        );
    };

    assert_within(limit, preview::plain(text, Some(412), shape));
    for content in STRUCTURED
        .into_iter()
        .chain([preview::classify(text, false)])
    {
        let limit = if content == Content::FailingLog {
            FAILING_LOG_CHARS
        } else {
            limit
        };
        assert_within(limit, preview::smart(text, content, Some(412), shape));
    }
});
