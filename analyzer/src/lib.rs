//! Turns traces into figures, and is all of the `tracecast` command.
//!
//! [`Traces`] reads the records of each file and gives their names one table. [`Traces::replay`]
//! then streams the requests, each as a small tree of calls, to an [`analysis`], which returns
//! plain data. A view prints that data as text, JSON, CSV or HTML.

#![forbid(unsafe_code)]

pub mod analysis;
pub mod cli;
pub mod collect;
pub mod format;
pub mod input;
mod live;
mod view;
pub mod walk;

pub use format::Time;
pub use input::{Options, Traces, Window};
