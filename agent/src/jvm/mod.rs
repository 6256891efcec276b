//! The raw JVM, behind a safe face. [`entry`] and [`natives`] are the ways in; [`Env`] (JNI) and
//! [`Tools`] (JVMTI) are the ways out.

#![allow(unsafe_code)]

pub mod allocation;
mod class_cache;
mod copies;
mod declared;
mod entry;
mod env;
mod events;
mod getter;
pub mod heap;
mod natives;
mod parameters;
pub mod probe_class;
mod reference;
mod tools;
pub mod transitions;

use std::fmt;

pub use class_cache::ClassCache;
pub use copies::another_copy_is_loaded;
pub use env::Env;
pub use events::{Capability, Event, Vm, connect, tools};
pub use getter::{Field, Getter, TextArgument};
pub use reference::{Global, Local, Object, Weak};
pub use tools::{Identity, MethodHandle, Tag, Tools};

/// A call into the JVM that failed.
#[derive(Clone, Debug)]
pub struct Error {
    doing: &'static str,
    cause: String,
}

impl Error {
    pub fn new(doing: &'static str, cause: impl fmt::Display) -> Self {
        Self { doing, cause: cause.to_string() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} failed with {}", self.doing, self.cause)
    }
}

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
