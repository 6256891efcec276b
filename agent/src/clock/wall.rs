//! Wall time since the agent was loaded: from the processor's counter, or else `CLOCK_MONOTONIC`.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant, SystemTime};

use tracecast_trace::{Nanos, Ticks};

use super::counter;

/// Every probe reads this, so it shares its cache line with nothing that is written.
#[repr(align(128))]
struct Scale {
    origin: AtomicU64,
    /// Ticks per cycle, times 2^64. Zero while the counter is not in use.
    rate: AtomicU64,
}

static SCALE: Scale = Scale { origin: AtomicU64::new(0), rate: AtomicU64::new(0) };

struct Origin {
    instant: Instant,
    date: SystemTime,
}

fn origin() -> &'static Origin {
    static ORIGIN: OnceLock<Origin> = OnceLock::new();
    ORIGIN.get_or_init(|| {
        let (cycles, instant) = read_both();
        SCALE.origin.store(cycles, Relaxed);
        Origin { instant, date: SystemTime::now() }
    })
}

/// The counter and the kernel's clock at one moment: the best of a few tries, since any one may
/// be interrupted.
fn read_both() -> (u64, Instant) {
    let attempt = || {
        let (before, instant, after) = (counter::read(), Instant::now(), counter::read());
        (after.wrapping_sub(before), before.midpoint(after), instant)
    };
    let (_, cycles, instant) = (0..4).fold(attempt(), |best, _| best.min(attempt()));
    (cycles, instant)
}

/// Makes this moment tick 0.
pub fn start() {
    origin();
}

/// Tick 0, since 1970.
pub fn started() -> Nanos {
    Nanos(origin().date.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_nanos() as u64)
}

pub fn calibrate() {
    /// Each end is known to about 20 ns, so this gives the rate to a few parts in a million.
    const SPAN: Duration = Duration::from_millis(10);
    if !counter::is_reliable() {
        return;
    }
    let since = origin().instant;
    std::thread::sleep(SPAN.saturating_sub(since.elapsed()));
    let (cycles, instant) = read_both();
    let cycles = u128::from(cycles.wrapping_sub(SCALE.origin.load(Relaxed)));
    let rate = ((instant - since).as_nanos() << 64).checked_div(cycles * u128::from(Ticks::NANOS));
    SCALE.rate.store(rate.and_then(|rate| rate.try_into().ok()).unwrap_or(0), Relaxed);
}

#[inline]
pub fn now() -> Ticks {
    if SCALE.rate.load(Relaxed) == 0 { from_kernel() } else { now_or_zero() }
}

/// The time by the counter, or zero where that is not in use. It has no branch and calls nothing.
#[inline(always)]
pub fn now_or_zero() -> Ticks {
    let (origin, rate) = (SCALE.origin.load(Relaxed), SCALE.rate.load(Relaxed));
    let cycles = counter::read().wrapping_sub(origin);
    Ticks(((u128::from(cycles) * u128::from(rate)) >> 64) as u64)
}

#[cold]
fn from_kernel() -> Ticks {
    Ticks::from_nanos(origin().instant.elapsed().as_nanos() as u64)
}

pub fn source() -> &'static str {
    if SCALE.rate.load(Relaxed) == 0 { "monotonic" } else { counter::NAME }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_counter_keeps_step_with_the_kernel() {
        start();
        calibrate();
        assert_eq!(source() == counter::NAME, counter::is_reliable());
        std::thread::sleep(Duration::from_millis(50));
        let (before, ours, after) = (from_kernel(), now(), from_kernel());
        let slack = Ticks(after.0 / 1000);
        assert!(before <= ours + slack && ours <= after + slack, "{before:?} {ours:?} {after:?}");
    }
}
