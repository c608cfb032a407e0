//! Names that a reader cannot guess: code identifiers, ids and file names.

use std::ops::RangeInclusive;

const IDENTIFIER_BYTES: RangeInclusive<usize> = 7..=80;

/// The identifiers and file names in `text`, in order, repeats included.
pub fn find(text: &str) -> impl Iterator<Item = &str> {
    let in_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.' | '/');
    text.split(move |c| !in_name(c))
        .filter(|run| run.len() > 4)
        .flat_map(|run| {
            let files = run
                .split('/')
                .skip(1)
                .map(|part| part.trim_end_matches('.'))
                .filter(|part| is_file_name(part));
            files.chain(
                run.split(['-', '.', '/'])
                    .filter(|word| is_identifier(word)),
            )
        })
}

fn is_file_name(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(stem, extension)| {
        (2..=80).contains(&stem.len())
            && (1..=5).contains(&extension.len())
            && extension.bytes().all(|byte| byte.is_ascii_lowercase())
    })
}

fn is_identifier(word: &str) -> bool {
    let is_joint = |pair: &[u8]| {
        pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase()
            || pair[0].is_ascii_alphanumeric() && pair[1] == b'_'
            || pair[0].is_ascii_alphabetic() && pair[1].is_ascii_digit()
    };
    IDENTIFIER_BYTES.contains(&word.len()) && word.as_bytes().windows(2).any(is_joint)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_words_are_not_names() {
        let found: Vec<_> =
            find("Rename parseConfig in src/lib/load-all.ts. See commit ec61f9f9, MAX_SIZE.")
                .collect();
        assert_eq!(
            found,
            ["parseConfig", "load-all.ts", "ec61f9f9", "MAX_SIZE"]
        );
    }
}
