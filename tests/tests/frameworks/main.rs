//! The agent on real frameworks. Each program in `java-harness/frameworks` sends itself requests
//! and measures them, and the trace must agree.

#![forbid(unsafe_code)]

mod truth;

mod clients;
mod event_loops;
mod jobs;
mod servers;
