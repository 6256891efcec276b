//! The collector's pauses. The JVM tells of them on its own thread, while the others stand still.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use tracecast_trace::{GcPause, Ticks};

use crate::clock;
use crate::record::{outbox, state};

static BEGAN: AtomicU64 = AtomicU64::new(0);

pub fn began() {
    BEGAN.store(clock::now().0, Relaxed);
}

pub fn ended() {
    let start = Ticks(BEGAN.swap(0, Relaxed));
    if start != Ticks(0) && state::is_tracing() {
        outbox::record_if_room(GcPause { start, length: clock::now().since(start) });
    }
    super::pause_ended();
}
