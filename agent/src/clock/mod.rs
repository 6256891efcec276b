//! The three clocks: wall time, a thread's CPU time, and its time in the run queue.

#![allow(unsafe_code)]

pub mod compilers;
#[cfg_attr(target_arch = "x86_64", path = "counter_x86.rs")]
#[cfg_attr(target_arch = "aarch64", path = "counter_arm.rs")]
#[cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), path = "counter_none.rs")]
mod counter;
pub mod cpu;
pub mod named_threads;
pub mod run_queue;
pub mod scheduler;
pub mod ticker;
mod wall;

pub use wall::{now, now_or_zero, source, start, started};

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
fn kernel_keeps_time_by(counter: &str) -> bool {
    let source = "/sys/devices/system/clocksource/clocksource0/current_clocksource";
    std::fs::read_to_string(source).is_ok_and(|name| name.trim() == counter)
}

/// What `System.nanoTime` gives.
pub fn java_nanos() -> i64 {
    cpu::read(libc::CLOCK_MONOTONIC).unwrap_or_default().0.cast_signed()
}

/// Measures the clocks themselves. The later after [`start`], the more exact.
pub fn calibrate() {
    wall::calibrate();
    cpu::calibrate();
}
