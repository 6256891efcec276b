//! Spells single values, keys and comments in TOML.

use std::time::Duration;

use toml_writer::{ToTomlKey, ToTomlValue, TomlKeyBuilder, TomlStringBuilder};
use tracecast_text::{format_duration, format_size};

use crate::{Distribution, Time};

/// Keys with their values already spelled.
pub(super) type Entries = Vec<(&'static str, String)>;

pub(super) fn quoted(text: &str) -> String {
    TomlStringBuilder::new(text).as_basic().to_toml_value()
}

pub(super) fn key(name: &str) -> String {
    let key = TomlKeyBuilder::new(name);
    key.as_unquoted().unwrap_or_else(|| key.as_basic()).to_toml_key()
}

/// The shortest digits that read back as the same number.
pub(super) fn number(value: f64) -> String {
    if value == 0.0 || (1e-6..1e15).contains(&value) {
        value.to_string()
    } else {
        format!("{value:e}")
    }
}

pub(super) fn duration(time: Duration) -> String {
    quoted(&format_duration(time))
}

pub(super) fn size(bytes: u64) -> String {
    quoted(&format_size(bytes))
}

pub(super) fn pairs(entries: &[(impl AsRef<str>, String)]) -> String {
    let pairs = entries.iter().map(|(name, value)| format!("{} = {value}", key(name.as_ref())));
    pairs.collect::<Vec<_>>().join(", ")
}

pub(super) fn inline_table(entries: &[(impl AsRef<str>, String)]) -> String {
    format!("{{ {} }}", pairs(entries))
}

/// The keys that describe `shape`; none if it is the `default`.
pub(super) fn shape(shape: &Distribution, default: &Distribution) -> Entries {
    let named = |name| ("distribution", quoted(name));
    match shape {
        _ if shape == default => Vec::new(),
        Distribution::Deterministic => vec![named("deterministic")],
        Distribution::Exponential => vec![named("exponential")],
        Distribution::Hyperexponential { scv } => {
            vec![named("hyperexponential"), ("scv", number(*scv))]
        }
        Distribution::Empirical(values) => {
            let values: Vec<String> = values.iter().copied().map(duration).collect();
            vec![named("empirical"), ("values", format!("[{}]", values.join(", ")))]
        }
    }
}

/// The mean under `key`, and its shape's keys beside it.
pub(super) fn time(key: &'static str, time: &Time, default: &Distribution) -> Entries {
    [vec![(key, duration(time.mean))], shape(&time.distribution, default)].concat()
}

/// A time as one value, for a table that holds several.
pub(super) fn lone_time(value: &Time) -> String {
    match value.distribution {
        Distribution::Exponential => duration(value.mean),
        _ => inline_table(&time("mean", value, &Distribution::Exponential)),
    }
}

/// Comment lines of their own.
pub(super) fn comment_above(out: &mut String, indent: &str, comment: &str) {
    for line in comment.lines() {
        out.push_str(format!("{indent}# {}", line.replace(char::is_control, " ")).trim_end());
        out.push('\n');
    }
}

/// A line with its comment: beside it if that is one line, and else above.
pub(super) fn line(out: &mut String, indent: &str, text: &str, comment: &str) {
    let beside = comment.lines().count() == 1;
    if !beside {
        comment_above(out, indent, comment);
    }
    out.push_str(indent);
    out.push_str(text);
    if beside { comment_above(out, "  ", comment) } else { out.push('\n') }
}
