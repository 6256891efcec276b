//! The unit of every amount of memory.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::format::three_digits;

/// It has a fraction because means and estimates do. JSON gets it rounded.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Bytes(pub f64);

impl Bytes {
    /// The mean over `count` things, if there are any.
    pub fn per(self, count: f64) -> Option<Self> {
        (count > 0.0).then(|| Self(self.0 / count))
    }
}

impl From<u64> for Bytes {
    fn from(bytes: u64) -> Self {
        Self(bytes as f64)
    }
}

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u64(self.0.round() as u64)
    }
}

/// Three digits, in powers of 1,024 as the JVM's flags are: `640 B`, `12.5 KiB`.
impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut value, mut unit) = (self.0, "B");
        for larger in ["KiB", "MiB", "GiB", "TiB"] {
            if value >= 999.5 {
                (value, unit) = (value / 1024.0, larger);
            }
        }
        match unit {
            "B" => write!(f, "{value:.0} B"),
            _ => write!(f, "{} {unit}", three_digits(value)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Bytes;

    #[test]
    fn an_amount_has_three_digits() {
        let shown = [0.0, 999.0, 1000.0, 12_800.0, 3e9].map(|bytes| Bytes(bytes).to_string());
        assert_eq!(shown, ["0 B", "999 B", "0.98 KiB", "12.5 KiB", "2.79 GiB"]);
    }
}
