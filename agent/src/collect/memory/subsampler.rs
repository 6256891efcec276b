//! Picks samples from among the JVM's, so that each object has the chance that analysis assumes:
//! `1 - exp(-bytes / interval)`.
//!
//! Before Java 25, HotSpot miscounts around objects that do not fit the thread's allocation buffer,
//! and gives some of their samples to the smaller objects after them. The error shrinks with the
//! interval. So the JVM is asked for several times as many samples as are wanted, and most are
//! turned away here, before their stacks have cost anything.
//!
//! Java 11 has two more faults after a large object, which the thread's count of its bytes shows.
//! It shortens the next gap by what that object had left over, so fewer are kept there. And if the
//! object did not fit the buffer, it takes no sample in the rest of that, so more are kept after it.

use std::cell::Cell;
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::clock;
use crate::jvm::heap;

const OVERSAMPLING: u64 = 8;
/// Each of the JVM's samples is a slow allocation and a call, whether it is kept or not.
const LEAST_OVERSAMPLED: u64 = 8 << 10;
/// The points at which the leftover is averaged.
const STEPS: u32 = 8;
/// A gap of this many intervals comes by chance once in a thousand times.
const BLIND: u64 = 7;

thread_local! {
    /// The thread's total after the JVM's last sample, and that object's bytes.
    static LAST: Cell<(u64, u64)> = const { Cell::new((0, 0)) };
    /// The bytes that the JVM has passed over, and that no sample stands for yet.
    static OWED: Cell<f64> = const { Cell::new(0.0) };
}

pub struct Subsampler {
    interval: u64,
    pub jvm_interval: u64,
    shortens_gaps: bool,
}

impl Subsampler {
    pub fn new(interval: u64, java_version: u32) -> Self {
        let shorter = (interval / OVERSAMPLING).max(LEAST_OVERSAMPLED).min(interval);
        let jvm_interval = if java_version < 25 { shorter } else { interval };
        Self { interval, jvm_interval, shortens_gaps: java_version == 11 }
    }

    /// For each object that the JVM samples, on the thread that has allocated it.
    pub fn keeps(&self, bytes: u64) -> bool {
        let total = self.shortens_gaps.then(heap::allocated_by_this_thread).flatten();
        let (gap, last) = total.map_or((0, 0), |total| {
            let (before, last) = LAST.replace((total, bytes));
            (total.saturating_sub(before + bytes), last)
        });
        let mut share = self.share_to_keep(bytes, gap, last);
        if total.is_some() {
            share += self.make_up(bytes, gap.min(last), 1.0 - share);
        }
        let mut hasher = DefaultHasher::new();
        (clock::now(), total).hash(&mut hasher);
        hasher.finish() as f64 <= share * u64::MAX as f64
    }

    fn wanted(&self, bytes: u64) -> f64 {
        -(-(bytes as f64) / self.interval as f64).exp_m1()
    }

    /// A further chance, up to `most`, for the small objects after a `gap` in which the JVM was blind.
    fn make_up(&self, bytes: u64, gap: u64, most: f64) -> f64 {
        let missed = if gap > BLIND * self.jvm_interval { gap - self.jvm_interval } else { 0 };
        let owed = OWED.get() + missed as f64;
        let stands_for = bytes as f64 / self.wanted(bytes);
        let more = if bytes <= self.interval / 2 { most.min(owed / stands_for) } else { 0.0 };
        OWED.set(owed - more * stands_for);
        more
    }

    /// `gap` is the bytes since the JVM's last sample, and `last` that one's, if it shortens gaps.
    fn share_to_keep(&self, bytes: u64, gap: u64, last: u64) -> f64 {
        let wanted = self.wanted(bytes);
        let [bytes, gap, last] = [bytes, gap, last].map(|it| it as f64 / self.jvm_interval as f64);
        let offered = match gap < last {
            true => 1.0 - unsampled(gap + bytes, last) / unsampled(gap, last),
            false => -(-bytes).exp_m1(),
        };
        if offered > wanted { wanted / offered } else { 1.0 }
    }
}

/// The chance that Java 11 takes no sample in the `gap` after one of size `last`, both in
/// intervals. It draws an exponential gap, and takes the leftover off that if it is the longer.
fn unsampled(gap: f64, last: f64) -> f64 {
    let with_leftover = |step: u32| {
        let quantile = (f64::from(step) + 0.5) / f64::from(STEPS);
        let leftover = last + (quantile * (-last).exp_m1()).ln_1p();
        (-gap - leftover).exp() + ((-gap).exp() - (-leftover).exp()).max(0.0)
    };
    (0..STEPS).map(with_leftover).sum::<f64>() / f64::from(STEPS)
}
