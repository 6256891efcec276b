//! Gives each transaction its own share of the requests that keep their calls.
//!
//! The budget sets one chance for all requests, so beside a busy transaction a rare one may never be
//! picked. Here each starts with a chance of 1, which halves whenever [`STEP`] more of its requests have
//! been picked, until it is down to the budget's. A request's chance depends only on those before it
//! and is stored with it, so estimates stay unbiased.
//!
//! The extra requests are rationed, since paths may be endless. The fewer a transaction has had, the
//! deeper it may reach into the ration.

use std::hash::{BuildHasher, Hash};
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use rustc_hash::FxBuildHasher;

const STEP: u64 = 32;
const SLOTS: usize = 4096;
/// A slot has a transaction's hash above the number of its requests that were picked.
const COUNT: u64 = 0xffff;
const RATION: u32 = 2048;
const REFILL_PER_SECOND: f64 = 50.0;
/// After this the counts start again, so that each minute and each file has its own sample.
const PERIOD: Duration = Duration::from_secs(60);

pub(super) struct Transactions {
    slots: [AtomicU64; SLOTS],
    ration: AtomicU32,
}

impl Transactions {
    pub const fn new() -> Self {
        Self { slots: [const { AtomicU64::new(0) }; SLOTS], ration: AtomicU32::new(RATION) }
    }

    pub fn reset(&self) {
        self.slots.iter().for_each(|slot| slot.store(0, Relaxed));
        self.ration.store(RATION, Relaxed);
    }

    /// For the time from `before` to `now`, which are counted from any one moment.
    pub fn refill(&self, before: Duration, now: Duration) {
        let [earlier, earned] =
            [before, now].map(|it| (it.as_secs_f64() * REFILL_PER_SECOND) as u64);
        let added = (earned - earlier).min(RATION.into()) as u32;
        let _ = self.ration.fetch_update(Relaxed, Relaxed, |left| Some((left + added).min(RATION)));
        if before.as_secs() / PERIOD.as_secs() != now.as_secs() / PERIOD.as_secs() {
            self.slots.iter().for_each(|slot| slot.store(0, Relaxed));
        }
    }

    /// The one-in-N of a request of `transaction`, if that is better than `usual` and it `wins` at it.
    /// A busy transaction's requests write nothing here.
    pub fn pick(
        &self,
        transaction: impl Hash,
        least: u32,
        usual: u32,
        wins: impl Fn(u32) -> bool,
    ) -> Option<u32> {
        let hash = FxBuildHasher.hash_one(transaction);
        let places = [0, 1].map(|way| &self.slots[(hash as usize ^ way) % SLOTS]);
        let own = places.into_iter().find(|slot| slot.load(Relaxed) & !COUNT == hash & !COUNT);
        let picked = own.map_or(0, |slot| slot.load(Relaxed) & COUNT);
        let one_in = least.saturating_mul(1 << (picked / STEP).min(31));
        // A path that has not been seen before may never be seen again.
        let reserve =
            if own.is_some() { picked.min(STEP) } else { STEP } as u32 * RATION / 2 / STEP as u32;
        let is_picked = one_in < usual && self.ration.load(Relaxed) > reserve && wins(one_in);
        if is_picked {
            let _ = self.ration.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1));
        }
        if is_picked || own.is_none() {
            let slot =
                own.or_else(|| places.into_iter().min_by_key(|it| it.load(Relaxed) & COUNT))?;
            slot.store(hash & !COUNT | (picked + u64::from(is_picked)), Relaxed);
        }
        is_picked.then_some(one_in)
    }
}

#[cfg(test)]
mod tests {
    use tracecast_trace::RequestId;

    use super::*;
    use crate::record::sampling::wins;

    const USUAL: u32 = 1000;

    /// The weight of each request of `transaction` that keeps its calls.
    fn weights(table: &Transactions, transaction: u64, requests: std::ops::Range<u64>) -> Vec<u32> {
        let weight = |id| {
            let wins = |one_in| wins(RequestId(id), one_in);
            table.pick(transaction, 1, USUAL, wins).or(wins(USUAL).then_some(USUAL))
        };
        requests.filter_map(weight).collect()
    }

    #[test]
    fn the_weights_of_the_picked_requests_add_up_to_all_of_them() {
        let table = Transactions::new();
        let estimate = |run: u64| {
            table.reset();
            weights(&table, run, run * 2000..(run + 1) * 2000).iter().sum::<u32>()
        };
        let mean = f64::from((1..=400).map(estimate).sum::<u32>()) / 400.0;
        // One estimate has a standard deviation of 11%, so the mean's is 0.6%.
        assert!((1960.0..2040.0).contains(&mean), "{mean}");
    }

    #[test]
    fn endless_paths_and_a_busy_one_leave_a_rare_transaction_its_share() {
        let table = Transactions::new();
        let busy = weights(&table, 0, 1..200_000).len();
        let endless =
            (200_000..300_000).map(|id| weights(&table, id, id..id + 1).len()).sum::<usize>();
        assert!(busy < 600 && endless < 1200, "{busy} and {endless}");
        assert!(weights(&table, 1, 300_000..300_020).len() >= 19);
    }
}
