//! Token counts: exact ones with DeepSeek's vocabulary, and a cheap guess that needs none.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use splintr::pretrained::DEEPSEEK_V3_VOCAB_PACKED;
use splintr::{DEEPSEEK_V3_PATTERNS, FxHashMap, Tokenizer};

/// A number of tokens.
pub type Tokens = u64;

/// Text is encoded in chunks of about this size, so memory does not grow with the text.
const CHUNK_BYTES: usize = 8 * 1024;
/// A chunk ends here even inside a word, which keeps the time linear on an endless one.
const MAX_CHUNK_BYTES: usize = 32 * 1024;
/// The encoder caches words of any length, so its cache is emptied after this much text.
const CACHED_BYTES: usize = 4 * 1024 * 1024;

static TOKENIZER: LazyLock<Tokenizer> = LazyLock::new(|| {
    let no_special_tokens = FxHashMap::<String, u32>::default();
    Tokenizer::from_packed_byte_level_chain(
        DEEPSEEK_V3_VOCAB_PACKED,
        DEEPSEEK_V3_PATTERNS,
        no_special_tokens,
    )
    .expect("the vocabulary is compiled in")
});

/// Loads the vocabulary now, so that the first [`count`] does not wait for it.
pub fn load() {
    // The encoder builds some of its tables on first use.
    count("Tideline 潮汐线");
}

/// How many tokens DeepSeek's vocabulary gives `text`. The spelling of a special token is ordinary text.
///
/// Exact, except that an unbroken run of more than 24 KiB may be off by a token or two per 32 KiB.
pub fn count(text: &str) -> Tokens {
    chunks(text)
        .map(|chunk| encode(chunk).len() as Tokens)
        .sum()
}

/// A prefix of `text` with at most `tokens` tokens, close to the longest. What follows its chunk is never read.
pub fn head(text: &str, tokens: Tokens) -> &str {
    let mut left = usize::try_from(tokens).unwrap_or(usize::MAX);
    let mut end = 0;
    for chunk in chunks(text) {
        let mut kept = chunk;
        let mut ids = encode(kept);
        // A cut word or character may be spelled with other tokens, so each cut is counted again.
        while ids.len() > left {
            let bytes = TOKENIZER
                .decode_bytes(&ids[..left])
                .map_or(0, |bytes| bytes.len());
            kept = &kept[..kept.floor_char_boundary(bytes)];
            ids = encode(kept);
        }
        end += kept.len();
        left -= ids.len();
        if kept.len() < chunk.len() {
            break;
        }
    }
    &text[..end]
}

fn encode(chunk: &str) -> Vec<u32> {
    static ENCODED_BYTES: AtomicUsize = AtomicUsize::new(0);
    if ENCODED_BYTES.fetch_add(chunk.len(), Ordering::Relaxed) > CACHED_BYTES {
        ENCODED_BYTES.store(0, Ordering::Relaxed);
        TOKENIZER.clear_cache();
    }
    TOKENIZER.encode_ordinary(chunk)
}

fn chunks(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let (chunk, rest) = text.split_at(chunk_end(text));
        text = rest;
        (!chunk.is_empty()).then_some(chunk)
    })
}

fn chunk_end(text: &str) -> usize {
    let (from, to) = (
        text.floor_char_boundary(CHUNK_BYTES),
        text.floor_char_boundary(MAX_CHUNK_BYTES),
    );
    let window = &text[from..to];
    let mut neighbours = window.chars().zip(window.char_indices().skip(1));
    neighbours
        .find(|&(before, (_, after))| no_token_spans(before, after))
        .map_or(to, |(_, (at, _))| from + at)
}

/// Whether DeepSeek's pre-tokenizer always splits between these two, so that a cut there changes no token.
fn no_token_spans(before: char, after: char) -> bool {
    match before {
        'a'..='z' | 'A'..='Z' => after.is_ascii() && !after.is_ascii_alphabetic(),
        '0'..='9' => !after.is_numeric(),
        '\n' => !after.is_whitespace(),
        '\u{4e00}'..='\u{9fa5}' => after.is_ascii() || matches!(after, '，' | '。' | '、'),
        _ => false,
    }
}

/// A guess at [`count`] from one pass over the bytes, with no vocabulary.
pub fn estimate(text: &str) -> Tokens {
    let mut previous = Class::Newline;
    let mut hundredths: Tokens = 0;
    for class in text.bytes().filter_map(Class::of) {
        let (first, further) = class.hundredths();
        let continues = class == previous || (previous, class) == (Class::Upper, Class::Lower);
        hundredths += if continues { further } else { first };
        previous = class;
    }
    hundredths.div_ceil(100)
}

/// Kinds of character that cost about the same.
#[derive(Clone, Copy, PartialEq)]
enum Class {
    Lower,
    Upper,
    Digit,
    Space,
    Newline,
    Punctuation,
    /// Mostly the escapes of a coloured log.
    Control,
    /// Accented Latin, Greek, Cyrillic, Hebrew and Arabic.
    Alphabet,
    Han,
    /// Symbols, emoji and the remaining scripts.
    Other,
}

impl Class {
    /// The class of the character that this UTF-8 byte starts, if it starts one.
    fn of(byte: u8) -> Option<Self> {
        Some(match byte {
            b'a'..=b'z' => Self::Lower,
            b'A'..=b'Z' => Self::Upper,
            b'0'..=b'9' => Self::Digit,
            b' ' | b'\t' => Self::Space,
            b'\n' | b'\r' => Self::Newline,
            b'!'..=b'~' => Self::Punctuation,
            0..=0x7f => Self::Control,
            0x80..=0xbf => return None,
            0xc0..=0xdf => Self::Alphabet,
            0xe4..=0xe9 => Self::Han,
            _ => Self::Other,
        })
    }

    /// Hundredths of a token for the first character of a run and for each further one, fitted to [`count`] on
    /// code, build logs and English and Chinese prose.
    fn hundredths(self) -> (Tokens, Tokens) {
        match self {
            Self::Lower => (66, 6),
            Self::Upper => (90, 24),
            Self::Digit => (118, 25),
            Self::Space => (13, 10),
            Self::Newline => (66, 2),
            Self::Punctuation => (97, 2),
            Self::Control => (150, 100),
            Self::Alphabet => (90, 22),
            Self::Han => (107, 53),
            Self::Other => (114, 38),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CODE: &str = include_str!("cut.rs");
    const CHINESE: &str = "请先阅读项目的配置文件，然后修复登录页面在手机上显示不完整的问题。不要修改数据库结构，也不要直接推送到主分支。完成以后运行全部测试，并告诉我哪些文件发生了变化。";
    const LOG: &str = "2026-03-14T09:26:53.589Z ERROR worker[4121]: request 7f3a9c failed after 3 retries (status=503)\n";

    fn jumble(random: &mut fastrand::Rng, parts: usize) -> String {
        let pool = [
            "the", "X", " ", "  ", "\n", "\r\n", "\t", "7", "2048", "²", "中文", "，", "の", "é",
            "\u{301}", "😀", ".", "'s", "\u{1b}",
        ];
        (0..parts)
            .map(|_| pool[random.usize(..pool.len())])
            .collect()
    }

    #[test]
    fn counts_match_deepseeks_published_tokenizer() {
        assert_eq!(
            ["", "Hello, world!", CHINESE, LOG, "<｜User｜>"].map(count),
            [0, 4, 41, 40, 5]
        );
    }

    #[test]
    fn a_cut_between_chunks_changes_no_token() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..3_000 {
            let (left, right) = (jumble(&mut random, 4), jumble(&mut random, 4));
            if no_token_spans(
                left.chars().next_back().unwrap(),
                right.chars().next().unwrap(),
            ) {
                assert_eq!(
                    [encode(&left), encode(&right)].concat(),
                    encode(&format!("{left}{right}"))
                );
            }
        }
        let long = jumble(&mut random, 40_000);
        assert_eq!(count(&long), encode(&long).len() as Tokens);
    }

    #[test]
    fn an_endless_word_is_encoded_in_bounded_chunks() {
        for unit in ["a", " ", "中", "😀"] {
            let text = unit.repeat(100_000);
            assert!(chunks(&text).all(|chunk| chunk.len() <= MAX_CHUNK_BYTES));
            assert_eq!(chunks(&text).collect::<String>(), text);
        }
    }

    #[test]
    fn a_head_fits_its_budget_and_nearly_fills_it() {
        let mut random = fastrand::Rng::with_seed(2);
        for text in [jumble(&mut random, 12_000), "𠮷".repeat(10_000)] {
            let total = count(&text);
            for budget in (0..8).chain((0..12).map(|_| random.u64(..total))) {
                let kept = count(head(&text, budget));
                assert!(kept <= budget && kept + 4 >= budget, "{kept} of {budget}");
            }
            assert_eq!([head(&text, total), head(&text, Tokens::MAX)], [&text; 2]);
        }
    }

    #[test]
    fn the_estimate_is_close_on_code_logs_and_chinese() {
        for text in [CODE, LOG, CHINESE] {
            let ratio = estimate(text) as f64 / count(text) as f64;
            assert!((0.85..1.25).contains(&ratio), "{ratio} for {text}");
        }
        assert_eq!(estimate(""), 0);
    }
}
