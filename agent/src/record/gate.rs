//! The table by which Java code tells, without a native call, that its thread is in no request.
//!
//! A thread's id picks a slot, and the slot counts its threads that are in a request. Each slot has
//! a cache line to itself, so one thread's requests do not slow another's probes. It has two counts,
//! its lanes: the first for requests that keep their calls, the second for all requests.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use tracecast_trace::ThreadId;

const SLOTS: usize = 1024;

#[repr(C, align(64))]
struct Slot([AtomicU32; 2]);

static TABLE: [Slot; SLOTS] = [const { Slot([AtomicU32::new(0), AtomicU32::new(0)]) }; SLOTS];

/// The table's address, the mask of its slots, and the bytes from one slot to the next.
pub fn layout() -> [u64; 3] {
    [TABLE.as_ptr() as u64, SLOTS as u64 - 1, size_of::<Slot>() as u64]
}

/// Lets one thread's probes through for as long as it lives.
pub struct Pass(&'static [AtomicU32]);

impl Pass {
    pub fn new(thread: ThreadId) -> Self {
        Self::from_lane(thread, 0)
    }

    /// Only for the probes that an outline needs.
    pub fn for_outline(thread: ThreadId) -> Self {
        Self::from_lane(thread, 1)
    }

    fn from_lane(thread: ThreadId, first: usize) -> Self {
        let lanes = &TABLE[thread.0 as usize % SLOTS].0[first..];
        lanes.iter().for_each(|lane| _ = lane.fetch_add(1, Relaxed));
        Self(lanes)
    }
}

impl Drop for Pass {
    fn drop(&mut self) {
        self.0.iter().for_each(|lane| _ = lane.fetch_sub(1, Relaxed));
    }
}

/// For programs, in which any traced method may start a request, and to count skipped calls.
pub fn open_for_all() -> Vec<Pass> {
    (0..SLOTS as u64).map(|slot| Pass::new(ThreadId(slot))).collect()
}
