//! One trace's records of the heap.

use tracecast_trace::HeapUse;

#[derive(Debug, Default)]
pub struct MemoryRecords {
    /// In order of time.
    pub heap: Vec<HeapUse>,
}
