//! Reads how full the heap is.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use tracecast_trace::{HeapUse, Ticks};

use crate::clock;
use crate::jvm::{Env, heap};
use crate::record::outbox;

static USED_AFTER_PAUSE: AtomicU64 = AtomicU64::new(u64::MAX);

/// Takes a reading, unless there has been one of its kind within `spacing`.
fn read(env: Env<'_>, after_pause: bool, spacing: Ticks) -> bool {
    static LAST: [AtomicU64; 2] = [const { AtomicU64::new(0) }; 2];
    let (last, at) = (&LAST[usize::from(after_pause)], clock::now());
    if at.since(Ticks(last.load(Relaxed))) < spacing {
        return false;
    }
    last.store(at.0, Relaxed);
    if let Some(heap::Size { used, committed, limit }) = heap::size(env) {
        if after_pause {
            USED_AFTER_PAUSE.store(used, Relaxed);
        }
        let allocated = heap::allocated_by_all(env);
        outbox::record_if_room(HeapUse { at, used, committed, limit, allocated, after_pause });
    }
    true
}

pub fn begin(env: Env<'_>) {
    USED_AFTER_PAUSE.store(u64::MAX, Relaxed);
    read_now(env);
}

pub fn read_now(env: Env<'_>) {
    read(env, false, Ticks(0));
}

pub fn read_if_due(env: Env<'_>) -> bool {
    read(env, false, Ticks::from_nanos(900_000_000))
}

pub fn read_after_pause(env: Env<'_>) {
    read(env, true, Ticks::from_nanos(50_000_000));
}

/// About the most bytes that a full collection would find alive.
pub fn retained(env: Env<'_>) -> Option<u64> {
    Some(heap::size(env)?.used.min(USED_AFTER_PAUSE.load(Relaxed)))
}
