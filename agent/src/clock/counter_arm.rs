//! The virtual counter of AArch64's generic timer.

use std::arch::asm;

pub const NAME: &str = "cntvct";

/// It may count at only 24 MHz, and the wall clock's scale needs several counts to a tick. So each
/// is taken as this many. At 1 GHz, the highest rate, the product wraps after 36 years.
const FINER: u64 = 16;
/// A slower one is too coarse for a call's time, and the kernel's clock is no better or worse.
const LEAST_HERTZ: u64 = 10_000_000;

/// Whether the kernel keeps time by it. The architecture has it run at one rate on all cores.
pub fn is_reliable() -> bool {
    let hertz: u64;
    // SAFETY: Linux lets every process read the register, and that touches no memory.
    unsafe { asm!("mrs {}, cntfrq_el0", out(reg) hertz, options(nomem, nostack, preserves_flags)) };
    // Firmware may state a wrong rate, so the one that is used is measured.
    hertz >= LEAST_HERTZ && super::kernel_keeps_time_by("arch_sys_counter")
}

/// As with `rdtsc`, no barrier comes first: it would cost more than the few cycles that it corrects.
#[inline(always)]
pub fn read() -> u64 {
    let count: u64;
    // SAFETY: as above. Where the processor has an erratum, the kernel answers in its place.
    unsafe { asm!("mrs {}, cntvct_el0", out(reg) count, options(nomem, nostack, preserves_flags)) };
    count.wrapping_mul(FINER)
}
