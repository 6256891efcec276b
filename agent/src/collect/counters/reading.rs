//! What a group has counted, and for how long.
//!
//! When more events are wanted than the processor has counters, the kernel lets groups take turns.
//! A count then covers only the time that its group ran, and is scaled to the time that it was
//! enabled. That is done on differences: scaled totals could run backwards.

use tracecast_control::Counter;

pub const MOST_COUNTERS: usize = Counter::ALL.len();

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reading {
    pub counts: [u64; MOST_COUNTERS],
    /// Nanoseconds in which the thread ran, and the group counted.
    pub running: u64,
    /// Nanoseconds in which the thread ran, and the group waited for its turn.
    pub missed: u64,
}

impl Reading {
    pub fn since(&self, earlier: &Self) -> Self {
        self.combine(earlier, u64::saturating_sub)
    }

    pub fn plus(&self, other: &Self) -> Self {
        self.combine(other, u64::saturating_add)
    }

    fn combine(&self, other: &Self, by: fn(u64, u64) -> u64) -> Self {
        Self {
            counts: std::array::from_fn(|index| by(self.counts[index], other.counts[index])),
            running: by(self.running, other.running),
            missed: by(self.missed, other.missed),
        }
    }

    /// `None` if the group never had its turn.
    pub fn scaled(&self) -> Option<[u64; MOST_COUNTERS]> {
        let scale = |count: u64| {
            let unseen = u128::from(count) * u128::from(self.missed) / u128::from(self.running);
            count.saturating_add(unseen.try_into().unwrap_or(u64::MAX))
        };
        match (self.missed, self.running) {
            (0, _) => Some(self.counts),
            (_, 0) => None,
            _ => Some(self.counts.map(scale)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reading(count: u64, running: u64, missed: u64) -> Reading {
        Reading { counts: [count; MOST_COUNTERS], running, missed }
    }

    #[test]
    fn a_difference_is_scaled_by_its_own_share_of_turns() {
        let first = |later: Reading| Some(later.since(&reading(1000, 10, 90)).scaled()?[0]);
        assert_eq!(first(reading(1300, 40, 90)), Some(300));
        assert_eq!(first(reading(1300, 40, 100)), Some(400));
        assert_eq!(first(reading(1000, 10, 100)), None);
        // The mapped page may not tell the time, and is then the same until the next switch.
        assert_eq!(first(reading(1007, 10, 90)), Some(7));
        assert_eq!(reading(1 << 50, 1 << 40, 1 << 40).scaled().unwrap()[0], 1 << 51);
    }
}
