//! Images that a provider refuses, by their bytes or their content, give way to named references.

use super::Edit;
use crate::log::{Part, Stamp};
use crate::scene::Scene;

/// Takes the images out of the oldest three quarters of the messages that have any, or out of all.
pub fn drop_oldest(scene: &Scene, all: bool) -> Vec<Edit> {
    let history = scene.history;
    let mut pictured: Vec<_> = history.surface().iter().map(|&ix| &history[ix]).collect();
    pictured.retain(|node| !node.message.images.is_empty() && node.reply().is_none());
    pictured.truncate(if all {
        pictured.len()
    } else {
        (pictured.len() * 3).div_ceil(4)
    });
    let edits = pictured.into_iter().map(|node| {
        let (count, handle) = (node.message.images.len(), history[node.covers.start].seq);
        let text = format!(
            "{}\n[{count} image(s) left out: the provider refused them. recall #{handle} has them.]",
            node.text()
        );
        match node.is_result() {
            true => Edit::Result { seq: node.seq, text, restore: None, keep_images: false },
            false => Edit::Run { seqs: vec![node.seq], text, stamp: Box::new(Stamp::new(Part::Caption)), model: None },
        }
    });
    edits.collect()
}
