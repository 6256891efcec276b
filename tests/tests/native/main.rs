//! `task=native`, on real JVMs. The programs and their C library are in `java-harness/programs/native`.
//!
//! With `--nocapture`, the tests that measure something print their figures.

mod command;
mod counts;
mod live;
mod programs;
mod shares;
mod ways;
mod wrappers;
