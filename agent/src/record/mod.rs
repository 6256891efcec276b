//! From probes to events. Everything here runs on the application's threads.
//!
//! A thread reaches its [`Recorder`] through [`thread`]. The recorder times each event with a
//! [`stopwatch`], appends it to a [`log`], and sends the log on when it is full or the thread
//! leaves its [`Request`]. It goes into the [`outbox`], which the writer polls. [`state`] says whether
//! requests may begin.

mod allocated;
mod allowance;
mod answers;
pub mod bytecodes;
pub mod carrier_waits;
pub mod edges;
pub mod expanded;
pub mod gate;
pub mod java_logging;
pub mod java_names;
pub mod log;
mod log_memory;
#[cfg(test)]
mod log_tests;
mod marked;
mod notes;
pub mod open_segments;
pub mod outbox;
pub mod overhead;
mod permits;
pub mod probe_cost;
mod rare;
mod recorder;
mod request;
pub mod sampling;
pub mod segment;
mod shards;
pub mod skipped_calls;
mod stack_mark;
pub mod stack_table;
pub mod state;
mod stopwatch;
pub mod texts;
pub mod thread;
pub mod virtual_threads;

pub use answers::Answer;
pub use marked::Marked;
pub use notes::{Armed, Borrowed, Frame, Hold, JdbcCall, Notes, Polled};
pub use permits::{Permit, Permits};
pub use recorder::long_waits::{LongWait, Nesting};
pub use recorder::{CallDepth, CallMeter, Recorder, set_call_meters};
pub use request::{HttpName, Name, Request, Suspension};
pub use segment::Origin;
pub use shards::Shards;
pub use stack_mark::StackMark;
