//! What happens when the agent goes wrong: it says so once, stops tracing, and the JVM lives.

mod errno;

use std::collections::BTreeSet;
use std::fmt::Display;
use std::io::Write;
use std::panic::{self, AssertUnwindSafe};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crossbeam_queue::SegQueue;
use parking_lot::Mutex;
use tracecast_trace::Warning;

use self::errno::SavedErrno;
use crate::clock;

/// The warnings that this trace has had, and why it stopped, if it stopped by itself.
static SAID: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
static LAST: Mutex<Option<String>> = Mutex::new(None);
static STOPPED: AtomicBool = AtomicBool::new(false);
static PANICKED: AtomicBool = AtomicBool::new(false);
/// The warnings on their way to the trace, each with whether to keep it from standard error.
static WARNINGS: SegQueue<(Warning, bool)> = SegQueue::new();

/// Writes one line to the JVM's standard error. Standard output belongs to the application.
pub fn say(message: impl Display) {
    // A closed stream is no reason to disturb the application.
    let _ = std::io::stderr().write_all(format!("tracecast: {message}\n").as_bytes());
}

/// Says it, and keeps it in the trace for whoever reads that later.
pub fn warn(message: impl Display) {
    say(&message);
    WARNINGS.push((Warning { at: clock::now(), text: message.to_string() }, true));
}

/// Warns of something that may happen on every request. The writer says it, so that no request
/// waits for a stream that nobody reads.
pub fn warn_once(message: &'static str) {
    once(message, false);
}

/// Only tells the trace's reader, of something that is no fault.
pub fn note_once(message: &'static str) {
    once(message, true);
}

fn once(message: &'static str, is_quiet: bool) {
    if SAID.try_lock().is_some_and(|mut said| said.insert(message)) {
        WARNINGS.push((Warning { at: clock::now(), text: message.into() }, is_quiet));
    }
}

/// For the writer, which says those that have not been said.
pub fn take_warnings() -> impl Iterator<Item = Warning> {
    (0..WARNINGS.len()).map_while(|_| WARNINGS.pop()).map(|(warning, is_quiet)| {
        if !is_quiet {
            say(&warning.text);
        }
        warning
    })
}

/// Lets no more requests start. What was recorded until now is still written.
pub fn stop(cause: impl Display) {
    STOPPED.store(true, Relaxed);
    let mut last = LAST.lock();
    if last.is_none() {
        *last = Some(cause.to_string());
        drop(last);
        warn(format_args!("tracing has stopped, and the application goes on: {cause}"));
    }
}

pub fn has_stopped() -> bool {
    STOPPED.load(Relaxed)
}

pub fn last() -> Option<String> {
    LAST.lock().clone()
}

pub fn forget_last() {
    *LAST.lock() = None;
    STOPPED.store(false, Relaxed);
    SAID.lock().clear();
}

/// After a panic the agent's state is not to be trusted, so it starts nothing new.
pub fn has_panicked() -> bool {
    PANICKED.load(Relaxed)
}

/// Runs code that the JVM called: no panic leaves it, and `errno` is as it was.
#[inline]
pub fn guard<T: Default>(work: impl FnOnce() -> T) -> T {
    let _errno = SavedErrno::new();
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_default()
}

/// The hook is this library's own: it links its own copy of the standard library.
pub fn stop_on_panic() {
    panic::set_hook(Box::new(|info| {
        PANICKED.store(true, Relaxed);
        let what = info.payload_as_str().unwrap_or("a panic");
        let place = info.location().map(ToString::to_string).unwrap_or_default();
        stop(format_args!("an internal error, which is worth reporting: {what} at {place}"));
    }));
}

/// Whether the environment variable `TRACECAST_FAULT` names this place. The tests use it to show
/// that the JVM survives faults that nothing outside the agent can cause.
pub fn injected(place: &str) -> bool {
    static PLACE: OnceLock<Option<String>> = OnceLock::new();
    PLACE.get_or_init(|| std::env::var("TRACECAST_FAULT").ok()).as_deref() == Some(place)
}

pub fn panic_if_injected(place: &str) {
    assert!(!injected(place), "the fault injected at `{place}`");
}
