//! Stands before a function of any signature, variadic ones included, on x86-64 System V.
//!
//! It saves the registers that may hold arguments, asks [`enter`] for a plan, copies the
//! arguments that are on the stack, and calls the function. No return address is changed, so
//! debuggers, profilers and shadow stacks see an ordinary frame. All of it is in the library's own
//! text: nothing is generated.

use std::arch::naked_asm;

use super::leave;
use super::plan::{ENTRANCES, enter};

pub const INTEGER_REGISTERS: usize = 6;
/// An entrance is `mov r11d, NUMBER` and a `jmp`. No argument is passed in that register.
pub const ENTRANCE_BYTES: usize = 11;

/// Below `rbp` are the ticket at -8, `rax` at -16, six integer registers from -64, and the low halves
/// of eight vector registers from -128. JNI has no wider values. `al` counts a variadic call's floats.
#[unsafe(naked)]
pub unsafe extern "C" fn trampoline() {
    naked_asm!(
        ".cfi_startproc",
        ".set .Ltracecast_entrance, 0",
        ".rept {entrances}",
        ".byte 0x41, 0xbb",
        ".long .Ltracecast_entrance",
        ".byte 0xe9",
        ".long ({entrances} - 1 - .Ltracecast_entrance) * {entrance_bytes}",
        ".set .Ltracecast_entrance, .Ltracecast_entrance + 1",
        ".endr",
        "push rbp",
        ".cfi_def_cfa_offset 16",
        ".cfi_offset rbp, -16",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        "sub rsp, 128",
        "mov [rbp - 16], rax",
        "mov [rbp - 64], rdi",
        "mov [rbp - 56], rsi",
        "mov [rbp - 48], rdx",
        "mov [rbp - 40], rcx",
        "mov [rbp - 32], r8",
        "mov [rbp - 24], r9",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        "movq qword ptr [rbp - 128 + 8 * \\n], xmm\\n",
        ".endr",
        "mov esi, r11d",
        "lea rdx, [rbp - 64]",
        "call {enter}",
        "mov r11, rax",
        "mov [rbp - 8], edx",
        "shr rdx, 32",
        "jz 3f",
        // The stack has to be aligned to 16 bytes at the call.
        "test dl, 1",
        "jz 2f",
        "push rax",
        "2:",
        "push qword ptr [rbp + 8 + 8 * rdx]",
        "dec edx",
        "jnz 2b",
        "3:",
        "mov rax, [rbp - 16]",
        "mov rdi, [rbp - 64]",
        "mov rsi, [rbp - 56]",
        "mov rdx, [rbp - 48]",
        "mov rcx, [rbp - 40]",
        "mov r8, [rbp - 32]",
        "mov r9, [rbp - 24]",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        "movq xmm\\n, qword ptr [rbp - 128 + 8 * \\n]",
        ".endr",
        "cmp dword ptr [rbp - 8], 0",
        "jne 4f",
        ".cfi_remember_state",
        "leave",
        ".cfi_def_cfa rsp, 8",
        ".cfi_restore rbp",
        "jmp r11",
        "4:",
        ".cfi_restore_state",
        "call r11",
        "mov [rbp - 16], rax",
        "movq qword ptr [rbp - 128], xmm0",
        "mov rdi, [rbp - 64]",
        "mov esi, [rbp - 8]",
        "call {leave}",
        "mov rax, [rbp - 16]",
        "movq xmm0, qword ptr [rbp - 128]",
        "leave",
        ".cfi_def_cfa rsp, 8",
        ".cfi_restore rbp",
        "ret",
        ".cfi_endproc",
        entrances = const ENTRANCES,
        entrance_bytes = const ENTRANCE_BYTES,
        enter = sym enter,
        leave = sym leave,
    )
}
