//! All that a [`super::log`] shares between threads. Its test under `loom` swaps this module.

#![allow(unsafe_code)]

pub use std::sync::atomic::AtomicU64;

pub use parking_lot::Mutex;

/// # Safety
/// There is room for `bytes` at `place`, where no other thread reads or writes meanwhile.
#[inline(always)]
pub unsafe fn write(place: *mut u8, bytes: &[u8]) {
    // SAFETY: the caller vouches for the place.
    unsafe { place.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) }
}

/// # Safety
/// There are that many bytes at `place`, and nothing changes them while the result lives.
pub unsafe fn read<'a>(place: *const u8, length: usize) -> &'a [u8] {
    // SAFETY: the caller vouches for the place.
    unsafe { std::slice::from_raw_parts(place, length) }
}
