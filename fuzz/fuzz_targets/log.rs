//! Any text is a log: each line is decoded and followed, or refused.

#![no_main]

use tideline_core::engine::Conversation;
use tideline_core::log::{self, SessionInfo};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut conversation = Conversation::new(SessionInfo::default());
    for event in text.lines().filter_map(|line| log::decode(line).ok()) {
        if conversation.follow(event).is_err() {
            return;
        }
    }
    conversation.scene();
});
