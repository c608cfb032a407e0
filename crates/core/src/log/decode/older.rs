//! Messages from early format 0, whose fields stand directly in the event's data.

use serde::Deserialize;

use super::{Block, Source, WireMessage, WireUsage, read_message};
use crate::log::{Event, Message};

pub(super) fn reply(line: &str) -> Option<Event> {
    #[derive(Deserialize)]
    struct Flat {
        content: Vec<Block>,
        usage: Option<WireUsage>,
    }
    read_message(line, |Flat { content, usage }| {
        WireMessage {
            content,
            ..WireMessage::default()
        }
        .into_reply(usage)
    })
    .ok()
}

pub(super) fn result(line: &str) -> Option<Event> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Flat {
        call_id: String,
        content: Vec<Block>,
        is_error: bool,
    }
    let message = |Flat {
                       call_id,
                       content,
                       is_error,
                   }| {
        let source = Source {
            call_id,
            ..Source::default()
        };
        WireMessage {
            id: String::new(),
            source,
            content,
            is_error,
        }
        .into_result()
    };
    read_message(line, message).ok()
}

/// What the user said in the middle of a turn.
#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum Steering {
    Wrapped { message: WireMessage },
    Flat(WireMessage),
}

pub(super) fn steering(data: Steering) -> Message {
    let (Steering::Wrapped { message } | Steering::Flat(message)) = data;
    message.into_user()
}
