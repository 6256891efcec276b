//! The CPU time that a running sample stands for.
//!
//! The time that the thread's clock has advanced since the last look would be the simple answer. But
//! that is small early in a request and large late in it, and after a wait it belongs to other code.
//! So a running sample stands for its whole weight, times the share of such weights that the thread's
//! clock has borne out so far. That share is below 1 where threads queue for cores.

use tracecast_trace::Ticks;

/// After this many samples' worth, the past counts half.
const MEMORY: f64 = 64.0;

#[derive(Default)]
pub struct CpuShare {
    /// By the thread's clock, and by the weights of its running samples.
    used: f64,
    claimed: f64,
    /// What the last look added to the clock's part, which no sample has had its chance to claim.
    latest: f64,
    /// All that the clock has advanced, less all that samples have been charged.
    uncharged: Ticks,
}

impl CpuShare {
    /// Once for each look, before [`Self::charge`].
    pub fn note_used(&mut self, cpu: Ticks) {
        self.used += std::mem::replace(&mut self.latest, cpu.0 as f64);
        self.uncharged += cpu;
    }

    /// The sample itself has no part in the share, so it does not matter which code it found.
    pub fn charge(&mut self, weight: Ticks) -> Ticks {
        let weight = weight.0.max(1) as f64;
        let share = ((self.used + weight) / (self.claimed + weight)).min(1.0);
        self.claimed += weight;
        if self.claimed > 2.0 * MEMORY * weight {
            (self.used, self.claimed) = (self.used / 2.0, self.claimed / 2.0);
        }
        let cpu = Ticks((weight * share) as u64);
        self.uncharged = self.uncharged.since(cpu);
        cpu
    }

    /// For a sample outside requests, which no measured time will scale. Its chance may have been tiny,
    /// and it must not stand for seconds of a thread that hardly ran. Gives its weight and CPU time.
    pub fn charge_within_clock(&mut self, weight: Ticks) -> (Ticks, Ticks) {
        let (most, cpu) = (self.uncharged, self.charge(weight));
        if cpu <= most {
            return (weight, cpu);
        }
        (
            Ticks((weight.0 as f64 * most.0 as f64 / cpu.0 as f64) as u64).max(most).max(Ticks(1)),
            most,
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The CPU time of 1,000 samples of a thread that is always ready, and gets `used` of each 100.
    fn charged(used: u64) -> u64 {
        let mut share = CpuShare::default();
        let sample = |_| {
            share.note_used(Ticks(used));
            share.charge(Ticks(100)).0
        };
        (0..1000).map(sample).sum()
    }

    #[test]
    fn a_thread_is_charged_what_it_gets_of_its_core() {
        assert_eq!(charged(100), 100_000);
        assert!(charged(25).abs_diff(25_000) < 1_250);
    }

    #[test]
    fn outside_requests_a_thread_is_never_charged_more_than_it_used() {
        let mut share = CpuShare::default();
        share.note_used(Ticks(30));
        assert_eq!(share.charge_within_clock(Ticks(5000)), (Ticks(30), Ticks(30)));
    }

    #[test]
    fn the_one_sample_of_a_rare_request_stands_for_a_whole_interval() {
        assert_eq!(CpuShare::default().charge(Ticks(100)), Ticks(100));
    }
}
