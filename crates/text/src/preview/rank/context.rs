//! The rows that explain a telling row: its neighbours, and those it stands under.

use super::{FailedSteps, ODD_BITS};
use crate::preview::{Output, rows::Row, rules::Kind};

/// How deep in a record its name may be, as in `metadata.name`.
const NAME_DEPTH: usize = 2;

/// How much of a row's score its nearest neighbour gets, and how much of that each further one.
#[derive(Clone, Copy)]
struct Reach {
    share: f32,
    decay: f32,
}

impl Reach {
    const FAR: Reach = Reach {
        share: 0.8,
        decay: 0.96,
    };
    const MEDIUM: Reach = Reach {
        share: 0.65,
        decay: 0.9,
    };
    const SHORT: Reach = Reach {
        share: 0.5,
        decay: 0.7,
    };
    /// The rows of a table do not explain each other.
    const NONE: Reach = Reach {
        share: 0.0,
        decay: 0.0,
    };

    /// The reach before and after a row.
    fn around(output: &Output, index: usize) -> (Reach, Reach) {
        let row = &output.rows[index];
        match row.kind {
            _ if !output.is_bulk() => (Reach::SHORT, Reach::MEDIUM),
            Kind::Exit => (Reach::FAR, Reach::SHORT),
            Kind::FailedTotal | Kind::Error => (Reach::MEDIUM, Reach::MEDIUM),
            Kind::Diagnostic => (Reach::MEDIUM, Reach::FAR),
            Kind::FailedTest | Kind::Heading => (Reach::SHORT, Reach::FAR),
            Kind::Warning | Kind::Mention | Kind::Location => (Reach::SHORT, Reach::SHORT),
            // A key that was asked for is answered by what is indented under it.
            _ if output.relevance[index] > 0.0
                && output
                    .rows
                    .get(index + 1)
                    .is_some_and(|next| next.indent > row.indent) =>
            {
                (Reach::NONE, Reach::MEDIUM)
            }
            _ if row.indent > 0 && row.is_line() && output.rarity[index].bits >= ODD_BITS => {
                (Reach::SHORT, Reach::SHORT)
            }
            _ => (Reach::NONE, Reach::NONE),
        }
    }
}

/// The score that each row gets from the rows near it. It fades with distance, and faster across routine rows.
pub(super) fn lent_to_neighbours(output: &Output, scores: &[f32], steps: &FailedSteps) -> Vec<f32> {
    let count = output.rows.len();
    let mut lent = vec![0.0_f32; count];
    for is_forward in [true, false] {
        let (mut carried, mut decay) = (0.0, 0.0);
        for step in 0..count {
            let index = if is_forward { step } else { count - 1 - step };
            let kind = output.rows[index].kind;
            let (worth, passed_on) = match kind {
                Kind::Step => (0.0, 0.0),
                Kind::Blank => (0.0, 1.0),
                Kind::LibraryFrame => (0.3, 1.0),
                Kind::Passed | Kind::Skipped | Kind::Progress => (0.1, 0.7),
                Kind::Location | Kind::Value | Kind::Command | Kind::Mention => (1.2, decay),
                // Such rows compete on their own, where a crowd of them counts against each.
                Kind::Diagnostic | Kind::FailedTest | Kind::Error | Kind::Warning => (0.5, decay),
                _ => (1.0, decay),
            };
            lent[index] = lent[index].max(carried * worth * steps.weight(index).powi(2));
            carried *= passed_on;
            let (before, after) = Reach::around(output, index);
            let reach = if is_forward { after } else { before };
            if scores[index].min(1.0) * reach.share > carried {
                (carried, decay) = (scores[index].min(1.0) * reach.share, reach.decay);
            }
        }
    }
    lent
}

/// A row brings the rows that it is indented under, and the title of its paragraph: they say what it is about.
pub(super) fn raise_parents(rows: &[Row], scores: &mut [f32]) {
    let mut parents = vec![None; rows.len()];
    let mut open: Vec<usize> = Vec::new();
    let mut title = None;
    for (index, row) in rows.iter().enumerate() {
        if row.kind == Kind::Blank || row.is_rule() || row.follows_skip {
            title = None;
            open.retain(|_| !row.follows_skip);
            continue;
        }
        while open
            .pop_if(|&mut above| rows[above].indent >= row.indent)
            .is_some()
        {}
        parents[index] = open.last().copied().or(title);
        open.push(index);
        let starts_paragraph = index == 0 || rows[index - 1].kind == Kind::Blank;
        if starts_paragraph && row.is_line() && (row.text.ends_with(':') || !row.text.contains(' '))
        {
            title = Some(index);
        }
    }
    for (index, parent) in parents.into_iter().enumerate().rev() {
        let Some(parent) = parent.filter(|&parent| !rows[parent].kind.is_routine()) else {
            continue;
        };
        let score = scores[index].min(1.0);
        scores[parent] = scores[parent].max(score);
        // A bare bracket names nothing. The record's first field usually does.
        if rows[parent].text.trim() == "{" {
            let leads_in = |&field: &usize| rows[field - 1].text.ends_with('{');
            for field in (parent + 1..index).take(NAME_DEPTH).take_while(leads_in) {
                scores[field] = scores[field].max(score);
            }
        }
    }
}
