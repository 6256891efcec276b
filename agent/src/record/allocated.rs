//! Counts the bytes that a thread allocates in one segment of a request.

use crate::jvm::heap;

/// The JVM keeps a total for each platform thread, and a reading takes no system call, so every
/// request is metered. A virtual thread is charged what its carriers allocate while it is mounted.
pub struct Meter {
    /// The thread's total when counting last began. `None` while it has no carrier.
    since: Option<u64>,
    /// `None` once a reading has failed.
    counted: Option<u64>,
}

impl Meter {
    pub fn start() -> Self {
        let since = heap::allocated_by_this_thread();
        Self { since, counted: since.map(|_| 0) }
    }

    pub fn suspend(&mut self) {
        if let Some(since) = self.since.take() {
            let more = heap::allocated_by_this_thread().and_then(|now| now.checked_sub(since));
            self.counted = self.counted.zip(more).map(|(counted, more)| counted + more);
        }
    }

    pub fn resume(&mut self) {
        self.since = heap::allocated_by_this_thread();
        self.counted = self.since.and(self.counted);
    }

    pub fn stop(&mut self) -> Option<u64> {
        self.suspend();
        self.counted
    }
}
