//! Numbers as people read them.

use chrono::DateTime;

use super::Time;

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

/// `1.23`, `12.3`, `123`.
pub fn three_digits(value: f64) -> String {
    let decimals = match value.abs() {
        ..9.995 => 2,
        ..99.95 => 1,
        _ => 0,
    };
    format!("{value:.decimals$}")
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

/// A figure, after a `≈` if it is scaled up from a sample of requests.
pub fn about(is_estimate: bool, figure: impl ToString) -> String {
    let figure = figure.to_string();
    if is_estimate && figure != MISSING { format!("≈{figure}") } else { figure }
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// From seconds since 1970.
pub fn utc(seconds: u64) -> String {
    or_missing(i64::try_from(seconds).ok().and_then(DateTime::from_timestamp_secs))
}

#[cfg(test)]
mod tests {
    #[test]
    fn dates_are_right_around_a_leap_day() {
        assert_eq!(super::utc(0), "1970-01-01 00:00:00 UTC");
        assert_eq!(super::utc(1_709_251_199), "2024-02-29 23:59:59 UTC");
        assert_eq!(super::utc(1_709_251_200), "2024-03-01 00:00:00 UTC");
    }
}
