//! How fast the classes of a running JVM may change.
//!
//! A change discards the compiled code that depends on the class. That code runs in the interpreter
//! until the compilers have caught up, and both take CPU time from requests. So after each batch the
//! next one waits until the compilers and the process are back at their usual load.

use std::time::Duration;

/// The time between two looks at the load.
pub const LOOK: Duration = Duration::from_millis(100);
/// More classes would make each of the JVM's pauses longer.
pub const LARGEST_BATCH: usize = 64;
const FIRST_BATCH: usize = 2;
/// Compiling comes in bursts, so the usual load is the least of this many looks.
const LOOKS_AT_USUAL_LOAD: u32 = 3;
/// A JVM may never calm down, for reasons of its own.
const LONGEST_WAIT: Duration = Duration::from_secs(2);
/// Batches grow as much as it takes to be done in this time.
const LONGEST_IN_ALL: Duration = Duration::from_secs(30);
/// A process below this load serves too little to be disturbed.
const IDLE: f64 = 0.02;
/// A load may be above the usual by this much.
const MARGIN: f64 = 0.05;
/// Below this share of its cores, a process has CPU time to spare.
const BUSY: f64 = 0.7;

/// In cores.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Load {
    pub process: f64,
    /// The time for which they ran or were ready to.
    pub compilers: f64,
}

pub struct Pace {
    cores: f64,
    /// The load before the first change, and the looks that it still needs.
    usual: (Load, u32),
    batch: usize,
    /// Since the last batch.
    waited: Duration,
    time_left: Duration,
}

impl Pace {
    pub fn new(cores: usize) -> Self {
        let unknown = Load { process: f64::INFINITY, compilers: f64::INFINITY };
        Self {
            cores: cores as f64,
            usual: (unknown, LOOKS_AT_USUAL_LOAD),
            batch: FIRST_BATCH,
            waited: Duration::ZERO,
            time_left: LONGEST_IN_ALL,
        }
    }

    pub fn usual(&self) -> Load {
        self.usual.0
    }

    /// Whether batches may follow each other with no look between them.
    pub fn is_idle(&self) -> bool {
        self.usual.0.process < IDLE
    }

    /// For more classes, after all that were waiting have changed.
    pub fn start_again(&mut self) {
        (self.batch, self.time_left) = (self.batch.min(FIRST_BATCH), LONGEST_IN_ALL);
    }

    /// For classes that cost more than those so far.
    pub fn start_small(&mut self) {
        self.batch = 1;
    }

    /// How many of the `left` classes may change, after `load` for `time`. 0 means wait.
    pub fn look(&mut self, load: Load, time: Duration, left: usize) -> usize {
        let (usual, looks) = &mut self.usual;
        if *looks > 0 {
            usual.process = usual.process.min(load.process);
            usual.compilers = usual.compilers.min(load.compilers);
            *looks = if usual.process < IDLE { 0 } else { *looks - 1 };
            return if *looks == 0 { self.batch } else { 0 };
        }
        let is_calm = load.compilers <= usual.compilers + MARGIN
            && load.process <= (usual.process + MARGIN).max(BUSY * self.cores);
        let is_first_look = self.waited.is_zero();
        self.waited += time;
        if !is_calm && self.waited < LONGEST_WAIT.min(self.time_left) {
            return 0;
        }
        let batch = if is_first_look { self.batch * 2 } else { self.batch / 2 };
        self.batch = batch.clamp(1, LARGEST_BATCH);
        let waited = std::mem::take(&mut self.waited);
        let share_of_time = waited.div_duration_f64(self.time_left.max(waited));
        self.time_left = self.time_left.saturating_sub(waited);
        self.batch.max((left as f64 * share_of_time).ceil() as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CALM: Load = Load { process: 0.3, compilers: 0.0 };
    const COMPILING: Load = Load { process: 0.6, compilers: 0.3 };
    const SATURATED: Load = Load { process: 1.0, compilers: 0.0 };

    fn batches(loads: &[Load]) -> Vec<usize> {
        let mut pace = Pace::new(1);
        loads.iter().map(|&load| pace.look(load, LOOK, 50)).collect()
    }

    #[test]
    fn batches_grow_while_nothing_is_felt_and_wait_for_the_compilers_and_the_cpu() {
        let loads = [COMPILING, CALM, CALM, CALM, CALM, COMPILING, SATURATED, CALM];
        assert_eq!(batches(&loads), [0, 0, 2, 4, 8, 0, 0, 4]);
    }

    #[test]
    fn a_jvm_that_was_saturated_before_is_not_waited_for() {
        assert_eq!(batches(&[SATURATED; 5]), [0, 0, 2, 4, 8]);
    }

    #[test]
    fn a_jvm_that_never_calms_down_is_done_in_time_and_evenly() {
        let (mut pace, mut left, mut looks) = (Pace::new(1), 9000_usize, 0);
        while left > 0 {
            let load = if looks < LOOKS_AT_USUAL_LOAD { CALM } else { COMPILING };
            let batch = pace.look(load, LOOK, left);
            assert!(batch <= 601, "{batch}");
            (left, looks) = (left.saturating_sub(batch), looks + 1);
        }
        assert_eq!(LOOK * (looks - LOOKS_AT_USUAL_LOAD), LONGEST_IN_ALL);
    }
}
