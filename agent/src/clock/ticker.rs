//! A coarse clock for `timing=sampled`: a thread publishes the time now and then, and a probe reads
//! a real clock only when that has moved.

use std::io;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use tracecast_trace::Ticks;

/// The mean pause. A wake-up takes some microseconds, so this costs a few thousandths of a core.
const PERIOD: Duration = Duration::from_millis(2);

/// Every probe reads this, so it shares its cache line with nothing else.
#[repr(align(128))]
struct Ticker {
    latest: AtomicU64,
    /// Counts starts and stops, so it is odd while a thread should tick, and tells it from the last.
    turn: AtomicU64,
}

static TICKER: Ticker = Ticker { latest: AtomicU64::new(0), turn: AtomicU64::new(0) };

#[inline(always)]
pub fn latest() -> Ticks {
    Ticks(TICKER.latest.load(Relaxed))
}

/// Where Java code reads [`latest`].
pub fn address() -> u64 {
    TICKER.latest.as_ptr() as u64
}

pub fn is_running() -> bool {
    TICKER.turn.load(Relaxed) % 2 == 1
}

pub fn start() -> io::Result<()> {
    stop();
    let turn = TICKER.turn.fetch_add(1, Relaxed) + 1;
    TICKER.latest.store(super::now().0, Relaxed);
    let tick = move || {
        // Pauses from half the period to one and a half, so that no rhythm lines up with them.
        let mut phase = 0.0;
        while TICKER.turn.load(Relaxed) == turn {
            TICKER.latest.fetch_max(super::now().0, Relaxed);
            phase = (phase + std::f64::consts::SQRT_2) % 1.0;
            std::thread::sleep(PERIOD.mul_f64(0.5 + phase));
        }
    };
    let thread = std::thread::Builder::new().name("Tracecast tick".into());
    thread.spawn(tick).map(drop).inspect_err(|_| stop())
}

pub fn stop() {
    TICKER.turn.fetch_add(is_running().into(), Relaxed);
}
