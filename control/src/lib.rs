//! Settings, method patterns and rules, shared by the agent and the command.
//!
//! This crate runs inside the traced JVM, so it never panics and never prints.

#![forbid(unsafe_code)]

mod counters;
mod diagnostic;
pub mod document;
mod glob;
pub mod hook;
mod memory;
mod pattern;
mod place;
pub mod protocol;
mod rules;
mod settings;
mod text_file;
pub mod trace_file;
mod units;

pub use counters::Counter;
pub use diagnostic::{Diagnostic, unknown_name};
pub use glob::Glob;
pub use memory::{FullGc, MemorySettings, array_name};
pub use pattern::{Pattern, PatternError};
pub use place::Place;
pub use rules::{
    CategoryRule, Naming, PathPattern, Rules, TransactionRule, Wait, is_remote_category,
    looks_dispatched,
};
pub use settings::{
    ConfigFile, Level, Probes, Rotation, SETTINGS, Setting, SettingKind, Settings, Task, Timing,
};
pub use text_file::read_text;
pub use units::{UnitError, format_duration, format_size, parse_duration, parse_size};

/// A wrong setting or rule.
pub type SettingsError = Diagnostic;
