//! Picks the requests that get the costlier measurements: run-queue delay, and every lock's holds.
//!
//! Each request has the same chance, which follows the recent rate of requests. Taking the first
//! so many of each second would be simpler, but would favour those that arrive after a lull, and
//! these wait the least.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use tracecast_trace::RequestId;

/// At some tens of microseconds each, this is a few tenths of a percent of one core.
const WANTED_PER_SECOND: f64 = 100.0;

static THRESHOLD: AtomicU64 = AtomicU64::new(u64::MAX);

pub fn picks(request: RequestId) -> bool {
    // The finalizer of SplitMix64, so that no rhythm in the requests lines up with the sample.
    let mixed = (request.0 ^ request.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ mixed >> 31 <= THRESHOLD.load(Relaxed)
}

/// The rate of requests, smoothed over about a second.
#[derive(Default)]
pub struct Pace {
    requests: u64,
    per_second: f64,
}

impl Pace {
    /// `requests` is the running total, and `elapsed` the time since the last call.
    pub fn adjust(&mut self, requests: u64, elapsed: Duration) {
        let new = requests - std::mem::replace(&mut self.requests, requests);
        self.per_second = self.per_second * (-elapsed.as_secs_f64()).exp() + new as f64;
        THRESHOLD.store((WANTED_PER_SECOND / self.per_second * u64::MAX as f64) as u64, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_light_load_is_sampled_whole_and_a_heavy_one_at_the_wanted_rate() {
        let picked_of_a_second = |rate: u64| {
            let mut pace = Pace::default();
            (1..=500).for_each(|step| pace.adjust(step * rate / 50, Duration::from_millis(20)));
            (0..rate * 20).filter(|&id| picks(RequestId(id))).count() / 20
        };
        assert_eq!(picked_of_a_second(50), 50);
        assert!((90..=110).contains(&picked_of_a_second(10_000)));
    }
}
