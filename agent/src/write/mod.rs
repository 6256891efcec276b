//! From the threads' buffers to the trace file.
//!
//! The application's threads leave things in the outbox. The [`writer`] thread
//! polls it, adds what it samples of the process and the machine, and is the only one to touch
//! the file.

pub mod costs;
mod destination;
mod earlier;
mod files;
pub mod header;
mod machine;
mod names;
pub mod paths;
pub mod progress;
mod running;
mod slow_filter;
mod space;
mod stacks;
mod threads;
mod trace;
mod unended;
mod watched;
pub mod writer;

pub use destination::{Destination, FileError};
