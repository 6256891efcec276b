//! The calling thread's `errno`.

#![allow(unsafe_code)]

/// Puts `errno` back when it is dropped. The application may read it after a probe has run.
pub struct SavedErrno(*mut libc::c_int, libc::c_int);

impl SavedErrno {
    #[inline]
    pub fn new() -> Self {
        // SAFETY: the C library gives the address of this thread's errno, which is always readable.
        unsafe {
            let place = libc::__errno_location();
            Self(place, *place)
        }
    }
}

impl Drop for SavedErrno {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the raw pointer keeps this value on the thread whose errno it points to.
        unsafe { *self.0 = self.1 }
    }
}
