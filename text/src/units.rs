//! Times and sizes with units, as people type them.

use std::time::Duration;

/// A time or size that could not be read. The message holds the value and the fix.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct UnitError(String);

/// Nanoseconds by unit. The micro sign and the Greek mu look alike, and both get typed.
const TIME_UNITS: [(&[&str], f64); 7] = [
    (&["ns", "nsec", "nanos", "nanosecond", "nanoseconds"], 1.0),
    (&["us", "\u{b5}s", "\u{3bc}s", "usec", "micros", "microsecond", "microseconds"], 1e3),
    (&["ms", "msec", "millis", "millisecond", "milliseconds"], 1e6),
    (&["s", "sec", "secs", "second", "seconds"], 1e9),
    (&["m", "min", "mins", "minute", "minutes"], 60e9),
    (&["h", "hr", "hour", "hours"], 3600e9),
    (&["d", "day", "days"], 86_400e9),
];

/// Each is 1024 times the one before, as in the JVM's own options.
const SIZE_UNITS: [&[&str]; 5] = [
    &["", "b", "byte", "bytes"],
    &["k", "kb", "ki", "kib"],
    &["m", "mb", "mi", "mib"],
    &["g", "gb", "gi", "gib"],
    &["t", "tb", "ti", "tib"],
];

/// Reads `250us`, `10 ms`, `10µs`, `1.5s` or `1m30s`, to the nearest nanosecond.
/// Only zero may go without a unit.
pub fn parse_duration(text: &str) -> Result<Duration, UnitError> {
    let text = trim(text);
    let refuse = |why: &str| UnitError(format!("`{text}` {why}"));
    let malformed =
        || refuse(why_malformed(text, "is not a time; write it like 250us, 10ms or 30s"));
    let (mut rest, mut nanos, mut last_scale) = (text, 0.0, f64::INFINITY);
    loop {
        let (number, unit, after) = split_quantity(rest).ok_or_else(malformed)?;
        if unit.is_empty() {
            return match (rest == text && after.is_empty(), number == 0.0) {
                (true, true) => Ok(Duration::ZERO),
                (true, false) => {
                    Err(refuse(&format!("has no unit; write \"{text}ms\" or \"{text}s\"")))
                }
                (false, _) => Err(malformed()),
            };
        }
        let known = TIME_UNITS.iter().find(|(names, _)| names.contains(&unit.as_str()));
        let &(_, scale) =
            known.ok_or_else(|| refuse("has an unknown unit; use ns, us, ms, s, m, h or d"))?;
        if scale >= last_scale {
            return Err(malformed());
        }
        (rest, nanos, last_scale) = (after, nanos + number * scale, scale);
        if rest.is_empty() {
            let nanos = to_whole(nanos).ok_or_else(|| refuse("is centuries; write a shorter time"));
            return nanos.map(Duration::from_nanos);
        }
    }
}

/// Reads `64m`, `64 MB`, `1.5GiB` or `1_000` as bytes. A `k` is 1024 bytes, however it is spelled.
pub fn parse_size(text: &str) -> Result<u64, UnitError> {
    let text = trim(text);
    let refuse = |why: &str| UnitError(format!("`{text}` {why}"));
    let Some((number, unit, "")) = split_quantity(text) else {
        return Err(refuse(why_malformed(text, "is not a size; write it like 512k, 64m or 1g")));
    };
    let power = SIZE_UNITS.iter().position(|names| names.contains(&unit.as_str()));
    let power = power.ok_or_else(|| refuse("has an unknown unit; use k, m, g or t"))?;
    to_whole(number * 1024f64.powi(power as i32))
        .ok_or_else(|| refuse("is too large; write a smaller size"))
}

/// The exact time in its largest unit up to seconds, such as `228.1us`.
pub fn format_duration(time: Duration) -> String {
    let nanos = time.as_nanos();
    let (unit, digits) = match nanos {
        0 | 1_000_000_000.. => ("s", 9),
        1_000_000.. => ("ms", 6),
        1_000.. => ("us", 3),
        _ => ("ns", 0),
    };
    let scale = 10u128.pow(digits as u32);
    let number = format!("{}.{:0digits$}", nanos / scale, nanos % scale);
    format!("{}{unit}", number.trim_end_matches('0').trim_end_matches('.'))
}

/// The exact size in the largest unit that divides it, such as `32m`.
pub fn format_size(bytes: u64) -> String {
    [("t", 40), ("g", 30), ("m", 20), ("k", 10)]
        .into_iter()
        .find(|&(_, shift)| bytes != 0 && bytes.trailing_zeros() >= shift)
        .map_or_else(|| format!("{bytes}b"), |(unit, shift)| format!("{}{unit}", bytes >> shift))
}

fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
}

fn to_whole(x: f64) -> Option<u64> {
    (x < u64::MAX as f64).then(|| x.round() as u64)
}

fn why_malformed<'a>(text: &str, otherwise: &'a str) -> &'a str {
    if text.starts_with(['-', '\u{2212}']) {
        "is negative; write zero or more"
    } else if text.contains(',') {
        "has a comma; write decimals with a point, and thousands with `_` or nothing"
    } else {
        otherwise
    }
}

/// Splits a leading number and its lower-case unit from the rest.
fn split_quantity(text: &str) -> Option<(f64, String, &str)> {
    let bytes = text.as_bytes();
    let in_number = |at: usize| match bytes.get(at) {
        Some(b'0'..=b'9' | b'.' | b'_' | b'+') => true,
        Some(b'-') => at > 0,
        Some(b'e' | b'E') => matches!(bytes.get(at + 1), Some(b'0'..=b'9' | b'+' | b'-')),
        _ => false,
    };
    let (number, rest) = text.split_at_checked((0..).take_while(|&at| in_number(at)).count())?;
    let number = number.replace('_', "").parse::<f64>().ok().filter(|x| x.is_sign_positive())?;
    let rest = rest.trim_start();
    let unit_end = rest.find(|c: char| !c.is_alphabetic()).unwrap_or(rest.len());
    let (unit, rest) = rest.split_at_checked(unit_end)?;
    Some((number, unit.to_lowercase(), rest.trim_start()))
}
