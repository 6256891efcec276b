//! The columns that named metrics add to a table.

use super::Column;
use crate::Time;
use crate::analysis::counters::{CPI, PER_1000, PER_CPU_MS, ratio_of};
use crate::analysis::metrics::{MeanUsed, Used, Values};
use crate::format::{MISSING, grouped, number, or_missing};

/// A row's cells under their headings. All rows of a report have the same headings.
#[derive(Clone, Debug, Default)]
pub struct MetricCells {
    pub headings: Vec<String>,
    pub cells: Vec<String>,
}

impl MetricCells {
    /// A count that has a ratio is shown as that. The others are divided by `divisor`.
    pub fn new(metrics: &Values, ratios: &Values, divisor: u64) -> Self {
        let mut row = Self::default();
        for (name, value) in &metrics.0 {
            match ratio_of(name).filter(|(ratio, _)| ratios.has(ratio)) {
                Some((ratio, _)) => row.push("", &ratio, ratios.get(&ratio)),
                None => row.push("", name, value.map(|value| value / divisor.max(1) as f64)),
            }
        }
        row
    }

    pub fn of(used: &Used, divisor: u64) -> Self {
        let mut row = Self::new(&used.metrics, &used.ratios, divisor);
        for (name, value) in &used.self_metrics.0 {
            row.push("self ", name, value.map(|value| value / divisor.max(1) as f64));
        }
        row
    }

    pub fn of_means(used: &MeanUsed) -> Self {
        let mut row = Self::new(&used.mean_metrics, &used.ratios, 1);
        let missing = row.cells.iter_mut().filter(|cell| *cell == MISSING);
        missing.for_each(|cell| *cell = "unavailable".to_owned());
        row
    }

    fn push(&mut self, prefix: &str, name: &str, value: Option<f64>) {
        self.headings.push(format!("{prefix}{}", metric_heading(name)));
        self.cells.push(or_missing(value.map(|value| metric_figure(name, value))));
    }

    pub fn columns(&self) -> Vec<Column<'_>> {
        self.headings.iter().map(|heading| Column::Figure(heading)).collect()
    }
}

/// `page faults`, `task clock`, `CPI`, `branch misses/1k`.
pub fn metric_heading(name: &str) -> String {
    match name {
        CPI => "CPI".to_owned(),
        _ => name
            .trim_end_matches("_ns")
            .replace(PER_1000, "/1k")
            .replace(PER_CPU_MS, "/ms")
            .replace("cache_load_", "cache_")
            .replace('_', " "),
    }
}

pub fn metric_figure(name: &str, value: f64) -> String {
    if name.ends_with("_ns") {
        Time(value).to_string()
    } else if value.fract() == 0.0 && name != CPI && !name.ends_with(PER_1000) {
        grouped(value as u64)
    } else {
        number(value)
    }
}
