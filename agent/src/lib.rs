//! The JVMTI agent, `libtracecast.so`. Its folders follow the data:
//!
//! - [`select`] decides which methods get probes, and rewrites their classes as they load.
//! - [`record`] turns probes into events, in a buffer of the calling thread.
//! - [`hooks`] gives some calls a meaning: a request starts, SQL runs, work is handed off.
//! - [`counters`] reads perf events around requests and phases.
//! - [`native`] counts the crossings between Java and native code.
//! - [`write`] takes the buffers to the trace file, on a thread of its own.
//!
//! A [`session`] is one stretch of all that, which [`manage`] starts and stops for a client, and
//! which the [`budget`] keeps cheap.
//! Beneath them, [`jvm`] is the only module that touches the raw JVM, and [`clock`] tells the time.

mod budget;
mod calibration;
mod clock;
mod counters;
mod failure;
mod hooks;
mod housekeeper;
mod jvm;
mod lifecycle;
mod manage;
mod memory;
mod method_events;
mod native;
mod record;
mod select;
mod session;
mod write;
