//! From probes to events. Everything here runs on the application's threads.
//!
//! A thread reaches its [`Recorder`] through [`thread`]. The recorder times each event with a
//! [`stopwatch`], appends it to a [`log`], and sends the log on when it is full or the thread
//! leaves its [`Request`].

pub mod bytecodes;
pub mod gate;
pub mod lease;
pub mod log;
mod notes;
mod recorder;
mod request;
pub mod sampling;
mod segment;
mod shards;
mod stack_mark;
mod stopwatch;
pub mod thread;
pub mod virtual_threads;

pub use notes::{Armed, Borrowed, Hold, Notes};
pub use recorder::{Recorder, Token};
pub use request::{HttpName, Name, Request, Suspension};
pub use segment::Origin;
pub use shards::Shards;
pub use stack_mark::StackMark;
