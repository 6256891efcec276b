//! Counts the calls that pass a probe without being recorded: outside requests, and in unsampled
//! requests.
//!
//! The gate keeps those from the agent, so their cost is unseen. For a moment it is opened
//! for all threads, and each call is counted as it is turned away.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use tracecast_trace::MethodId;

use super::{Request, gate};

const STEP: Duration = Duration::from_millis(10);
/// It goes on until it has seen the rarer kinds of request too, but it slows each one that it sees.
const WANTED_REQUESTS: u64 = 100;
const LONGEST: Duration = Duration::from_millis(100);
/// With fewer requests than this, their number says too little of how much the counting slowed them.
const LEAST_REQUESTS: u64 = 3;
const SLOTS: usize = 1 << 16;

static IS_OPEN: AtomicBool = AtomicBool::new(false);
/// A method in the high half, and its count in the low. The first method to claim a slot keeps it.
static COUNTS: [AtomicU64; SLOTS] = [const { AtomicU64::new(0) }; SLOTS];

#[derive(Clone, Copy, Debug, Default)]
pub struct Passing {
    /// As counted.
    pub calls: u32,
    /// At the server's usual pace.
    pub per_second: f64,
}

pub fn count(method: MethodId) {
    if IS_OPEN.load(Relaxed) {
        let (slot, own) = (&COUNTS[method.0 as usize % SLOTS], u64::from(method.0));
        let held = slot.load(Relaxed);
        // A count that two threads race for is lost, which is cheaper than making them take turns.
        if held == 0 || held >> 32 == own {
            slot.store((held | own << 32) + 1, Relaxed);
        }
    }
}

pub fn take(requests_per_second: f64) -> FxHashMap<MethodId, Passing> {
    let (began, before) = (Instant::now(), Request::started_so_far());
    IS_OPEN.store(true, Relaxed);
    let open = gate::open_for_all();
    while Request::started_so_far() - before < WANTED_REQUESTS && began.elapsed() < LONGEST {
        std::thread::sleep(STEP);
    }
    drop(open);
    IS_OPEN.store(false, Relaxed);
    let (seconds, requests) = (began.elapsed().as_secs_f64(), Request::started_so_far() - before);
    let by_requests = (requests >= LEAST_REQUESTS).then(|| requests_per_second / requests as f64);
    let rate = by_requests.unwrap_or(1.0 / seconds);
    let used = COUNTS.iter().filter(|slot| slot.load(Relaxed) != 0);
    let entry = |held: u64| {
        let calls = held as u32;
        (MethodId((held >> 32) as u32), Passing { calls, per_second: f64::from(calls) * rate })
    };
    used.map(|slot| entry(slot.swap(0, Relaxed))).collect()
}
