//! A summarizer that copies every tag that it is shown, when it works at all.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::rc::Rc;

use tideline_core::model::Failure;
use tideline_core::policy::ExclusionMode;
use tideline_core::session::{Answer, Said, Summarize};

use crate::promises::{assert_paired, tags};

pub fn summarizer(seed: u64, calls: Rc<Cell<u32>>) -> Box<Summarize<'static>> {
    let mut random = fastrand::Rng::with_seed(seed);
    let fault_rate = [0.0, 0.0, 0.3, 1.0][random.usize(..4)];
    Box::new(move |conversation, ask| {
        calls.set(calls.get() + 1);
        let next = conversation.next_request();
        let node = |handle| next.history().by_handle(handle).unwrap();
        let logged = ask.messages.iter().filter_map(|said| {
            if let Said::Logged(handle) = said {
                Some(node(*handle))
            } else {
                None
            }
        });
        assert_paired(seed, logged);
        let texts = ask.messages.iter().map(|said| match said {
            Said::Logged(handle) => node(*handle).text(),
            Said::Text(text) => text,
        });
        let shown: BTreeSet<(u32, &str)> = texts.flat_map(tags).collect();
        if next.policy.exclusion == ExclusionMode::Strict {
            let leak = shown.iter().find(|(turn, _)| next.excluded.contains(turn));
            assert_eq!(
                leak, None,
                "seed {seed}, promise 4: the summarizer is shown an excluded turn"
            );
        }
        let mut one_per_turn: Vec<_> = shown.into_iter().collect();
        one_per_turn.dedup_by_key(|(turn, _)| *turn);
        let copied: Vec<&str> = one_per_turn.into_iter().map(|(_, tag)| tag).collect();
        let text = format!(
            "## A\n- {}\n## B\n## C\n## D\n- {}",
            copied.join(" "),
            "The work goes on as planned. ".repeat(8)
        );
        let failed = |status, message: &str| {
            Some(Failure {
                status: Some(status),
                message: message.into(),
                ..Failure::default()
            })
        };
        let broken = Answer {
            text: format!("{text} BROKEN"),
            ..Answer::default()
        };
        match if random.f64() < fault_rate {
            random.usize(..7)
        } else {
            7
        } {
            0 => Answer {
                was_cut: true,
                ..broken
            },
            1 => Answer {
                called_tool: true,
                ..broken
            },
            2 => Answer {
                timed_out: true,
                ..broken
            },
            3 => Answer {
                failure: failed(503, "Service unavailable"),
                ..broken
            },
            4 => Answer {
                failure: failed(402, "Insufficient Balance"),
                ..broken
            },
            5 => Answer {
                failure: failed(400, "prompt is too long"),
                ..broken
            },
            6 => Answer {
                text: "BROKEN: let me check the file.".into(),
                ..broken
            },
            _ => Answer { text, ..broken },
        }
    })
}
