//! The heap. Every trace has the bytes that each request allocates, and the heap's use over time.

mod heap_use;
mod meter;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub use meter::Meter;

use crate::jvm::{self, Env};
use crate::record::thread;
use crate::{housekeeper, session};

/// Just before a session lets requests in.
pub fn begin(env: Env<'_>) {
    jvm::heap::find_counters(env);
    heap_use::read_now(env);
}

pub fn chores(env: Env<'_>) {
    thread::as_agent(|| heap_use::read_if_due(env));
}

/// Nothing may be asked of the JVM within a pause, so the housekeeper asks when it is over.
pub fn pause_ended() {
    static IS_WAITING: AtomicBool = AtomicBool::new(false);
    if !IS_WAITING.swap(true, Relaxed) {
        housekeeper::post(|env| {
            IS_WAITING.store(false, Relaxed);
            if session::is_tracing() {
                thread::as_agent(|| heap_use::read_after_pause(env));
            }
        });
    }
}

/// Just before the trace closes.
pub fn end() {
    jvm::tools().with_env(|env| thread::as_agent(|| heap_use::read_now(env)));
}
