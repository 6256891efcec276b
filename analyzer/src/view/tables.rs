//! The columns of each table that both a command and the report show.
//!
//! A column is one line here. CSV and JSON need none: theirs are the fields of the row's type.

pub mod forecast;
pub mod memory;
pub mod programs;
pub mod recording;
pub mod requests;
pub mod samples;
pub mod summary;
