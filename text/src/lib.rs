//! Reads what people write: text files, TOML documents, durations and sizes, with errors that point
//! at the mistake.
//!
//! This crate runs inside the traced JVM, so it never panics and never prints.

#![forbid(unsafe_code)]

mod diagnostic;
pub mod document;
mod text_file;
mod units;

pub use diagnostic::{Diagnostic, unknown_name};
pub use text_file::read_text;
pub use units::{UnitError, format_duration, format_size, parse_duration, parse_size};
