//! What stands in place of a result or a picture.

use tideline_text::preview::Preview;

use super::Stamped;
use crate::model::{Handle, Kind, Node, Sources, Stamp};

/// A copy takes its sources from the result that it hides.
fn copy(kind: Kind, text: String) -> Stamped {
    Stamped {
        text,
        stamp: Stamp::new(kind, Sources::default()),
    }
}

/// A copy whose first line stands for what is left out.
fn marked(kind: Kind, marker: &str, rest: &str) -> Stamped {
    let mut copy = copy(kind, format!("{marker}{rest}"));
    copy.stamp.markers.push((0, marker.len()));
    copy
}

pub fn preview(Preview { text, markers }: Preview) -> Stamped {
    let mut copy = copy(Kind::Preview, text);
    copy.stamp.markers = markers
        .into_iter()
        .map(|bytes| (bytes.start, bytes.end))
        .collect();
    copy
}

/// The host's own cut, with the way back to what it left out.
pub fn as_the_host_cut_it(original: &Node) -> Stamped {
    let heading = format!(
        "[Preview of {}: part of it is left out; recall has the original.]",
        original.handle
    );
    marked(Kind::Preview, &heading, &format!("\n{}", original.text()))
}

pub fn pointer(result: Handle, twin: Handle, is_same_call: bool) -> Stamped {
    let call = if is_same_call {
        "the same call"
    } else {
        "an earlier call"
    };
    let text = format!("[Result {result} is identical to {twin}, the result of {call} above.]");
    marked(Kind::Pointer, &text, "")
}

/// The same text as it was decoded, which mends a broken character.
pub fn whole(result: &Node) -> Stamped {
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
