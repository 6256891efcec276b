//! Shows the stack sampler which segment each platform thread is in.
//!
//! A thread has a slot to itself, and pays a few plain stores at each end of a segment. A carrier's
//! slot shows the segment of the virtual thread that is mounted on it.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32, AtomicU64, fence};

use crossbeam_queue::SegQueue;
use tracecast_trace::{FragmentHeader, RequestId, SegmentId, ThreadId, Ticks};

use super::state;
use crate::clock::scheduler;

/// In [`Slot::frames`] until the JVM has walked the stack.
const WALK_PENDING: i32 = -1;

static SLOTS: boxcar::Vec<Slot> = boxcar::Vec::new();
static FREE: SegQueue<&'static Slot> = SegQueue::new();
static CLAIMS: AtomicU64 = AtomicU64::new(0);

thread_local! {
    static OWN: Claim = Claim::new();
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OpenSegment {
    pub request: RequestId,
    pub segment: SegmentId,
    pub thread: ThreadId,
    pub start: Ticks,
}

impl From<&FragmentHeader> for OpenSegment {
    fn from(&FragmentHeader { request, segment, thread, start, .. }: &FragmentHeader) -> Self {
        Self { request, segment, thread, start }
    }
}

/// A sequence lock with one writer.
#[derive(Default)]
#[repr(align(64))]
pub struct Slot {
    /// Odd while the thread writes.
    version: AtomicU32,
    /// 0 outside a segment.
    request: AtomicU64,
    segment: AtomicU32,
    thread: AtomicU64,
    start: AtomicU64,
    /// 0 while the slot is free.
    os_id: AtomicU32,
    frames: AtomicI32,
    is_overtaken: AtomicBool,
}

struct Claim(&'static Slot);

impl Claim {
    #[cold]
    fn new() -> Self {
        let slot = FREE.pop().unwrap_or_else(|| &SLOTS[SLOTS.push(Slot::default())]);
        slot.os_id.store(scheduler::own_id(), Relaxed);
        CLAIMS.fetch_add(1, Release);
        Self(slot)
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.0.write(|slot| slot.request.store(0, Relaxed));
        self.0.os_id.store(0, Relaxed);
        FREE.push(self.0);
    }
}

/// The calling thread begins a segment, or goes on with one.
pub(super) fn enter(header: &FragmentHeader) {
    let write = |slot: &Slot| {
        slot.request.store(header.request.0, Relaxed);
        slot.segment.store(header.segment.0, Relaxed);
        slot.thread.store(header.thread.0, Relaxed);
        slot.start.store(header.start.0, Relaxed);
    };
    let _ = OWN.try_with(|Claim(slot)| slot.write(write));
}

/// Does nothing if the thread has entered another segment since.
pub(super) fn leave(header: &FragmentHeader) {
    let _ = OWN.try_with(|Claim(slot)| {
        let shown = (slot.request.load(Relaxed), slot.segment.load(Relaxed));
        if shown == (header.request.0, header.segment.0) {
            slot.write(|slot| slot.request.store(0, Relaxed));
        }
    });
}

/// Changes whenever a thread takes a slot.
pub fn claims() -> u64 {
    CLAIMS.load(Acquire)
}

/// The slots in use, each with the kernel's id of its thread.
pub fn slots() -> impl Iterator<Item = (u32, &'static Slot)> {
    SLOTS.iter().map(|(_, slot)| (slot.os_id.load(Relaxed), slot)).filter(|(os_id, _)| *os_id != 0)
}

impl Slot {
    fn write(&self, write: impl FnOnce(&Self)) {
        let version = self.version.load(Relaxed);
        self.version.store(version.wrapping_add(1), Relaxed);
        fence(Release);
        write(self);
        self.version.store(version.wrapping_add(2), Release);
        if self.frames.load(Relaxed) == WALK_PENDING {
            self.is_overtaken.store(true, Release);
        }
    }

    /// `None` outside a segment, in one of an earlier trace, and at the very moment of a change.
    pub fn read(&self) -> Option<OpenSegment> {
        let version = self.version.load(Acquire);
        let open = OpenSegment {
            request: Some(RequestId(self.request.load(Relaxed)))
                .filter(|&id| id.0 != 0 && !state::is_over_for(id))?,
            segment: SegmentId(self.segment.load(Relaxed)),
            thread: ThreadId(self.thread.load(Relaxed)),
            start: Ticks(self.start.load(Relaxed)),
        };
        fence(Acquire);
        (version.is_multiple_of(2) && self.version.load(Relaxed) == version).then_some(open)
    }

    /// Announces a walk of the thread's stack, and gives the place for the JVM to count the frames.
    ///
    /// The sampler may get its core back long after the walk, when a short request is over. Dropping
    /// those samples would hide the last part of every request. So the thread itself notes whether
    /// it left its segment before the JVM had written that count.
    pub fn expect_walk(&self) -> &AtomicI32 {
        self.is_overtaken.store(false, Relaxed);
        self.frames.store(WALK_PENDING, SeqCst);
        fence(SeqCst);
        &self.frames
    }

    /// Whether the thread entered or left a segment between [`Self::expect_walk`] and the walk.
    pub fn was_walk_overtaken(&self) -> bool {
        self.frames.store(0, Relaxed);
        self.is_overtaken.load(Acquire)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_change_before_the_walk_spoils_a_sample() {
        let header = |id| FragmentHeader { request: RequestId(id), ..FragmentHeader::default() };
        let slot = OWN.with(|claim| claim.0);
        enter(&header(7));
        leave(&header(6));
        assert_eq!(slot.read(), Some((&header(7)).into()));

        slot.expect_walk().store(12, Relaxed);
        leave(&header(7));
        assert!(!slot.was_walk_overtaken() && slot.read().is_none());

        slot.expect_walk();
        enter(&header(8));
        assert!(slot.was_walk_overtaken());
    }
}
