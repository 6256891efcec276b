//! Numbers as people read them.

use crate::Time;

/// Stands for a figure that was not measured.
pub const MISSING: &str = "-";

/// `1,234,567`.
pub fn grouped(count: u64) -> String {
    let digits = count.to_string();
    let mut text = String::new();
    for (index, digit) in digits.char_indices() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// `1 request`, `2,000 requests`.
pub fn quantity(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// A mean count, with two decimals while they matter.
pub fn number(value: f64) -> String {
    match value {
        0.0 => "0".to_owned(),
        ..0.005 => "<0.01".to_owned(),
        ..1000.0 => format!("{value:.2}"),
        _ => grouped(value.round() as u64),
    }
}

pub fn percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}

pub fn or_missing(figure: Option<impl ToString>) -> String {
    figure.map_or_else(|| MISSING.to_owned(), |figure| figure.to_string())
}

/// A time, after a `~` if it is smaller than its uncertainty.
pub fn estimate(time: Time, uncertainty: Time) -> String {
    format!("{}{time}", if time < uncertainty { "~" } else { "" })
}
