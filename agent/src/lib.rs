//! The JVMTI agent, `libtracecast.so`. A folder uses only those below it:
//!
//! - [`entry`] is what the JVM calls.
//! - [`manage`] is the socket by which a client starts and stops tracing.
//! - [`session`] starts, ticks and stops one period of tracing, and keeps it within the budget.
//! - [`collect`] has a folder for each kind of data: requests, memory, native code, counters.
//! - [`write`] takes what was recorded to the trace file, on a thread of its own.
//! - [`instrument`] decides which classes change, and rewrites them.
//! - [`record`] turns probes into events, in a buffer of the calling thread.
//! - [`jvm`] is the safe face of JVMTI and JNI.
//! - [`failure`] is what happens when the agent goes wrong.
//! - [`clock`] tells the time.

mod clock;
mod collect;
mod entry;
mod failure;
mod instrument;
mod jvm;
mod manage;
mod record;
mod session;
mod write;
