//! The records of performance counters. What calls count is in [`crate::Note::Used`] notes.

use serde::{Deserialize, Serialize};

use crate::{Nanos, Ticks};

/// The counters that were asked for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Counters {
    pub counters: Vec<CounterUse>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CounterUse {
    /// The name in its notes.
    pub metric: String,
    /// Why it could not be counted, and what would help.
    pub unavailable: Option<String>,
}

/// Running totals of the garbage collector's threads, taken with each [`crate::Sample`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CollectorSample {
    pub at: Ticks,
    pub threads: u32,
    pub cpu: Nanos,
    /// The part of `cpu` that `amounts` cover. A new thread works before it is found.
    pub counted_cpu: Nanos,
    /// One for each available counter, in their order.
    pub amounts: Vec<u64>,
}
