//! Performance counters and phases. Software events take the same path as the processor's.

mod descriptors;
mod hardware;
mod machine;
mod phases;
mod refusals;
mod requests;
