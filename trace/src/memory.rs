//! The records of the heap: how full it is, and with `task=memory` what is allocated and lives on.

use serde::{Deserialize, Serialize};

use crate::Ticks;

/// Taken at the start, once a second, just after the collector's pauses, and at the end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct HeapUse {
    pub at: Ticks,
    /// Bytes that hold objects, dead ones included.
    pub used: u64,
    pub committed: u64,
    /// What the heap may grow to.
    pub limit: u64,
    /// The running total of the bytes that all threads have allocated.
    pub allocated: Option<u64>,
    /// A pause has just ended.
    pub after_pause: bool,
}
