//! Divides a text into whole declarations and paragraphs.

use std::ops::Range;

use super::indent;

/// A longer declaration is divided into its members or statements.
const MOST_LINES: usize = 60;
/// One-line statements that stand together, such as imports, form blocks of up to this many.
const PARAGRAPH_LINES: usize = 20;
/// Deeper nesting is data, and dividing it further would take time for nothing.
const MOST_DEPTH: usize = 12;

/// Lines that make sense on their own.
#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub lines: Range<usize>,
    /// The lines that open the declarations around it, outermost first.
    pub within: Vec<usize>,
}

/// The blocks of `lines`, in order. Each line is in exactly one.
pub fn blocks(lines: &[&str]) -> Vec<Block> {
    let mut blocks = Vec::new();
    divide(lines, 0..lines.len(), &[], &mut blocks);
    blocks
}

fn divide(lines: &[&str], range: Range<usize>, within: &[usize], blocks: &mut Vec<Block>) {
    let block = |lines| Block {
        lines,
        within: within.to_vec(),
    };
    let Some(level) = filled(lines, range.clone())
        .map(|at| indent(lines[at]))
        .min()
    else {
        blocks.extend(Some(range).filter(|range| !range.is_empty()).map(block));
        return;
    };
    for statement in statements(lines, range, level) {
        let mut nested = filled(lines, statement.clone()).filter(|&at| indent(lines[at]) > level);
        let body = nested
            .next()
            .map(|first| first..nested.next_back().unwrap_or(first) + 1);
        let Some(body) = body.filter(|_| statement.len() > MOST_LINES && within.len() < MOST_DEPTH)
        else {
            blocks.push(block(statement));
            continue;
        };
        let mut inner = within.to_vec();
        // Where the text starts inside a declaration, its opening is not there.
        inner.extend(
            filled(lines, statement.start..body.start).rfind(|&at| !is_continuation(lines[at])),
        );
        let (opening, closing) = (statement.start..body.start, body.end..statement.end);
        if !opening.is_empty() {
            blocks.push(block(opening));
        }
        divide_body(lines, body, level, &inner, blocks);
        if !closing.is_empty() {
            blocks.push(block(closing));
        }
    }
}

/// A body may return to its declaration's own level, as at `} else {` or after a long list of parameters.
fn divide_body(
    lines: &[&str],
    body: Range<usize>,
    level: usize,
    within: &[usize],
    blocks: &mut Vec<Block>,
) {
    let mut start = body.start;
    for at in filled(lines, body.clone()).filter(|&at| indent(lines[at]) <= level) {
        divide(lines, start..at, within, blocks);
        blocks.push(Block {
            lines: at..at + 1,
            within: within.to_vec(),
        });
        start = at + 1;
    }
    divide(lines, start..body.end, within, blocks);
}

/// The statements at `level`, each with the comments before it and the blank lines after it.
fn statements(lines: &[&str], range: Range<usize>, level: usize) -> Vec<Range<usize>> {
    let mut starts = vec![range.start];
    let mut previous: Option<usize> = None;
    for at in filled(lines, range.clone()) {
        let Some(before) = previous.replace(at) else {
            continue;
        };
        if indent(lines[at]) > level || is_continuation(lines[at]) {
            continue;
        }
        let length = at - starts[starts.len() - 1];
        let follows_its_level = before + 1 == at && indent(lines[before]) == level;
        let is_introduced =
            before + 1 == at && is_introduction(lines[before]) && length < MOST_LINES;
        let opens_a_body = lines
            .get(at + 1)
            .is_some_and(|next| !next.trim().is_empty() && indent(next) > level);
        let joins_a_paragraph = follows_its_level
            && !is_continuation(lines[before])
            && !opens_a_body
            && length < PARAGRAPH_LINES;
        if !is_introduced && !joins_a_paragraph {
            starts.push(at);
        }
    }
    starts.push(range.end);
    starts.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

fn filled<'a>(
    lines: &'a [&str],
    range: Range<usize>,
) -> impl DoubleEndedIterator<Item = usize> + 'a {
    range.filter(|&at| !lines[at].trim().is_empty())
}

fn is_continuation(line: &str) -> bool {
    let line = line.trim();
    let word = line
        .split(|c: char| !c.is_alphanumeric())
        .next()
        .unwrap_or_default();
    line.starts_with(['}', ')', ']', '{', '>', '.'])
        || line.starts_with("</")
        || matches!(
            word,
            "end" | "else" | "elif" | "except" | "finally" | "catch" | "where" | "fi" | "done"
        )
}

/// A comment or an attribute, which belongs to what follows it.
fn is_introduction(line: &str) -> bool {
    let line = line.trim_start();
    ["//", "/*", "*", "#", "@", "--"]
        .iter()
        .any(|mark| line.starts_with(mark))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn openings(text: &str) -> Vec<(&str, Vec<usize>)> {
        let lines: Vec<&str> = text.lines().collect();
        blocks(&lines)
            .into_iter()
            .map(|block| (lines[block.lines.start].trim(), block.within))
            .collect()
    }

    #[test]
    fn a_declaration_keeps_its_comment_and_its_closing() {
        let text = "use a;\nuse b;\n\n/// Adds.\n#[inline]\nfn add(\n    a: u8,\n) -> u8 {\n    a\n\n}\nfn next() {\n    1\n}";
        assert_eq!(
            openings(text),
            [
                ("use a;", vec![]),
                ("/// Adds.", vec![]),
                ("fn next() {", vec![])
            ]
        );
    }

    #[test]
    fn a_long_class_is_divided_into_its_methods() {
        let method = |name| format!("    def {name}(self):\n{}\n", "        step()\n".repeat(40));
        let text = format!("class Tide:\n{}{}", method("rise"), method("fall"));
        assert_eq!(
            openings(&text)[..3],
            [
                ("class Tide:", vec![]),
                ("def rise(self):", vec![0]),
                ("def fall(self):", vec![0])
            ]
        );
    }

    #[test]
    fn every_line_is_in_exactly_one_block() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..300 {
            let owned: Vec<String> = (0..random.usize(..400))
                .map(|_| {
                    " ".repeat(random.usize(..9))
                        + ["", "}", "// c", "if x {", "y;"][random.usize(..5)]
                })
                .collect();
            let lines: Vec<&str> = owned.iter().map(String::as_str).collect();
            assert!(
                blocks(&lines)
                    .into_iter()
                    .flat_map(|block| block.lines)
                    .eq(0..lines.len())
            );
        }
    }
}
