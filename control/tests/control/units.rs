use std::time::Duration;

use proptest::prelude::*;
use tracecast_control::{format_duration, format_size, parse_duration, parse_size};

use crate::{assert_says, seeded};

#[test]
fn times_are_read_in_every_spelling() {
    for text in [
        "10ms",
        "10 ms",
        " 10MS\r\n",
        "\u{feff}0.01s",
        "1e4us",
        "10_000\u{b5}s",
        "10000\u{a0}\u{3bc}s",
        "1E-2 sec",
    ] {
        assert_eq!(parse_duration(text), Ok(Duration::from_millis(10)), "{text}");
    }
    assert_eq!(parse_duration("228.1us"), Ok(Duration::from_nanos(228_100)));
    assert_eq!(parse_duration("1m 30s"), Ok(Duration::from_secs(90)));
    assert_eq!(parse_duration("0"), Ok(Duration::ZERO));
}

#[test]
fn a_doubtful_time_is_refused() {
    for (text, words) in [
        ("10", "no unit"),
        ("1,5ms", "comma"),
        ("-1s", "negative"),
        ("10 parsecs", "unknown unit"),
        ("1m30", "not a time"),
        ("1 000ms", "not a time"),
        ("1s1s", "not a time"),
        ("", "not a time"),
        ("1e999s", "shorter"),
    ] {
        assert_says(parse_duration(text).unwrap_err(), words);
    }
}

#[test]
fn sizes_are_read_in_every_spelling() {
    for text in ["64m", "64M", "64MB", "64 MiB", "65_536k", "0.0625g", "67108864"] {
        assert_eq!(parse_size(text), Ok(64 << 20), "{text}");
    }
    assert_says(parse_size("64ms").unwrap_err(), "unknown unit");
    assert_says(parse_size("1e30g").unwrap_err(), "too large");
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn what_is_formatted_reads_back(number in 0..100_000_000_000_000u64, shift in 0..47) {
        let number = number >> shift;
        let time = Duration::from_nanos(number);
        prop_assert_eq!(parse_duration(&format_duration(time)), Ok(time));
        prop_assert_eq!(parse_size(&format_size(number << shift)), Ok(number << shift));
    }
}
