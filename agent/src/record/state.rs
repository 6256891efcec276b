//! What the application's threads know of the session: whether requests may begin, and under
//! which settings. Only the session writes it.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};

use arc_swap::ArcSwapOption;
use tracecast_control::{Level, Settings};
use tracecast_trace::{RequestId, Ticks};

use super::Request;
use crate::{clock, failure};

/// When a session starts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum When {
    /// Before the application has begun.
    AtLaunch,
    Live,
}

/// Every request reads these, so they share their cache line with nothing that is often written.
#[repr(align(128))]
struct State {
    session: ArcSwapOption<(Settings, Level)>,
    tracing: AtomicBool,
    first_request: AtomicU64,
    /// When requests were let in, or 0 if that was before the application began.
    live_start: AtomicU64,
    jvm_is_dying: AtomicBool,
}

static STATE: State = State {
    session: ArcSwapOption::const_empty(),
    tracing: AtomicBool::new(false),
    first_request: AtomicU64::new(0),
    live_start: AtomicU64::new(0),
    jvm_is_dying: AtomicBool::new(false),
};

/// Looks at the session's settings without writing to anything that other threads share.
pub fn settings<T>(look: impl FnOnce(&Settings) -> T) -> Option<T> {
    STATE.session.load().as_deref().map(|(settings, _)| look(settings))
}

/// `None` between sessions.
pub fn level() -> Option<Level> {
    STATE.session.load().as_deref().map(|(_, level)| *level)
}

/// Whether requests may start. A thread that is told so also sees all that the session has set up.
pub fn is_tracing() -> bool {
    STATE.tracing.load(Acquire) && !failure::has_stopped()
}

pub fn live_start() -> Option<Ticks> {
    Some(Ticks(STATE.live_start.load(Relaxed))).filter(|start| start.0 != 0)
}

pub fn jvm_is_dying() -> bool {
    STATE.jvm_is_dying.load(Relaxed)
}

/// Whether the request belongs to a trace that has been closed.
pub fn is_over_for(request: RequestId) -> bool {
    request.0 < STATE.first_request.load(Relaxed)
}

pub fn set_session(session: Option<(Settings, Level)>) {
    STATE.session.store(session.map(Arc::new));
}

pub fn admit_requests(when: When) {
    STATE.live_start.store(if when == When::Live { clock::now().0 } else { 0 }, Relaxed);
    STATE.tracing.store(!jvm_is_dying(), Release);
}

pub fn refuse_requests() {
    STATE.tracing.store(false, Release);
}

/// The requests so far belong to no trace from now on. Gives the next one's id.
pub fn disown_requests() -> RequestId {
    let next = Request::started_so_far() + 1;
    STATE.first_request.store(next, Relaxed);
    RequestId(next)
}

pub fn note_jvm_death() {
    STATE.jvm_is_dying.store(true, Relaxed);
    refuse_requests();
}
