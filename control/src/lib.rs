//! Settings, method patterns and rules, shared by the agent and the command.
//!
//! This crate runs inside the traced JVM, so it never panics and never prints.

#![forbid(unsafe_code)]

mod counters;
mod glob;
pub mod hook;
mod memory;
mod pattern;
mod place;
pub mod protocol;
mod rules;
mod settings;
pub mod trace_file;
pub mod waits;

pub use counters::Counter;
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
pub use tracecast_text::{
    Diagnostic, UnitError, document, format_duration, format_size, parse_duration, parse_size,
    read_text, unknown_name,
};

/// A wrong setting or rule.
pub type SettingsError = Diagnostic;
