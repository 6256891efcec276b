//! Turns traces into figures.
//!
//! [`Traces`] reads the records of each file and gives their names one table. [`Traces::replay`]
//! then streams the requests, each as a small tree of calls, to an [`analysis`], which returns
//! plain data. [`output`] prints that data as text, JSON or CSV.

#![forbid(unsafe_code)]

pub mod analysis;
pub mod calls;
mod digest;
pub mod export;
pub mod fleet;
pub mod input;
pub mod names;
pub mod output;
pub mod progress;
pub mod replay;
mod time;

pub use input::{Options, Traces, Window};
pub use time::Time;
