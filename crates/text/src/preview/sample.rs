//! The parts of a huge text that are worth a close look, found in one cheap pass.

use std::{cmp::Reverse, ops::Range, sync::LazyLock};

use memchr::memchr_iter;
use regex::bytes::Regex;

use super::{hash, pattern, rows::piece_length};

/// A block is about a screenful, so that a line comes with its context.
const BLOCK_BYTES: usize = 1_024;
const BLOCK_LINES: usize = 32;
/// A text of up to this many blocks is read whole. That bounds the time and memory of all later steps.
const MOST_BLOCKS: usize = 1_600;
/// The sample of a longer one, which is still thirty times what a preview shows. Some always come from the two ends.
const KEPT_BLOCKS: usize = 400;
const HEAD_BLOCKS: usize = 25;
const TAIL_BLOCKS: usize = 125;
/// A word is new the first few times that it is seen.
const NEW_SIGHTINGS: u8 = 3;
/// More new words than this in one block are ids, and must not outweigh a sign of trouble.
const MAX_NEW_WORDS: u8 = 4;
/// Words are counted by their hash in a table that fits the processor's cache.
const TABLE_BITS: u32 = 18;

static TROUBLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"FAIL|FATAL|ERROR|rror[:\[\]]|panic|not ok|Traceback|##\[group\]Run|错误|失败")
});

/// The byte ranges of `text` to read, in order and apart from each other. A single one is the whole text.
pub(super) fn spans(text: &str) -> Vec<Range<usize>> {
    let mut blocks = blocks(text);
    if blocks.len() > MOST_BLOCKS {
        let interest = interest(text, &blocks);
        let mut order: Vec<usize> = (0..blocks.len()).collect();
        order.sort_unstable_by_key(|&index| Reverse((interest[index], index)));
        order.truncate(KEPT_BLOCKS);
        order.sort_unstable();
        blocks = order
            .into_iter()
            .map(|index| blocks[index].clone())
            .collect();
    }
    let runs = blocks.chunk_by(|a, b| a.end == b.start);
    runs.map(|run| run[0].start..run[run.len() - 1].end)
        .collect()
}

fn blocks(text: &str) -> Vec<Range<usize>> {
    let mut blocks = Vec::new();
    let mut start = 0;
    while start < text.len() {
        let reach = &text[start..text.floor_char_boundary(start + BLOCK_BYTES)];
        let length = match memchr_iter(b'\n', reach.as_bytes())
            .take(BLOCK_LINES)
            .last()
        {
            Some(line_end) => line_end + 1,
            None => {
                let record_end = reach.rfind("},").filter(|&at| at > reach.len() / 2);
                record_end.map_or_else(|| piece_length(&text[start..], BLOCK_BYTES), |at| at + 2)
            }
        };
        blocks.push(start..start + length);
        start += length;
    }
    blocks
}

fn interest(text: &str, blocks: &[Range<usize>]) -> Vec<u8> {
    let bytes = || blocks.iter().map(|block| &text.as_bytes()[block.clone()]);
    let mut sightings = vec![0; 1 << TABLE_BITS];
    let (new, troubled): (Vec<u8>, Vec<bool>) = rayon::join(
        || {
            bytes()
                .map(|block| new_words(block, &mut sightings))
                .collect()
        },
        || bytes().map(|block| TROUBLE.is_match(block)).collect(),
    );
    let own = new
        .into_iter()
        .zip(troubled)
        .map(|(new, is_troubled)| new + u8::from(is_troubled) * MAX_NEW_WORDS);
    let own: Vec<u8> = own.collect();
    let with_neighbours = |index: usize| {
        if index < HEAD_BLOCKS || index + TAIL_BLOCKS >= own.len() {
            return u8::MAX;
        }
        (2 * own[index]).max(own[index - 1]).max(own[index + 1])
    };
    (0..own.len()).map(with_neighbours).collect()
}

/// Counts the words of `block`. Of a token with digits little but the length and first byte counts, which tells 504 from 200
/// but makes ids alike.
fn new_words(block: &[u8], sightings: &mut [u8]) -> u8 {
    let mut new = 0;
    for word in block.split(|&byte| !IN_WORD[usize::from(byte)]) {
        let Some(&first) = word.first() else { continue };
        let key = if word.iter().any(u8::is_ascii_digit) {
            hash((first, word.len(), word[word.len() - 1].is_ascii_digit()))
        } else {
            hash(word)
        };
        let seen = &mut sightings[key as usize % (1 << TABLE_BITS)];
        if *seen < NEW_SIGHTINGS {
            *seen += 1;
            new = MAX_NEW_WORDS.min(new + 1);
        }
    }
    new
}

/// A table, since this test runs on every byte.
const IN_WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 256 {
        table[byte] = (byte as u8).is_ascii_alphanumeric() || byte >= 0x80;
        byte += 1;
    }
    table
};
