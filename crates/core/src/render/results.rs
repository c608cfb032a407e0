//! What stands in place of a result or a picture.

use super::Stamped;
use crate::model::{Handle, Kind, Node, Sources, Stamp};

/// How the lines open that stand for text which we left out.
const MARKERS: [&str; 4] = ["[Preview of #", "[Result #", "⋮ from line ", "[… "];

/// Whether a line that the model wrote looks like one that stands for missing text.
pub fn resembles_marker(line: &str) -> bool {
    MARKERS.iter().any(|marker| line.starts_with(marker))
}

/// A copy takes its sources from the result that it hides.
fn copy(kind: Kind, text: String) -> Stamped {
    Stamped {
        text,
        stamp: Stamp::new(kind, Sources::default()),
    }
}

pub fn preview(text: String) -> Stamped {
    copy(Kind::Preview, text)
}

/// The host's own cut, with the way back to what it left out.
pub fn as_the_host_cut_it(original: &Node) -> Stamped {
    let heading = format!(
        "[Preview of {}: part of it is left out; recall has the original.]",
        original.handle
    );
    preview(format!("{heading}\n{}", original.text()))
}

pub fn pointer(result: Handle, twin: Handle, is_same_call: bool) -> Stamped {
    let call = if is_same_call {
        "the same call"
    } else {
        "an earlier call"
    };
    let text = format!(
        "[Result {result} is identical to {twin}, the result of {call} above. If that has left your view, recall has it.]"
    );
    copy(Kind::Pointer, text)
}

/// The same text as it was decoded, which mends a broken character.
pub fn mended(result: &Node) -> Stamped {
    copy(Kind::Caption, result.text().to_owned())
}

pub fn without_images(node: &Node, original: Handle) -> Stamped {
    let count = node.message.images.len();
    let remark = format!(
        "[{count} image(s) left out: the provider refused them. recall {original} has them.]"
    );
    Stamped {
        text: format!("{}\n{remark}", node.text()),
        stamp: Stamp::new(Kind::Caption, node.sources.clone()),
    }
}
