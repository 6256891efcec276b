//! What the processor's counters say in relation to each other.

use super::metrics::Values;

pub const INSTRUCTIONS: &str = "instructions";
pub const CYCLES: &str = "cycles";
pub const CPI: &str = "cpi";
/// Follows the name of a count of misses.
pub const PER_1000: &str = "_per_1000_instructions";
/// Follows the name of a count that is set against CPU time.
pub const PER_CPU_MS: &str = "_per_cpu_ms";

/// The name of the ratio that a metric gives with the instructions, and its scale.
pub fn ratio_of(metric: &str) -> Option<(String, f64)> {
    match metric {
        CYCLES => Some((CPI.to_owned(), 1.0)),
        _ => metric.ends_with("_misses").then(|| (format!("{metric}{PER_1000}"), 1000.0)),
    }
}

/// Cycles per instruction, and each kind of misses per 1,000 instructions.
pub fn ratios(metrics: &Values) -> Values {
    if !metrics.has(INSTRUCTIONS) {
        return Values::default();
    }
    let instructions = metrics.get(INSTRUCTIONS).filter(|&count| count > 0.0);
    let ratios = metrics.0.iter().filter_map(|(name, value)| {
        let (name, scale) = ratio_of(name)?;
        Some((name.into(), value.zip(instructions).map(|(value, per)| value * scale / per)))
    });
    Values(ratios.collect())
}
