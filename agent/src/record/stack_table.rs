//! Sampled stacks on their way to the writer.

use std::sync::Arc;

use tracecast_trace::{SampledMethod, StackNode, StackSample, Thread};

/// A prefix tree of stacks. The sampler appends to it while the writer reads, so samples need not
/// bring their frames, and each file can be given just those that it uses. An id is an index plus 1.
#[derive(Default)]
pub struct StackTable {
    pub methods: boxcar::Vec<SampledMethod>,
    pub nodes: boxcar::Vec<StackNode>,
}

/// Samples whose stacks are nodes of `table`, each with its platform thread.
pub struct SampleBatch {
    pub table: Arc<StackTable>,
    pub samples: Vec<(StackSample, Option<Arc<Thread>>)>,
}
