//! Tells a leak from the other ways in which objects live long, by when the survivors were born.
//!
//! A leak leaves survivors in generation after generation, so their number keeps growing. That
//! number alone does not do: a cache with a hundred generations in it outranks a young leak. So the
//! time from a site's first sample to the heap snapshot is cut in three.
//!
//! | survivors born in the | first | middle | last third |
//! |---|---|---|---|
//! | a leak | as many | as many | as many |
//! | a cache that is filled once | many | fewer | none, or far fewer |
//! | a cache that evicts | none, or far fewer | some | many |
//! | garbage | none | none | a few |
//!
//! Most leaks follow the load, and some follow the clock. So the thirds are taken both by the bytes
//! that the process had allocated and by time, and steady growth by either counts.
//!
//! A leak may also begin late. Then the thirds are those of the time since it began.

use rustc_hash::FxHashSet;
use tracecast_trace::{ObjectId, Ticks};

const PARTS: usize = 3;
const LEAST_IN_A_PART: usize = 2;
/// With fewer surviving generations than this, nothing is called a leak.
pub const LEAST_GENERATIONS: usize = PARTS * LEAST_IN_A_PART;

/// Growth for less than this share of the run may be a burst.
const LEAST_SHARE: f64 = 0.1;
/// Growth has slowed once it is down to this share of what it was.
const SLOWED: f64 = 0.75;
/// How many moments are tried as the start of a late leak.
const MOST_ONSETS: usize = 64;

/// A time, and the number of the JVM's sample then.
#[derive(Clone, Copy, Debug)]
pub(super) struct Moment {
    pub at: Ticks,
    pub object: ObjectId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Clock {
    Allocation,
    Time,
}

impl Clock {
    const BOTH: [Self; 2] = [Self::Allocation, Self::Time];

    /// Where a moment lies between two others, from 0 to 1.
    pub fn progress(self, moments: [Moment; 3]) -> f64 {
        let [from, moment, to] = moments.map(|it| match self {
            Self::Allocation => it.object.0 as f64,
            Self::Time => it.at.0 as f64,
        });
        (moment - from) / (to - from)
    }
}

/// A site has left survivors at an even rate, from some moment to the heap snapshot.
#[derive(Clone, Copy, Debug)]
pub(super) struct Growth {
    pub from: Moment,
    pub clock: Clock,
    pub bytes: f64,
}

pub(super) struct Survivor {
    pub born: Moment,
    pub generation: u64,
    /// Those that it stands for.
    pub bytes: f64,
}

#[derive(Default)]
struct Part {
    samples: f64,
    bytes: f64,
    generations: FxHashSet<u64>,
}

impl Part {
    /// Under half as much, by a margin of two standard deviations of the difference.
    fn is_far_below(&self, other: &Self) -> bool {
        self.bytes < other.bytes / 2.0
            && other.samples - self.samples > 2.0 * (other.samples + self.samples).sqrt()
    }
}

/// The growth from `first`, the site's first sample, to `end`. `start` is that of the run.
pub(super) fn steady(survivors: &[Survivor], moments: [Moment; 3]) -> Option<Growth> {
    Clock::BOTH.into_iter().find_map(|clock| since(survivors, clock, moments))
}

/// The earliest growth that sets in after a period with far fewer survivors. The tail of a cache
/// that fills ever more slowly is even too, but has no such start.
pub(super) fn late(survivors: &[Survivor], [start, end]: [Moment; 2]) -> Option<Growth> {
    let mut births = Vec::from_iter(survivors.iter().map(|it| it.born));
    births.sort_by_key(|born| born.object);
    let onsets = births.iter().step_by(births.len().div_ceil(MOST_ONSETS).max(1));
    let mut trials = onsets.flat_map(|&onset| Clock::BOTH.map(|clock| (onset, clock)));
    trials.find_map(|(onset, clock)| {
        let places = || survivors.iter().map(|it| clock.progress([onset, it.born, end]));
        let count = |from, to| places().filter(|place| (from..to).contains(place)).count();
        let (before, after) = (count(-1.0 / 3.0, 0.0), count(0.0, 1.0));
        let is_sudden = after >= 2 * LEAST_GENERATIONS && before * PARTS * 4 <= after;
        since(survivors, clock, [start, onset, end]).filter(|_| is_sudden)
    })
}

/// Whether each third has left fewer survivors than the one before, by both clocks. A cache that is
/// filling misses ever more seldom. A leak beside a cache that was filled at first drops only once.
pub(super) fn is_slowing(survivors: &[Survivor], moments: [Moment; 2]) -> bool {
    Clock::BOTH.into_iter().all(|clock| {
        let [oldest, middle, newest] = thirds(survivors, clock, moments).map(|it| it.samples);
        oldest - newest > 3.0 * (oldest + newest).sqrt()
            && newest < oldest * SLOWED
            && middle - newest > (middle + newest).sqrt()
            && newest / middle <= (middle / oldest).sqrt()
    })
}

fn thirds(survivors: &[Survivor], clock: Clock, [from, end]: [Moment; 2]) -> [Part; PARTS] {
    let mut parts: [Part; PARTS] = Default::default();
    for survivor in survivors.iter().filter(|it| it.born.object >= from.object) {
        let place = clock.progress([from, survivor.born, end]) * PARTS as f64;
        let part = &mut parts[(place as usize).min(PARTS - 1)];
        part.samples += 1.0;
        part.bytes += survivor.bytes;
        part.generations.insert(survivor.generation);
    }
    parts
}

fn since(survivors: &[Survivor], clock: Clock, [start, from, end]: [Moment; 3]) -> Option<Growth> {
    if !(..=1.0 - LEAST_SHARE).contains(&clock.progress([start, from, end])) {
        return None;
    }
    let parts = thirds(survivors, clock, [from, end]);
    let [oldest, middle, newest] = &parts;
    let all = FxHashSet::from_iter(parts.iter().flat_map(|part| &part.generations));
    let is_steady = all.len() >= LEAST_GENERATIONS
        && parts.iter().all(|part| part.generations.len() >= LEAST_IN_A_PART)
        && !oldest.is_far_below(middle)
        && !newest.is_far_below(middle);
    // The same site may also have filled a cache at first, or hold recent objects for a while.
    let plain = parts.iter().filter(|part| !middle.is_far_below(part));
    let (count, bytes) = plain.fold((0.0, 0.0), |sums, part| (sums.0 + 1.0, sums.1 + part.bytes));
    is_steady.then(|| Growth { from, clock, bytes: bytes / count * PARTS as f64 })
}

#[cfg(test)]
mod tests {
    use super::*;

    const END: u64 = 3000;

    fn at(step: u64) -> Moment {
        Moment { at: Ticks(step), object: ObjectId(step) }
    }

    /// A site's `density` of survivors of one byte, by their birth from 0 to 1. It began at `first`.
    fn verdict(first: u64, density: impl Fn(f64) -> f64) -> Option<f64> {
        let (mut survivors, mut owed) = (Vec::new(), 0.0);
        for step in first..END {
            owed += density(step as f64 / END as f64);
            while owed >= 1.0 {
                owed -= 1.0;
                survivors.push(Survivor { born: at(step), generation: step / 50, bytes: 1.0 });
            }
        }
        steady(&survivors, [at(0), at(first), at(END)]).map(|it| it.bytes)
    }

    #[test]
    fn a_leak_is_measured_whatever_else_its_site_keeps() {
        let also = |more: fn(f64) -> bool| move |born| 0.125 + if more(born) { 5.0 } else { 0.0 };
        assert_eq!(verdict(0, also(|_| false)), Some(375.0));
        assert_eq!(verdict(0, also(|born| born < 0.1)), Some(375.0));
        assert_eq!(verdict(0, also(|born| born > 0.9)), Some(375.0));
        assert_eq!(verdict(1500, also(|_| false)), Some(187.0));
        assert_eq!(verdict(0, |_| 1.0 / 256.0), Some(11.0));
    }

    #[test]
    fn caches_are_no_leaks() {
        let filled_once = |born| if born < 0.6 { 1.0 } else { 0.0 };
        let filled_lazily = |born: f64| (-born * 3.0).exp();
        let evicts_the_oldest = |born| if born > 0.25 { 1.0 } else { 0.0 };
        let evicts_at_random = |born: f64| ((born - 1.0) * 3.0).exp();
        let shapes: [fn(f64) -> f64; 4] =
            [filled_once, filled_lazily, evicts_the_oldest, evicts_at_random];
        assert_eq!(shapes.map(|shape| verdict(0, shape)), [None; 4]);
        assert_eq!(verdict(2800, |_| 1.0), None, "it has only begun to fill");
    }

    #[test]
    fn an_idle_end_does_not_hide_a_leak() {
        let survivor = |step| Survivor { born: at(step), generation: step / 50, bytes: 1.0 };
        let end = Moment { at: Ticks(10 * END), object: ObjectId(END) };
        let survivors = Vec::from_iter((0..END).map(survivor));
        assert_eq!(steady(&survivors, [at(0), at(0), end]).unwrap().bytes, END as f64);
    }
}
