//! Any text has a preview within the size limit, whatever it is taken for.

#![no_main]

use tideline_text::preview::{self, Purpose, Shape};

const MARGIN_CHARS: usize = 60;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let shape = Shape {
        head_chars: 200 + text.len() % 1600,
        tail_chars: text.len() % 449,
    };
    let limit = shape.head_chars + shape.tail_chars + MARGIN_CHARS;
    // The fuzzer favours short inputs, and those need no preview.
    let text = &text.repeat(6000 / text.len().max(1) + 1);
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

    assert_within(limit, preview::plain(text, Some(412), shape).text);
    for failed in [false, true] {
        let purpose = Purpose {
            failed,
            ..Purpose::default()
        };
        assert_within(
            limit,
            preview::telling(text, purpose, Some(412), limit).text,
        );
        if let Some(shown) = preview::without_noise(text, purpose, Some(412)) {
            assert_within(text.len(), shown.text);
        }
    }
});
