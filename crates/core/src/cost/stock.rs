//! An estimate of what DSH's own engine would have been billed for the same steps.

use super::{Meter, Route, share};
use crate::history::History;
use crate::log::Usage;
use crate::tokens::Tokens;

const STOCK_HEADROOM: Tokens = 65_536;
const STOCK_SUMMARY: Tokens = 3000;

/// The usage per model of [`Meter::models`] with nothing previewed or folded, and a summary at DSH's own trigger.
pub fn stock_usage(history: &History, meter: &Meter, route: &Route) -> Vec<Usage> {
    let window = route.window.unwrap_or(Tokens::MAX / 2);
    let capacity = window.saturating_sub(route.max_tokens.unwrap_or(0));
    // In a small window DSH compacts only after a refusal.
    let trigger = capacity
        .checked_sub(STOCK_HEADROOM)
        .map_or(capacity, |room| room.min(share(window, 0.8)));
    let mut bills = vec![Usage::default(); meter.models.len()];
    let (mut carried, mut cached, mut next, mut last_model) = (0, 0, 0, 0);
    for reading in &meter.readings {
        let added = history
            .originals(next..reading.reply)
            .filter(|(ix, node)| *ix > 0 && node.part().is_none());
        carried += added.map(|(_, node)| node.tokens()).sum::<Tokens>();
        if reading.model != last_model {
            cached = 0;
        }
        let mut bill = Usage::default();
        let kept = share(window, 0.16).min(trigger / 2) + STOCK_SUMMARY;
        if reading.fixed + carried > trigger && carried > kept {
            bill = Usage {
                hit: reading.fixed + carried - kept,
                miss: 0,
                output: STOCK_SUMMARY,
            };
            (carried, cached) = (kept, cached.min(reading.fixed));
        }
        let (size, reply) = (reading.fixed + carried, &history[reading.reply]);
        let scale = reading.tokens as f64 / reading.size.max(1) as f64;
        let hit = share(
            cached.min(size),
            meter.habits(&meter.models[reading.model]).hit_rate,
        );
        let output = reply
            .reply()
            .and_then(|parts| parts.usage)
            .map_or(reply.tokens(), |usage| usage.output);
        bill += Usage {
            hit: share(hit, scale),
            miss: share(size - hit, scale),
            output,
        };
        if reading.reply >= history.inherited() {
            bills[reading.model] += bill;
        }
        carried += reply.tokens();
        (cached, next, last_model) = (reading.fixed + carried, reading.reply + 1, reading.model);
    }
    bills
}
