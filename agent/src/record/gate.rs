//! The table by which Java code tells, without a native call, that a probe has nothing to do.
//!
//! A thread's id picks a slot, and the slot counts its threads that are in a request. Each slot has
//! a cache line to itself, so one thread's requests do not slow another's probes. A slot is one word
//! with a count for each kind of probe, its lanes. The session's level says which lanes a request
//! opens. A probe whose lane stays shut is dormant.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use tracecast_control::Level;
use tracecast_trace::ThreadId;

const SLOTS: usize = 1024;

/// TracecastProbe.java has these numbers too.
const fn lane(number: u32) -> u64 {
    1 << (12 * number)
}

const METHODS: u64 = lane(0);
const METHODS_WHEN_UNSAMPLED: u64 = lane(1);
const HOOKS: u64 = lane(2);
const HOOKS_WHEN_UNSAMPLED: u64 = lane(3);
const LOCKS: u64 = lane(4);
/// The hooks that act outside requests too, such as entry points.
const HOOKS_ANYWHERE: u64 = lane(5);
const AT_HOOKS: u64 = HOOKS | HOOKS_WHEN_UNSAMPLED | LOCKS;
const IN_REQUESTS: u64 = METHODS | METHODS_WHEN_UNSAMPLED | AT_HOOKS;

#[repr(C, align(64))]
struct Slot(AtomicU64);

static TABLE: [Slot; SLOTS] = [const { Slot(AtomicU64::new(0)) }; SLOTS];
/// The lanes that a request opens.
static AWAKE: Slot = Slot(AtomicU64::new(0));

/// The table's address, the mask of its slots, and the bytes from one slot to the next.
pub fn layout() -> [u64; 3] {
    [TABLE.as_ptr() as u64, SLOTS as u64 - 1, size_of::<Slot>() as u64]
}

/// Whether methods' own probes are awake, and not only the hooks.
pub fn records_methods() -> bool {
    AWAKE.0.load(Relaxed) & METHODS != 0
}

/// Lets one thread's probes through for as long as it lives.
pub struct Pass(&'static Slot, u64);

impl Pass {
    pub fn new(thread: ThreadId) -> Self {
        Self::open(thread, AWAKE.0.load(Relaxed))
    }

    /// Only for the probes that an unsampled request needs.
    pub fn for_unsampled(thread: ThreadId) -> Self {
        Self::open(thread, AWAKE.0.load(Relaxed) & (METHODS_WHEN_UNSAMPLED | HOOKS_WHEN_UNSAMPLED))
    }

    /// For the agent's own calls of the probes, whatever the level.
    pub fn for_agent(thread: ThreadId) -> Self {
        Self::open(thread, IN_REQUESTS | HOOKS_ANYWHERE)
    }

    /// Opens or shuts the lane of locks, if it lets hooks through.
    pub fn admit_locks(&mut self, admits: bool) {
        let lanes = if admits && self.1 & HOOKS != 0 { self.1 | LOCKS } else { self.1 & !LOCKS };
        if lanes != self.1 {
            self.0.0.fetch_add(lanes.wrapping_sub(self.1), Relaxed);
            self.1 = lanes;
        }
    }

    fn open(thread: ThreadId, lanes: u64) -> Self {
        let slot = &TABLE[thread.0 as usize % SLOTS];
        slot.0.fetch_add(lanes, Relaxed);
        Self(slot, lanes)
    }
}

impl Drop for Pass {
    fn drop(&mut self) {
        self.0.0.fetch_sub(self.1, Relaxed);
    }
}

fn every_slot() -> impl Iterator<Item = ThreadId> {
    (0..SLOTS as u64).map(ThreadId)
}

/// For programs, in which any traced method may start a request, and to count skipped calls.
pub fn open_for_all() -> Vec<Pass> {
    every_slot().map(Pass::new).collect()
}

/// Keeps the probes of a level awake for as long as it lives. There is one at a time.
pub struct Awake {
    _passes: Vec<Pass>,
}

impl Awake {
    /// With `is_program`, any traced method may start a request.
    pub fn new(level: Level, is_program: bool) -> Self {
        let in_requests = match level {
            Level::Stacks => 0,
            Level::Hooks => AT_HOOKS,
            Level::Calls => IN_REQUESTS,
        };
        AWAKE.0.store(in_requests, Relaxed);
        let anywhere = if level == Level::Stacks { 0 } else { HOOKS_ANYWHERE };
        let lanes = anywhere | if is_program { in_requests } else { 0 };
        Self { _passes: every_slot().map(|slot| Pass::open(slot, lanes)).collect() }
    }
}

impl Drop for Awake {
    fn drop(&mut self) {
        AWAKE.0.store(0, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pass_shuts_only_its_own_count_of_locks_and_leaves_nothing_behind() {
        static SLOT: Slot = Slot(AtomicU64::new(0));
        let word = || SLOT.0.load(Relaxed);
        let [mut first, second, mut unsampled] =
            [AT_HOOKS, AT_HOOKS, HOOKS_WHEN_UNSAMPLED].map(|lanes| {
                SLOT.0.fetch_add(lanes, Relaxed);
                Pass(&SLOT, lanes)
            });
        unsampled.admit_locks(true);
        first.admit_locks(false);
        first.admit_locks(false);
        assert_eq!(word() / LOCKS, 1);
        first.admit_locks(true);
        assert_eq!(word() / LOCKS, 2);
        first.admit_locks(false);
        drop((first, second, unsampled));
        assert_eq!(word(), 0);
    }
}
