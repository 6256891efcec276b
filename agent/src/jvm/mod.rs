//! The raw JVM, behind a safe face. [`Env`] is JNI, and [`Tools`] is JVMTI.

#![allow(unsafe_code)]

mod accessor;
pub mod allocation;
mod callees;
mod class_cache;
pub mod compiled_code;
mod copies;
mod declared;
mod env;
mod events;
mod getter;
pub mod heap;
pub mod jobs;
pub mod listener_classes;
mod members;
mod method_name;
pub mod monitors;
mod native_methods;
pub mod nmethod;
mod parameters;
pub mod probe_class;
mod reference;
pub mod stacks;
pub mod thread_name;
mod tools;
mod vm_structs;

use std::fmt;

pub use accessor::{Accessor, Value};
pub use class_cache::ClassCache;
pub use copies::another_copy_is_loaded;
pub use env::Env;
pub(crate) use env::jni;
pub use events::{Callbacks, Capability, Event, ThreadCallback, Vm, connect, tools};
pub use getter::{Field, Getter};
pub use method_name::MethodName;
pub(crate) use native_methods::handle;
pub use reference::{Global, Local, Object, Weak};
pub(crate) use tools::jvmti;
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
