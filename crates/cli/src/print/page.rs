//! Text for a person: lines, headings and tables.

use anstyle::Style;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::{BOLD, DIM, PLAIN, harmless};

/// A longer cell is cut, so that a title cannot push a table off the screen.
const MOST_CELL_WIDTH: usize = 56;

#[derive(Default)]
pub struct Page(String);

impl Page {
    pub fn text(&self) -> &str {
        &self.0
    }

    /// One line, in parts with a style each.
    pub fn styled(&mut self, parts: &[(Style, &str)]) {
        self.0.extend(
            parts
                .iter()
                .map(|(style, text)| format!("{style}{}{style:#}", harmless(text))),
        );
        self.0.push('\n');
    }

    pub fn line(&mut self, text: &str) {
        self.styled(&[(PLAIN, text)]);
    }

    /// A blank line, unless nothing has been printed yet.
    pub fn gap(&mut self) {
        if !self.0.is_empty() {
            self.0.push('\n');
        }
    }

    pub fn heading(&mut self, text: &str) {
        self.gap();
        self.styled(&[(BOLD, text)]);
    }

    /// A column whose title starts with `>` is aligned to the right.
    pub fn table<const N: usize>(
        &mut self,
        titles: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) {
        let header = titles.map(|title| title.trim_start_matches('>').to_owned());
        let rows: Vec<[String; N]> = std::iter::once(header)
            .chain(rows)
            .map(|row| row.map(|text| cell(&text)))
            .collect();
        let widths: [usize; N] =
            std::array::from_fn(|at| rows.iter().map(|row| row[at].width()).max().unwrap_or(0));
        for (number, row) in rows.iter().enumerate() {
            let cells = (0..N).map(|at| {
                let (text, padding) = (&row[at], " ".repeat(widths[at] - row[at].width()));
                if titles[at].starts_with('>') {
                    format!("{padding}{text}")
                } else {
                    format!("{text}{padding}")
                }
            });
            self.styled(&[(
                if number == 0 { DIM } else { PLAIN },
                cells.collect::<Vec<_>>().join("  ").trim_end(),
            )]);
        }
    }
}

fn cell(text: &str) -> String {
    let text = harmless(text).replace(['\n', '\t'], " ");
    if text.width() <= MOST_CELL_WIDTH {
        return text;
    }
    let mut width = 0;
    let fitting = text.chars().take_while(|c| {
        width += c.width().unwrap_or(0);
        width < MOST_CELL_WIDTH
    });
    fitting.chain(['…']).collect()
}
