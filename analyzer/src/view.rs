//! Prints what the analyses return. Text is laid out by each command; JSON and CSV come straight
//! from the data.

mod csv;
pub mod explanation;
pub mod export;
pub mod forecast;
mod metrics;
mod page;
pub mod recording;
pub mod report;
pub mod screen;
mod table;
pub mod tables;
pub mod terminal;

use std::fmt::Write;

use anyhow::Result;
use serde::Serialize;

pub use csv::csv;
pub use metrics::{MetricCells, metric_figure, metric_heading};
pub use page::{Column, Page, Tone};
pub use table::{Cell, Table};

use crate::format::steers_terminal;

/// Indented JSON in which no character can steer a terminal.
pub fn json(data: &impl Serialize) -> Result<String> {
    let text = serde_json::to_string_pretty(data)?;
    let mut safe = String::with_capacity(text.len() + 1);
    for c in text.chars() {
        if c != '\n' && steers_terminal(c) {
            write!(safe, "\\u{:04x}", u32::from(c))?;
        } else {
            safe.push(c);
        }
    }
    Ok(safe + "\n")
}
