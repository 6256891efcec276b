//! The time of the JIT compilers' threads.

use super::named_threads::{self, NamedThreads};
use super::run_queue::Schedstat;

/// The kernel keeps 15 letters of a name.
const NAMES: [&str; 3] = ["C1 Compiler", "C2 Compiler", "JVMCI"];

pub struct Compilers {
    threads: NamedThreads,
    /// The running ones, each with its last reading.
    readings: Vec<(u32, Schedstat)>,
}

impl Compilers {
    pub fn new() -> Self {
        let mut compilers = Self { threads: NamedThreads::new(&NAMES), readings: Vec::new() };
        compilers.lap();
        compilers
    }

    /// Their time since the last call.
    pub fn lap(&mut self) -> Schedstat {
        let new = self.threads.find_new().into_iter();
        self.readings.extend(new.map(|id| (id, Schedstat::default())));
        let mut lap = Schedstat::default();
        self.readings.retain_mut(|(id, before)| {
            let Some(now) = named_threads::schedstat(*id) else { return false };
            lap.cpu.0 += now.cpu.since(before.cpu).0;
            lap.run_queue.0 += now.run_queue.since(before.run_queue).0;
            *before = now;
            true
        });
        lap
    }

    /// False in a JVM that has none, or does not name its threads.
    pub fn are_found(&self) -> bool {
        !self.readings.is_empty()
    }
}
