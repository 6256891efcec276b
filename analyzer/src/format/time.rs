//! The unit of every figure that an analysis computes.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Div, Mul, Sub};
use std::time::Duration;

use chrono::{DateTime, SecondsFormat};
use serde::{Serialize, Serializer};
use tracecast_trace::{Nanos, Ticks};

use super::three_digits;

/// A time in nanoseconds. It has a fraction because means and probe costs do, and no sum of the
/// numbers in a damaged file overflows it. JSON gets it rounded.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Time(pub f64);

impl Time {
    pub const ZERO: Self = Self(0.0);
    pub const SECOND: Self = Self(1e9);

    pub fn min(self, other: Self) -> Self {
        Self(self.0.min(other.0))
    }

    pub fn max(self, other: Self) -> Self {
        Self(self.0.max(other.0))
    }

    pub fn round(self) -> Self {
        Self(self.0.round())
    }

    /// The difference, or zero if `other` is larger.
    pub fn less(self, other: Self) -> Self {
        (self - other).max(Self::ZERO)
    }

    pub fn share_of(self, whole: Self) -> Option<f64> {
        (whole.0 > 0.0).then(|| self.0 / whole.0)
    }

    /// The mean over `count` things, if there are any.
    pub fn per(self, count: u64) -> Option<Self> {
        (count > 0).then(|| self / count as f64)
    }

    pub fn seconds(self) -> f64 {
        self.0 / Self::SECOND.0
    }

    pub fn duration(self) -> Duration {
        Duration::from_nanos(self.0.round() as u64)
    }

    /// The order that puts the longest first.
    pub fn descending(self, other: Self) -> std::cmp::Ordering {
        other.0.total_cmp(&self.0)
    }
}

impl From<Ticks> for Time {
    #[inline]
    fn from(ticks: Ticks) -> Self {
        Self(ticks.0 as f64 * Ticks::NANOS as f64)
    }
}

impl From<Nanos> for Time {
    fn from(nanos: Nanos) -> Self {
        Self(nanos.0 as f64)
    }
}

impl From<Duration> for Time {
    fn from(duration: Duration) -> Self {
        Self(duration.as_nanos() as f64)
    }
}

impl Add for Time {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl AddAssign for Time {
    fn add_assign(&mut self, other: Self) {
        self.0 += other.0;
    }
}

impl Sub for Time {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }
}

impl Mul<f64> for Time {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self(self.0 * factor)
    }
}

impl Div<f64> for Time {
    type Output = Self;

    fn div(self, divisor: f64) -> Self {
        Self(self.0 / divisor)
    }
}

impl Sum for Time {
    fn sum<I: Iterator<Item = Self>>(times: I) -> Self {
        times.fold(Self::ZERO, Add::add)
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_i64(self.0.round() as i64)
    }
}

/// Three significant digits, in the unit that suits.
impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (value, unit) = match self.0.abs() {
            ..0.5 => return f.write_str("0"),
            ..999.5 => return write!(f, "{:.0} ns", self.0),
            ..999.5e3 => (self.0 / 1e3, "us"),
            ..999.5e6 => (self.0 / 1e6, "ms"),
            _ => (self.0 / 1e9, "s"),
        };
        write!(f, "{} {unit}", three_digits(value))
    }
}

/// To the microsecond, in UTC.
pub fn rfc_3339(since_1970: Nanos) -> String {
    let date = DateTime::from_timestamp_nanos(since_1970.0.try_into().unwrap_or(i64::MAX));
    date.to_rfc3339_opts(SecondsFormat::Micros, true)
}

#[cfg(test)]
mod tests {
    use super::Time;

    #[test]
    fn times_keep_three_digits_across_each_change_of_unit() {
        let shown = [0.2, 28.4, 999.6, 9_996.0, 228_100.0, 999_600.0, -4.32e6, 4e12]
            .map(|nanos| Time(nanos).to_string());
        let expected =
            ["0", "28 ns", "1.00 us", "10.0 us", "228 us", "1.00 ms", "-4.32 ms", "4000 s"];
        assert_eq!(shown, expected);
    }
}
