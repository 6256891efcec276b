//! The one reading of events.
//!
//! A [`Walker`] takes the fragments of one segment, and tells a [`Listener`] of its calls, waits
//! and hand-offs. It alone decides which fragments make sense, which calls are hidden, what a wait
//! is put down to, and what the probes cost. Trees, phases, timelines and models are its listeners.

mod listener;
mod probes;
mod wait;
mod walker;

pub use listener::{Clock, Exit, Fact, Hold, Listener, Step};
pub use probes::{ProbeCosts, Probes};
pub use wait::Wait;
pub use walker::Walker;

use crate::Traces;
use crate::input::TraceFile;
pub use crate::input::names::Cause;
use crate::input::names::Names;

/// What a walker needs to know of its segment's trace.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub names: &'a Names,
    pub trace: &'a TraceFile,
    pub costs: ProbeCosts,
}

impl<'a> Context<'a> {
    pub fn new(traces: &'a Traces, trace: &'a TraceFile) -> Self {
        Self { names: &traces.names, trace, costs: ProbeCosts::new(trace, traces.raw) }
    }
}
