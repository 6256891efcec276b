//! The table by which Java code tells, without a native call, that its thread is in no request.
//!
//! A thread's id picks a slot, and the slot counts its threads that are in a request. Each slot has
//! a cache line to itself, so one thread's requests do not slow another's probes.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use tracecast_trace::ThreadId;

const SLOTS: usize = 1024;

#[repr(align(64))]
struct Slot(AtomicU32);

static TABLE: [Slot; SLOTS] = [const { Slot(AtomicU32::new(0)) }; SLOTS];

/// The table's address, the mask of its slots, and the bytes from one slot to the next.
pub fn layout() -> [u64; 3] {
    [TABLE.as_ptr() as u64, SLOTS as u64 - 1, size_of::<Slot>() as u64]
}

/// Lets one thread's probes through for as long as it lives.
pub struct Pass(&'static Slot);

impl Pass {
    pub fn new(thread: ThreadId) -> Self {
        let slot = &TABLE[thread.0 as usize % SLOTS];
        slot.0.fetch_add(1, Relaxed);
        Self(slot)
    }
}

impl Drop for Pass {
    fn drop(&mut self) {
        self.0.0.fetch_sub(1, Relaxed);
    }
}

/// For programs, in which any traced method may start a request.
pub fn open_for_all() -> Vec<Pass> {
    (0..SLOTS as u64).map(|slot| Pass::new(ThreadId(slot))).collect()
}
