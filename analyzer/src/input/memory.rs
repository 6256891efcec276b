//! One trace's records of the heap.

use tracecast_trace::{
    AllocationSampling, AllocationStack, Allocations, HeapSnapshot, HeapUse, StackFrame,
};

/// Each list is in the order of writing, which for readings and heap snapshots is that of time.
#[derive(Debug, Default)]
pub struct MemoryRecords {
    pub heap: Vec<HeapUse>,
    pub sampling: Option<AllocationSampling>,
    pub frames: Vec<StackFrame>,
    pub stacks: Vec<AllocationStack>,
    pub allocations: Vec<Allocations>,
    pub snapshots: Vec<HeapSnapshot>,
}
