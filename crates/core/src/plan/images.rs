//! Images that a provider refuses, by their bytes or their content, give way to named references.

use super::Edit;
use crate::model::{History, Node};
use crate::render::results;

/// Takes the images out of this share of the messages that have any, oldest first.
pub fn drop_oldest(history: &History, share: f64) -> Vec<Edit> {
    let pictured: Vec<&Node> = history
        .surface()
        .filter(|node| !node.message.images.is_empty())
        .collect();
    let count = (pictured.len() as f64 * share).ceil() as usize;
    let edit = |node: &Node| {
        let caption = results::without_images(node, history.original_of(node).handle);
        if node.is_result() {
            Edit::result(node.handle, caption, false)
        } else {
            Edit::run(vec![node.handle], caption)
        }
    };
    pictured.into_iter().take(count).map(edit).collect()
}
