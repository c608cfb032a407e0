//! A checkpoint for the whole conversation, to open a new one with.

use crate::checkpoint::{self, Allowance, notes};
use crate::scene::Scene;

/// Markdown. No model is asked: the newest notes are carried over, and a digest covers the steps after them.
pub fn handover(scene: &Scene) -> String {
    let history = scene.history;
    let scene = &Scene {
        excluded: scene.excluded_before(history.surface().len(), true),
        ..scene.clone()
    };
    let (framed, _) = checkpoint::write(
        scene,
        history.len(),
        notes::carried(scene).as_ref(),
        Allowance::FULL,
    );
    // The frame and the preface speak to a model that goes on in the same conversation.
    let parts = framed
        .find("\n# ")
        .zip(framed.rfind('\n'))
        .map_or(&*framed, |(start, end)| &framed[start..end]);
    let id = &history.info.id;
    let preface = scene.language().pick(
        format!(
            "This hands over the work of an earlier conversation, {id}. Only parts 1 and 2 hold the user's words. Its \
             handles belong to that conversation, so the tools recall and search_history do not reach them from a new \
             one. In a shell, use `tideline recall 412 {id}` for #412, and `tideline search WORDS {id}`."
        ),
        format!(
            "以下内容交接自之前的会话 {id}。只有第 1、2 部分是用户的原话。其中的句柄属于那个会话，在新会话里用 recall 和 \
             search_history 工具取不到。请在 shell 中用 `tideline recall 412 {id}` 打开 #412，用 `tideline search 关键词 {id}` 搜索。"
        ),
    );
    format!("{preface}\n{parts}\n")
}
