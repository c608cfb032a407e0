//! Which prefixes of the surface the provider holds.
//!
//! DeepSeek stores a prefix where a request or an answer ended, and where two requests parted. So after a rewrite,
//! the text before it is only found in the cache up to the last such stop.

/// The cached prefixes, as lengths on the surface.
#[derive(Clone, Debug, Default)]
pub struct Cache {
    stops: Vec<usize>,
    /// How much of the surface the provider has seen as it is now.
    sent: usize,
}

impl Cache {
    /// The longest cached prefix that ends at or before `position`.
    pub fn stop_before(&self, position: usize) -> usize {
        self.stops[..self.stops.partition_point(|&stop| stop <= position)]
            .last()
            .copied()
            .unwrap_or(0)
    }

    /// How much of the surface the provider has seen as it is now.
    pub fn sent(&self) -> usize {
        self.sent
    }

    /// The surface changed from `position` on.
    pub fn rewritten(&mut self, position: usize) {
        self.stops
            .truncate(self.stops.partition_point(|&stop| stop <= position));
        self.sent = self.sent.min(position);
    }

    /// A request of `length` messages was answered. `head` is where the system prompt ends.
    pub fn answered(&mut self, head: usize, length: usize) {
        for stop in [head, self.sent, length, length + 1] {
            if self.stops.last().is_none_or(|&last| last < stop) && stop > 0 {
                self.stops.push(stop);
            }
        }
        self.sent = length + 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shared_prefix_is_cached_only_from_the_third_request() {
        let mut cache = Cache::default();
        cache.answered(1, 6);
        cache.rewritten(4);
        assert_eq!(cache.stop_before(9), 1);
        cache.answered(1, 6);
        cache.rewritten(4);
        assert_eq!(cache.stop_before(9), 4);
    }
}
