//! From the threads' buffers to the trace file.
//!
//! The application's threads leave things in the [`outbox`], and wake nobody. The writer thread
//! polls it, adds what it samples of the process and the machine, and is the only one to touch
//! the file.

mod file;
pub mod header;
mod machine;
pub mod outbox;
pub mod pauses;
pub mod running;
pub mod texts;
pub mod threads;
mod writer;

pub use file::open;
pub use writer::Writer;
