//! Stands before a function of any signature, variadic ones included, on AArch64 Linux.
//!
//! It works as the one for x86-64 does. Linux passes a variadic call's arguments as it does any
//! others, and gives each that is on the stack a word.

use std::arch::naked_asm;

use super::leave;
use super::plan::{ENTRANCES, enter};

pub const INTEGER_REGISTERS: usize = 8;
/// An entrance is `mov w9, NUMBER` and a `b`. No argument is passed in that register.
pub const ENTRANCE_BYTES: usize = 8;

/// Above `x29` are eight integer registers from 16, the low halves of eight vector registers from
/// 80, the ticket at 144, and the caller's arguments from 160. JNI has no wider values.
#[unsafe(naked)]
pub unsafe extern "C" fn trampoline() {
    naked_asm!(
        ".cfi_startproc",
        ".set .Ltracecast_entrance, 0",
        ".rept {entrances}",
        "movz w9, #.Ltracecast_entrance",
        "b 5f",
        ".set .Ltracecast_entrance, .Ltracecast_entrance + 1",
        ".endr",
        "5:",
        "stp x29, x30, [sp, #-160]!",
        ".cfi_def_cfa_offset 160",
        ".cfi_offset x29, -160",
        ".cfi_offset x30, -152",
        "mov x29, sp",
        ".cfi_def_cfa_register x29",
        "stp x0, x1, [x29, #16]",
        "stp x2, x3, [x29, #32]",
        "stp x4, x5, [x29, #48]",
        "stp x6, x7, [x29, #64]",
        "stp d0, d1, [x29, #80]",
        "stp d2, d3, [x29, #96]",
        "stp d4, d5, [x29, #112]",
        "stp d6, d7, [x29, #128]",
        "mov w1, w9",
        "add x2, x29, #16",
        "bl {enter}",
        // A function that guards its entry against stray jumps takes one through this register.
        "mov x16, x0",
        "str w1, [x29, #144]",
        "lsr x10, x1, #32",
        "cbz x10, 3f",
        // The stack has to be aligned to 16 bytes at all times.
        "add x11, x10, #1",
        "lsr x11, x11, #1",
        "sub sp, sp, x11, lsl #4",
        "add x12, x29, #160",
        "2:",
        "sub x10, x10, #1",
        "ldr x11, [x12, x10, lsl #3]",
        "str x11, [sp, x10, lsl #3]",
        "cbnz x10, 2b",
        "3:",
        "ldp x0, x1, [x29, #16]",
        "ldp x2, x3, [x29, #32]",
        "ldp x4, x5, [x29, #48]",
        "ldp x6, x7, [x29, #64]",
        "ldp d0, d1, [x29, #80]",
        "ldp d2, d3, [x29, #96]",
        "ldp d4, d5, [x29, #112]",
        "ldp d6, d7, [x29, #128]",
        "ldr w9, [x29, #144]",
        "cbnz w9, 4f",
        ".cfi_remember_state",
        "mov sp, x29",
        "ldp x29, x30, [sp], #160",
        ".cfi_def_cfa sp, 0",
        ".cfi_restore x29",
        ".cfi_restore x30",
        "br x16",
        "4:",
        ".cfi_restore_state",
        "blr x16",
        "str x0, [x29, #24]",
        "str d0, [x29, #80]",
        "ldr x0, [x29, #16]",
        "ldr w1, [x29, #144]",
        "bl {leave}",
        "ldr x0, [x29, #24]",
        "ldr d0, [x29, #80]",
        "mov sp, x29",
        "ldp x29, x30, [sp], #160",
        ".cfi_def_cfa sp, 0",
        ".cfi_restore x29",
        ".cfi_restore x30",
        "ret",
        ".cfi_endproc",
        entrances = const ENTRANCES,
        enter = sym enter,
        leave = sym leave,
    )
}
