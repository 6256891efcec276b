//! The heap: what requests allocate, what the collector does, and what leaks.

mod figures;
mod requests;
