//! The time-stamp counter of x86-64.

use std::arch::x86_64::{__cpuid, _rdtsc};

pub const NAME: &str = "tsc";

/// Whether it runs at one rate on all cores. The kernel has tested that if it keeps time by it.
pub fn is_reliable() -> bool {
    const POWER_MANAGEMENT: u32 = 0x8000_0007;
    const INVARIANT: u32 = 1 << 8;
    __cpuid(0x8000_0000).eax >= POWER_MANAGEMENT
        && __cpuid(POWER_MANAGEMENT).edx & INVARIANT != 0
        && super::kernel_keeps_time_by(NAME)
}

#[inline(always)]
pub fn read() -> u64 {
    // SAFETY: every x86-64 processor has the instruction, and it touches no memory.
    unsafe { _rdtsc() }
}
