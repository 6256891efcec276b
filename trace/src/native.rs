//! The records of `task=native`: totals of the transitions between Java and native code.
//!
//! They cover every thread, in a request or not. Within a request the same calls are events too.

use serde::{Deserialize, Serialize};

use crate::{MethodId, ThreadId, Ticks};

/// How the transitions were watched. The last record counts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NativeWatch {
    /// Whether the agent has code for this processor. Without it, only wrapped native methods and
    /// the upcalls that are not variadic are seen.
    pub has_stubs: bool,
    /// The fixed cost that transitions add to each interval in native code, in nanoseconds.
    pub native_ns: Option<f64>,
    /// And to each interval in Java.
    pub java_ns: Option<f64>,
}

/// Where a native method's code is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NativeLibrary {
    pub method: MethodId,
    /// The name of the file, without its folder.
    pub library: String,
}

/// A native method whose calls may have gone uncounted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NativeUnseen {
    /// With dots.
    pub class: String,
    pub name: String,
    pub descriptor: String,
    pub cause: UnseenCause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum UnseenCause {
    /// Its class was loaded before the agent began to watch, so it may have been bound by then.
    LoadedEarlier,
    /// The agent has no stubs for this processor.
    NoStubs,
    /// All stubs were taken.
    OutOfStubs,
}

/// What a thread has done since its previous record.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NativeUsage {
    pub at: Ticks,
    pub thread: NativeThread,
    /// All its CPU time, the figures below included.
    pub cpu: Ticks,
    /// What the agent timed as its own, unless a request's events say so already.
    pub agent_cpu: Ticks,
    pub accounts: Vec<NativeAccount>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum NativeThread {
    Platform {
        id: ThreadId,
        name: String,
    },
    /// All carriers of virtual threads, with what ran on them.
    Carriers,
    /// Threads that ended too fast after one another to be listed.
    #[default]
    Others,
}

/// The calls of one method from one caller. Their times leave out the transitions within them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NativeAccount {
    pub place: Place,
    pub calls: u64,
    /// The calls whose caller was looked up. The others are taken to have the caller of the last one.
    pub sampled_calls: u64,
    /// How often the thread came into this place, by a call or by a return.
    pub transitions: u64,
    pub wall: Ticks,
    pub cpu: Ticks,
}

/// Where a thread is, by its last transition.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Place {
    /// In Java code, below any native method.
    #[default]
    Java,
    /// In the native code that attached the thread to the JVM, below any upcall.
    Host,
    Native {
        method: MethodId,
        caller: Option<MethodId>,
    },
    /// In Java code that native code has called. The caller is the native method, if one is known.
    Upcall {
        method: MethodId,
        caller: Option<MethodId>,
    },
}

impl NativeAccount {
    pub fn add(&mut self, other: &Self) {
        self.calls = self.calls.saturating_add(other.calls);
        self.sampled_calls = self.sampled_calls.saturating_add(other.sampled_calls);
        self.transitions = self.transitions.saturating_add(other.transitions);
        self.wall += other.wall;
        self.cpu += other.cpu;
    }
}
