//! The provider's prompt cache: which prefixes it holds, and for how long.

use crate::model::{Position, Tokens};

/// Providers do not cache shorter prefixes, so a miss on one says nothing.
const TELLING_PREFIX: Tokens = Tokens(4096);
/// How fast the hit rate follows the reports.
const LEARNING_RATE: f64 = 0.15;
/// Caches work in blocks, so this share of the expected hit is a full one.
const FULL_HIT: f64 = 0.95;
/// No known cache lives shorter, so a miss after a shorter pause has another cause.
const SHORTEST_LIFE_MS: u64 = 5 * 60_000;

/// The cached prefixes of the surface.
///
/// The strictest providers store a prefix where a request or an answer ended, and where two requests parted. So after
/// a rewrite, the text before it is only found in the cache up to the last such stop.
#[derive(Clone, Debug, Default)]
pub struct CachedPrefixes {
    stops: Vec<Position>,
    sent: Position,
}

impl CachedPrefixes {
    /// The end of the longest cached prefix that ends at or before `position`.
    pub fn stop_before(&self, position: Position) -> Position {
        self.stops[..self.stops_up_to(position)]
            .last()
            .copied()
            .unwrap_or_default()
    }

    /// How much of the surface the provider has seen as it is now.
    pub fn sent(&self) -> Position {
        self.sent
    }

    fn stops_up_to(&self, position: Position) -> usize {
        self.stops.partition_point(|&stop| stop <= position)
    }

    pub(crate) fn rewritten_from(&mut self, position: Position) {
        self.stops.truncate(self.stops_up_to(position));
        self.sent = self.sent.min(position);
    }

    /// The request before `reply` was answered. `head` is where the system prompt ends.
    pub(crate) fn answered(&mut self, head: Position, reply: Position) {
        for stop in [head, self.sent, reply, reply.next()] {
            if stop > self.stops.last().copied().unwrap_or_default() {
                self.stops.push(stop);
            }
        }
        self.sent = reply.next();
    }
}

/// What our model of the cache expected of one request.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Expectation {
    /// The system prompt and the tools, which other conversations keep cached.
    pub fixed: Tokens,
    /// Up to the last stop.
    pub cached: Tokens,
    /// Up to the first change.
    pub unchanged: Tokens,
    /// The time since the previous answer.
    pub pause_ms: u64,
}

/// How a provider's cache has behaved.
#[derive(Clone, Debug)]
pub struct CacheProfile {
    /// The share of the expected hits that it reports, expiry aside.
    pub hit_rate: f64,
    /// Whether it finds any prefix, not only stops.
    pub finds_any_prefix: bool,
    longest_pause_survived: u64,
    /// The two shortest pauses that it did not survive, shortest first.
    fatal_pauses: Vec<u64>,
}

impl Default for CacheProfile {
    fn default() -> Self {
        Self {
            hit_rate: 1.0,
            finds_any_prefix: false,
            longest_pause_survived: 0,
            fatal_pauses: Vec::new(),
        }
    }
}

impl CacheProfile {
    pub(crate) fn observe(&mut self, expected: Expectation, hit: Tokens) {
        let own = expected.cached.saturating_sub(expected.fixed);
        if expected.pause_ms >= SHORTEST_LIFE_MS {
            if own < TELLING_PREFIX {
                return;
            }
            if hit < expected.fixed + own / 2 {
                self.fatal_pauses.push(expected.pause_ms);
                self.fatal_pauses.sort_unstable();
                self.fatal_pauses.truncate(2);
                return;
            }
            self.longest_pause_survived = self.longest_pause_survived.max(expected.pause_ms);
            self.fatal_pauses.retain(|&pause| pause > expected.pause_ms);
        }
        if expected.cached >= TELLING_PREFIX {
            let rate = (hit.as_f64() / expected.cached.as_f64() / FULL_HIT).min(1.0);
            self.hit_rate += (rate - self.hit_rate) * LEARNING_RATE;
        }
        if expected.unchanged >= expected.cached + TELLING_PREFIX {
            self.finds_any_prefix = hit > (expected.cached + expected.unchanged) / 2;
        }
    }

    /// Whether the cache has expired after this pause. The `listed` life counts until it is seen to be wrong. Without
    /// it two misses are needed, since one may be an eviction.
    pub fn has_expired(&self, pause_ms: u64, listed: Option<u64>) -> bool {
        let lives = listed.into_iter().chain(self.fatal_pauses.get(1).copied());
        lives
            .filter(|&life| life > self.longest_pause_survived)
            .any(|life| pause_ms >= life)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MINUTE: u64 = 60_000;

    fn observe(profile: &mut CacheProfile, minutes: u64, hit: u64) {
        let (fixed, cached) = (Tokens(8000), Tokens(50_000));
        profile.observe(
            Expectation {
                fixed,
                cached,
                unchanged: cached,
                pause_ms: minutes * MINUTE,
            },
            Tokens(hit),
        );
    }

    #[test]
    fn a_shared_prefix_is_cached_only_from_the_third_request() {
        let mut cache = CachedPrefixes::default();
        for expected in [1, 4] {
            cache.answered(Position(1), Position(6));
            cache.rewritten_from(Position(4));
            assert_eq!(cache.stop_before(Position(9)), Position(expected));
        }
    }

    #[test]
    fn a_listed_life_holds_until_a_longer_pause_is_survived() {
        let mut profile = CacheProfile::default();
        let listed = Some(5 * MINUTE);
        assert!(
            !profile.has_expired(4 * MINUTE, listed) && profile.has_expired(6 * MINUTE, listed)
        );
        observe(&mut profile, 20, 50_000);
        assert!(!profile.has_expired(6 * MINUTE, listed));
    }

    #[test]
    fn an_unlisted_life_is_learned_from_two_misses_which_leave_the_hit_rate_alone() {
        let mut profile = CacheProfile::default();
        observe(&mut profile, 40, 8000);
        assert!(!profile.has_expired(600 * MINUTE, None));
        observe(&mut profile, 12, 0);
        assert!(profile.has_expired(40 * MINUTE, None) && !profile.has_expired(39 * MINUTE, None));
        assert_eq!(profile.hit_rate, 1.0);
        observe(&mut profile, 1, 0);
        assert!(profile.hit_rate < 1.0);
    }
}
