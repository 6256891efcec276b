//! The records of how deeply a session changed the JVM, and of what that cost.

use serde::{Deserialize, Serialize};

use crate::{Nanos, Ticks};

/// Which classes have probes. Each level records all that the one before it does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    /// None. Requests come from the container's own extension points.
    Stacks,
    /// Those of the hook table.
    Hooks,
    /// The application's too. A trace with no [`Level`] record is of this level.
    #[default]
    Calls,
}

/// Running totals of the costs that [`crate::Sample::agent_cpu`] leaves out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Overhead {
    pub at: Ticks,
    /// The CPU time of the stack sampler.
    pub sampler: Nanos,
    /// The CPU time of the JIT compilers that changes of classes caused.
    pub compiler: Option<Nanos>,
    pub baseline: Option<Baseline>,
}

/// The requests that listeners counted just before classes changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Baseline {
    pub length: Nanos,
    pub requests: u64,
    /// The process's, without the compilers'.
    pub cpu: Nanos,
}

/// A period in which the agent made a warm JVM compile again. The last record of a start counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Disturbance {
    pub start: Ticks,
    pub end: Ticks,
}
