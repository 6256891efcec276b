//! What a request costs before any class changes.
//!
//! A JVM that has lost compiled code runs slower code for a while, which can cost ten times what the
//! compiling does. Only a comparison with the time before shows that.

use std::time::{Duration, Instant};

use tracecast_trace::{Baseline, Nanos};

use crate::clock::compilers::Compilers;
use crate::clock::cpu;
use crate::collect::listeners;
use crate::jvm::Env;
use crate::record::state;

const LOOK: Duration = Duration::from_millis(20);
/// A server with no request in this time is idle.
const PATIENCE: Duration = Duration::from_millis(1200);
const LONGEST: Duration = Duration::from_secs(3);
/// The first ones load the listener's classes.
const FIRST: u64 = 5;
/// The mean of exponential times is then known to within 20%, and to within 5%.
const LEAST: u64 = 25;
const ENOUGH: u64 = 400;

/// `None` if too few requests were counted.
pub fn measure(env: Env<'_>) -> Option<Baseline> {
    listeners::count_requests(env, |count| {
        let wait_for = |requests, most| {
            let began = Instant::now();
            while count() < requests && began.elapsed() < most && !state::jvm_is_dying() {
                std::thread::sleep(LOOK);
            }
            count()
        };
        let mut compilers = Compilers::new();
        let first = Some(wait_for(FIRST, PATIENCE)).filter(|&it| it >= FIRST)?;
        compilers.lap();
        let (began, before) = (Instant::now(), cpu::of_process());
        let requests = wait_for(first + ENOUGH, LONGEST) - first;
        let cpu = cpu::of_process().since(before).since(compilers.lap().cpu);
        let length = Nanos(began.elapsed().as_nanos() as u64);
        (requests >= LEAST).then_some(Baseline { length, requests, cpu })
    })?
}
