//! The heap: what requests allocate, what the collector does, and what leaks.

#![forbid(unsafe_code)]

mod figures;

mod leaks;
mod live;
mod requests;
mod sampling;
mod trade;
