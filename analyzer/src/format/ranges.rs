//! A forecast's figures, with no more digits than their range supports.

use super::{MISSING, grouped};

/// The last digit that is shown stands for at most this part of the range.
const FINENESS: f64 = 5.0;
/// However wide the range, so that a small end is not rounded away.
const FEWEST_DIGITS: i32 = 2;
const MOST_DIGITS: i32 = 4;

/// `2,400 to 3,300`. The ends are rounded outwards.
pub fn rate_range(range @ [low, high]: [f64; 2]) -> String {
    joined(digits(low, range, f64::floor), digits(high, range, f64::ceil), " to ")
}

/// A figure that lies in the range.
pub fn rate_within(value: f64, range: [f64; 2]) -> String {
    digits(value, range, f64::round)
}

/// A figure that is no more than a rough bound.
pub fn roughly(value: f64) -> String {
    rate_within(value, [0.0, f64::MAX])
}

/// `1.1 to 1.4 ms`, from nanoseconds. An end is `None` if it is unstable.
pub fn time_range(low: Option<u64>, high: Option<u64>) -> String {
    match (low.map(|it| it as f64), high.map(|it| it as f64)) {
        (None, _) => "unstable".to_owned(),
        (Some(low), None) => {
            let (size, unit) = unit(low);
            format!("over {} {unit}", digits(low / size, [0.0, f64::MAX], f64::floor))
        }
        (Some(low), Some(high)) => {
            let (size, unit) = unit(high);
            format!("{} {unit}", rate_range([low / size, high / size]))
        }
    }
}

/// A time that lies in such a range.
pub fn time_within(nanos: Option<u64>, low: Option<u64>, high: Option<u64>) -> String {
    let Some(nanos) = nanos.map(|it| it as f64) else { return MISSING.to_owned() };
    if nanos == 0.0 {
        return "0".to_owned();
    }
    let (size, unit) = unit(nanos);
    let range = [low.map_or(0.0, |it| it as f64), high.map_or(f64::MAX, |it| it as f64)];
    format!("{} {unit}", rate_within(nanos / size, range.map(|end| end / size)))
}

fn unit(nanos: f64) -> (f64, &'static str) {
    match nanos {
        ..1e3 => (1.0, "ns"),
        ..1e6 => (1e3, "us"),
        ..1e9 => (1e6, "ms"),
        _ => (1e9, "s"),
    }
}

fn joined(low: String, high: String, word: &str) -> String {
    if low == high { low } else { format!("{low}{word}{high}") }
}

fn digits(value: f64, [low, high]: [f64; 2], round: fn(f64) -> f64) -> String {
    if !value.is_normal() || value < 0.0 {
        return "0".to_owned();
    }
    let power = |of: f64| of.log10().floor() as i32;
    let [finest, coarsest] = [MOST_DIGITS, FEWEST_DIGITS].map(|count| power(value) + 1 - count);
    let last = power((high - low).max(0.0) / FINENESS).clamp(finest, coarsest);
    // Dividing by a power of ten is inexact, which must not push an end a whole step outwards.
    let steps = (value / 10f64.powi(last) * 1e6).round() / 1e6;
    let rounded = round(steps) * 10f64.powi(last);
    match last {
        0.. => grouped(rounded.round() as u64),
        _ => format!("{rounded:.*}", last.unsigned_abs() as usize),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wide_range_has_few_digits_and_still_holds_its_ends() {
        assert_eq!(rate_range([2412.0, 3290.0]), "2,400 to 3,300");
        assert_eq!(rate_within(2871.3, [2412.0, 3290.0]), "2,900");
        assert_eq!(rate_range([7402.2, 7440.8]), "7,402 to 7,441");
        assert_eq!(rate_range([0.0, 12.34]), "0 to 13");
        assert_eq!(rate_range([0.3, 0.3]), "0.3000");
        assert_eq!(time_range(Some(1_123_000), Some(83_400_000)), "1.1 to 84 ms");
        assert_eq!(time_range(Some(812_000), Some(1_370_000)), "0.81 to 1.4 ms");
        assert_eq!(time_range(Some(3_279_000), None), "over 3.2 ms");
        assert_eq!(time_range(None, None), "unstable");
        assert_eq!(time_within(Some(4_567_000), Some(3_279_000), None), "4.6 ms");
    }
}
