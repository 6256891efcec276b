//! Finds out since when an unmounted virtual thread has been waiting for a carrier.
//!
//! No event tells that such a thread has been woken, and a probe in the scheduler would change the
//! JDK's classes. So the stack sampler asks for its state, in requests that measure the run queue.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{self, Arc, LazyLock};

use crossbeam_queue::ArrayQueue;
use tracecast_trace::Ticks;

use crate::clock;
use crate::jvm::stacks::JavaState;
use crate::jvm::{Env, Weak};

/// A look is due once the wait has grown by this part of its length, so long waits cost little.
const PARTS: u64 = 16;
const MOST_WATCHED: usize = 4096;

/// Each with the moment of its last look. Those that have been mounted again are gone.
static WATCHED: LazyLock<ArrayQueue<(sync::Weak<CarrierWait>, Ticks)>> =
    LazyLock::new(|| ArrayQueue::new(MOST_WATCHED));

pub(super) struct CarrierWait {
    thread: Arc<Weak>,
    unmounted: Ticks,
    /// Zero while it is not ready to go on.
    ready: AtomicU64,
}

impl CarrierWait {
    pub fn watch(thread: Arc<Weak>, unmounted: Ticks) -> Option<Arc<Self>> {
        let wait = Arc::new(Self { thread, unmounted, ready: AtomicU64::new(0) });
        WATCHED.push((Arc::downgrade(&wait), unmounted)).ok().map(|()| wait)
    }

    pub fn ready_since(&self) -> Option<Ticks> {
        Some(Ticks(self.ready.load(Relaxed))).filter(|ready| ready.0 != 0)
    }

    /// A thread is runnable for a moment after it has left, too. A later look takes that back.
    fn look(&self, env: Env<'_>, last: Ticks, now: Ticks) {
        let state = self.thread.upgrade(env).and_then(|it| env.tools().thread_state(&it));
        let halfway = last + Ticks(now.since(last).0 / 2);
        let ready = self.ready_since().unwrap_or(halfway);
        self.ready.store(if state == Some(JavaState::Running) { ready.0 } else { 0 }, Relaxed);
    }
}

/// For each tick of the sampler.
pub fn look(env: Env<'_>) {
    let now = clock::now();
    for (watched, mut last) in std::iter::from_fn(|| WATCHED.pop()).take(WATCHED.len()) {
        let Some(wait) = watched.upgrade() else { continue };
        if now.since(last).0 > last.since(wait.unmounted).0 / PARTS {
            wait.look(env, std::mem::replace(&mut last, now), now);
        }
        _ = WATCHED.push((watched, last));
    }
}
