//! Tells a thread that has just been woken from one that the sampler has displaced.
//!
//! Both are ready for the sampler's core, in a native method in which threads wait, and the kernel
//! does not say which is which. A wait that is shorter than a tick's work nearly always ends within
//! it, so taking all for displaced would turn a database's time into CPU time. But the threads'
//! clocks say how much CPU time there is to account for. Such a thread counts as running only while
//! the samples that surely ran fall short of that.

use tracecast_trace::Ticks;

/// A surplus or a shortfall of more samples than this is forgotten, since loads change.
const MEMORY: f64 = 64.0;

#[derive(Default)]
pub struct Wakeups {
    /// The CPU time of all threads that no running sample stands for yet.
    unclaimed: f64,
}

impl Wakeups {
    pub fn note_used(&mut self, cpu: Ticks) {
        self.unclaimed += cpu.0 as f64;
    }

    pub fn note_running(&mut self, weight: Ticks) {
        let weight = weight.0 as f64;
        self.unclaimed = (self.unclaimed - weight).clamp(-MEMORY * weight, MEMORY * weight);
    }

    /// For a sample that could be either.
    pub fn was_running(&self, weight: Ticks) -> bool {
        self.unclaimed >= weight.0 as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Of 1,000 ticks, a quarter find the thread surely running and half find it either way. Gives
    /// how many of those count as running if it uses `used` of each 100.
    fn taken_for_running(used: u64) -> usize {
        let (mut wakeups, weight) = (Wakeups::default(), Ticks(100));
        let is_taken = |tick: &u32| {
            wakeups.note_used(Ticks(used));
            let is_taken = tick % 2 == 1 && wakeups.was_running(weight);
            if is_taken || tick.is_multiple_of(4) {
                wakeups.note_running(weight);
            }
            is_taken
        };
        (0..1000).filter(is_taken).count()
    }

    #[test]
    fn doubtful_samples_get_the_cpu_time_that_the_others_leave() {
        for (used, expected) in [(20, 0), (25, 0), (30, 50), (75, 500)] {
            assert!(taken_for_running(used).abs_diff(expected) <= 2, "{used}");
        }
    }
}
