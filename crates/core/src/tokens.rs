//! Token counts: exact ones with DeepSeek's vocabulary, and a cheap guess that needs none.

use std::sync::LazyLock;

use splintr::pretrained::DEEPSEEK_V3_VOCAB_PACKED;
use splintr::{DEEPSEEK_V3_PATTERNS, FxHashMap, Tokenizer};

/// A number of tokens.
pub type Tokens = u64;

/// Text is encoded in chunks of about this size, so memory does not grow with the text.
const CHUNK_BYTES: usize = 8 * 1024;
/// A chunk ends here even inside a word, which keeps the time linear on an endless one.
const MAX_CHUNK_BYTES: usize = 32 * 1024;

static TOKENIZER: LazyLock<Tokenizer> = LazyLock::new(|| {
    let no_special_tokens = FxHashMap::<String, u32>::default();
    Tokenizer::from_packed_byte_level_chain(DEEPSEEK_V3_VOCAB_PACKED, DEEPSEEK_V3_PATTERNS, no_special_tokens)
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
    chunks(text).map(|chunk| TOKENIZER.encode_ordinary(chunk).len() as Tokens).sum()
}

/// A prefix of `text` with at most `tokens` tokens, close to the longest. What follows its chunk is never read.
pub fn head(text: &str, tokens: Tokens) -> &str {
    let mut left = usize::try_from(tokens).unwrap_or(usize::MAX);
    let mut end = 0;
    for chunk in chunks(text) {
        let mut kept = chunk;
        let mut ids = TOKENIZER.encode_ordinary(kept);
        // A cut word or character may be spelled with other tokens, so each cut is counted again.
        while ids.len() > left {
            let bytes = TOKENIZER.decode_bytes(&ids[..left]).map_or(0, |bytes| bytes.len());
            kept = &kept[..kept.floor_char_boundary(bytes)];
            ids = TOKENIZER.encode_ordinary(kept);
        }
        end += kept.len();
        left -= ids.len();
        if kept.len() < chunk.len() {
            break;
        }
    }
    &text[..end]
}

fn chunks(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let (chunk, rest) = text.split_at(chunk_end(text));
        text = rest;
        (!chunk.is_empty()).then_some(chunk)
    })
}

fn chunk_end(text: &str) -> usize {
    let (from, to) = (text.floor_char_boundary(CHUNK_BYTES), text.floor_char_boundary(MAX_CHUNK_BYTES));
    let window = &text[from..to];
    let mut neighbours = window.chars().zip(window.char_indices().skip(1));
    neighbours.find(|&(before, (_, after))| no_token_spans(before, after)).map_or(to, |(_, (at, _))| from + at)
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
            0..=0x7f => Self::Punctuation,
            0x80..=0xbf => return None,
            0xc0..=0xdf => Self::Alphabet,
            0xe4..=0xe9 => Self::Han,
            _ => Self::Other,
        })
    }

    /// Hundredths of a token for the first character of a run and for each further one: a least-squares fit to
    /// [`count`] on code, build logs and prose.
    fn hundredths(self) -> (Tokens, Tokens) {
        match self {
            Self::Lower => (90, 4),
            Self::Upper => (100, 20),
            Self::Digit => (120, 25),
            Self::Space => (10, 5),
            Self::Newline => (80, 5),
            Self::Punctuation => (65, 15),
            Self::Alphabet => (90, 22),
            Self::Han => (90, 52),
            Self::Other => (110, 50),
        }
    }
}
