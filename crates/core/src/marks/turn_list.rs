//! Turns as people type and read them: `3`, `3-5`, `last`.

use tideline_text::cut;

use crate::model::{History, Turns};

/// A list of turns that cannot be used.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum TurnListError {
    /// Not a list of turns.
    #[error("“{0}” is not a turn. Name turns as 3, 3-5, 2,7 or last.")]
    Syntax(String),
    /// No such turn.
    #[error("There is no turn {asked}: this conversation has {last} turn(s), counted from 1.")]
    Missing {
        /// The number given.
        asked: u32,
        /// The newest turn.
        last: u32,
    },
}

/// Reads a list of turns that exist.
pub fn parse_turns(input: &str, history: &History) -> Result<Turns, TurnListError> {
    let last = history.last_turn();
    let syntax = |part: &str| TurnListError::Syntax(cut::opening(part, 40));
    let number = |word: &str| {
        let asked = if word.eq_ignore_ascii_case("last") {
            last
        } else {
            word.parse().map_err(|_| syntax(input))?
        };
        history
            .turn(asked)
            .map(|turn| turn.number)
            .ok_or(TurnListError::Missing { asked, last })
    };
    let joined = input
        .split(['-', '–', '~'])
        .map(str::trim)
        .collect::<Vec<_>>()
        .join("-");
    let mut turns = Turns::new();
    for part in joined
        .split([',', '，', '、', ' '])
        .filter(|part| !part.is_empty())
    {
        let (first, end) = part.split_once('-').unwrap_or((part, part));
        let range = number(first)?..=number(end)?;
        if range.is_empty() {
            return Err(syntax(part));
        }
        turns.extend(range);
    }
    if turns.is_empty() {
        Err(syntax(input))
    } else {
        Ok(turns)
    }
}

/// `1, 3-5`.
pub fn describe_turns(turns: &Turns) -> String {
    let numbers: Vec<u32> = turns.iter().copied().collect();
    let runs = numbers.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    runs.collect::<Vec<_>>().join(", ")
}
