//! Prints what the analyses return. Text is laid out by each command; JSON and CSV come straight
//! from the data.

mod csv;
mod figures;
mod metrics;
mod names;
mod page;

use std::fmt::Write;

use anyhow::Result;
use serde::Serialize;

pub use csv::csv;
pub use figures::{
    MISSING, estimate, grouped, hex, number, or_missing, percent, quantity, three_digits, utc,
};
pub use metrics::{MetricCells, metric_figure, metric_heading};
pub use names::{printable, without_packages};
pub use page::{Column, Page, Tone};
pub use tracecast_control::Place;

/// Indented JSON in which no character can steer a terminal.
pub fn json(data: &impl Serialize) -> Result<String> {
    let text = serde_json::to_string_pretty(data)?;
    let mut safe = String::with_capacity(text.len() + 1);
    for c in text.chars() {
        if c != '\n' && names::steers_terminal(c) {
            write!(safe, "\\u{:04x}", u32::from(c))?;
        } else {
            safe.push(c);
        }
    }
    Ok(safe + "\n")
}
