//! Picks the requests that keep their calls, and among them those that get the costlier
//! measurements: run-queue delay, and every lock's holds.
//!
//! Each request has the same chance, but for those of [rare](super::rare) transactions. For the measurements it follows the recent rate of requests. Taking the first
//! so many of each second would be simpler, but would favour those that arrive after a lull, and
//! these wait the least.

use std::hash::Hash;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use tracecast_control::{Level, Settings};
use tracecast_trace::{Calls, RequestId};

use super::rare::Transactions;
use super::state;

/// At some tens of microseconds each, this is a few tenths of a percent of one core.
const WANTED_PER_SECOND: f64 = 100.0;
/// At level `stacks` there are no holds to find, and no calls to give up if it costs too much.
const WANTED_AT_STACKS: f64 = 25.0;

/// The requests between two halvings in [`ease_in`].
const EASING_STEP: u64 = 100;
const MOST_HALVINGS: u64 = 6;

/// Every request reads these, so they share their cache line with nothing that is often written.
#[repr(align(128))]
struct Odds {
    measured: AtomicU64,
    /// One request in so many keeps its calls, by the settings and by the budget.
    wished: AtomicU32,
    afforded: AtomicU32,
    keeps_slow: AtomicBool,
    /// The first request of a session whose budget has not had its first look.
    unreviewed: AtomicU64,
}

static ODDS: Odds = Odds {
    measured: AtomicU64::new(u64::MAX),
    wished: AtomicU32::new(1),
    afforded: AtomicU32::new(1),
    keeps_slow: AtomicBool::new(false),
    unreviewed: AtomicU64::new(u64::MAX),
};

static RARE: Transactions = Transactions::new();

pub fn begin(settings: &Settings) {
    RARE.reset();
    ODDS.wished.store(settings.one_in(), Relaxed);
    ODDS.keeps_slow.store(settings.slow.is_some(), Relaxed);
    afford(1);
}

pub fn afford(one_in: u32) {
    ODDS.afforded.store(one_in, Relaxed);
}

/// From this request on, and until it is called with `None`, the chance keeps halving. A busy
/// server that kept all calls until the budget's first look would build up a backlog.
pub fn ease_in(first: Option<RequestId>) {
    ODDS.unreviewed.store(first.map_or(u64::MAX, |it| it.0), Relaxed);
}

fn afforded(request: RequestId) -> u32 {
    eased_one_in(request.0.saturating_sub(ODDS.unreviewed.load(Relaxed)))
        .max(ODDS.afforded.load(Relaxed))
}

fn eased_one_in(earlier_requests: u64) -> u32 {
    1 << (earlier_requests / EASING_STEP).min(MOST_HALVINGS)
}

/// One request in this many has its calls recorded, whether or not they are then kept.
pub fn recorded_one_in() -> u32 {
    let wished = if ODDS.keeps_slow.load(Relaxed) { 1 } else { ODDS.wished.load(Relaxed) };
    wished.max(ODDS.afforded.load(Relaxed))
}

/// The odds with which the calls of a request in the sample were recorded.
pub fn recorded_one_in_of(sample_one_in: u32) -> u32 {
    match ODDS.keeps_slow.load(Relaxed) {
        true => sample_one_in.min(recorded_one_in()),
        false => sample_one_in,
    }
}

/// A request's one random number. All choices go by it, so each sample lies within the larger ones.
fn lot(request: RequestId) -> u64 {
    // The finalizer of SplitMix64, so that no rhythm in the requests lines up with the sample.
    let mixed = (request.0 ^ request.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ mixed >> 31
}

pub(super) fn wins(request: RequestId, one_in: u32) -> bool {
    lot(request).checked_mul(one_in.into()).is_some()
}

/// What a request keeps in place of [`calls_of`], if its transaction has had too few picked.
pub fn calls_of_rare(request: RequestId, transaction: impl Hash) -> Option<Calls> {
    let (wished, afforded) = (ODDS.wished.load(Relaxed), afforded(request));
    let pick = || RARE.pick(transaction, wished, afforded, |one_in| wins(request, one_in));
    (afforded > wished).then(pick).flatten().map(|one_in| Calls::Sample { one_in })
}

pub fn calls_of(request: RequestId) -> Calls {
    let wins = |one_in| wins(request, one_in);
    let one_in = ODDS.wished.load(Relaxed).max(afforded(request));
    if wins(one_in) {
        Calls::Sample { one_in }
    } else if ODDS.keeps_slow.load(Relaxed) && wins(recorded_one_in()) {
        Calls::Extra
    } else {
        Calls::Unsampled
    }
}

pub fn picks(request: RequestId) -> bool {
    lot(request) <= ODDS.measured.load(Relaxed)
}

/// The rate of requests, smoothed over about a second.
#[derive(Default)]
pub struct Pace {
    requests: u64,
    per_second: f64,
    age: Duration,
}

impl Pace {
    /// `requests` is the running total, and `elapsed` the time since the last call.
    pub fn adjust(&mut self, requests: u64, elapsed: Duration) {
        RARE.refill(self.age, self.age + elapsed);
        self.age += elapsed;
        let new = requests - std::mem::replace(&mut self.requests, requests);
        self.per_second = self.per_second * (-elapsed.as_secs_f64()).exp() + new as f64;
        let is_stacks = state::level() == Some(Level::Stacks);
        let wanted = if is_stacks { WANTED_AT_STACKS } else { WANTED_PER_SECOND };
        let threshold = wanted / self.per_second * u64::MAX as f64;
        ODDS.measured.store(threshold as u64, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn of_a_busy_first_second_few_requests_keep_their_calls() {
        let kept = |rate| (0..rate).filter(|&id| wins(RequestId(id), eased_one_in(id))).count();
        assert_eq!(kept(100), 100);
        assert!((280..=400).contains(&kept(10_000)), "{}", kept(10_000));
    }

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
