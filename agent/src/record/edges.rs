//! Times the agent's work before a segment's first event and after its last, for the budget.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use tracecast_trace::{RequestId, Ticks};

use crate::clock;

/// Longer work of the agent's is done once, such as rewriting a class, and no sampling saves it.
pub const LONGEST_WORK: Ticks = Ticks::from_nanos(100_000);
/// One request in this many has its edges timed.
const ONE_IN: u64 = 61;

static SPENT: AtomicU64 = AtomicU64::new(0);

/// Runs until it is dropped.
pub struct Edge(Ticks);

impl Edge {
    pub fn of(request: RequestId) -> Option<Self> {
        request.0.is_multiple_of(ONE_IN).then(|| Self(clock::now()))
    }
}

impl Drop for Edge {
    fn drop(&mut self) {
        let spent = clock::now().since(self.0);
        if spent < LONGEST_WORK {
            SPENT.fetch_add(spent.0 * ONE_IN, Relaxed);
        }
    }
}

/// The time of all requests' edges since the last call.
pub fn take() -> Ticks {
    Ticks(SPENT.swap(0, Relaxed))
}
