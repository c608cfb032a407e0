//! Any text is a log: each line is decoded and followed, or refused.

#![no_main]

use tideline_core::model::{Counting, SessionInfo};
use tideline_core::session::Conversation;
use tideline_dsh::log::{Decoder, Depth};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let info = SessionInfo::default();
    let mut decoder = Decoder::new(&info, Depth::Whole);
    let mut conversation = Conversation::new(info, Counting::Exact);
    for event in text.lines().filter_map(|line| decoder.decode(line).ok()) {
        if conversation.log.follow(event).is_err() {
            return;
        }
    }
    conversation.next_request();
});
