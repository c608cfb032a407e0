//! The shape of source code, by its layout. No grammar is used, so it works on any language and on half a file.

mod blocks;
mod declarations;

pub use blocks::{Block, blocks};
pub use declarations::{Declaration, declaration};

/// The width of a line's indentation.
fn indent(line: &str) -> usize {
    let leading = line.bytes().take_while(|byte| matches!(byte, b' ' | b'\t'));
    leading.map(|byte| if byte == b'\t' { 4 } else { 1 }).sum()
}
