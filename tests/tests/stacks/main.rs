//! The stack sampler, judged by the records that it writes.
//!
//! The programs work until their stdin closes, and a test waits until it has seen enough samples.

#![forbid(unsafe_code)]

mod samples;

mod hazards;
mod requests;
