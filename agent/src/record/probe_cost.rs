//! What the probes cost in this JVM, as the session's calibration has last measured it.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use tracecast_trace::{MethodId, Ticks};

/// The id that the probe class gives its empty calls.
pub const METHOD: MethodId = MethodId(1);

static TRANSITION: AtomicU64 = AtomicU64::new(0);
/// Each holds the bits of an `f64`.
static CALL: AtomicU64 = AtomicU64::new(0);
static EXTRA_WITHOUT_ROW: AtomicU64 = AtomicU64::new(0);

/// What the two probes of an ordinary call cost, in nanoseconds.
pub fn call_cost() -> f64 {
    f64::from_bits(CALL.load(Relaxed))
}

/// What that many untimed events cost beyond [`call_cost`], on a thread that has no row for
/// Java-side logging.
pub fn cost_without_row(events: usize) -> Ticks {
    Ticks::from_nanos((events as f64 * f64::from_bits(EXTRA_WITHOUT_ROW.load(Relaxed))) as u64)
}

/// What one trip from Java into the agent and back costs.
pub fn transition_cost() -> Ticks {
    Ticks(TRANSITION.load(Relaxed))
}

pub fn set(call_ns: f64, transition_ns: f64) {
    CALL.store(call_ns.to_bits(), Relaxed);
    EXTRA_WITHOUT_ROW.store((transition_ns - call_ns / 2.0).to_bits(), Relaxed);
    TRANSITION.store(Ticks::from_nanos(transition_ns.round() as u64 + Ticks::NANOS / 2).0, Relaxed);
}
