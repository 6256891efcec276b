//! The two units of time.

use std::ops::{Add, AddAssign};

use serde::{Deserialize, Serialize};

macro_rules! unit {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize)]
        pub struct $name(pub u64);

        impl $name {
            /// The time from `earlier` to `self`, or zero if that is later.
            #[inline]
            pub fn since(self, earlier: Self) -> Self {
                Self(self.0.saturating_sub(earlier.0))
            }
        }

        /// Saturates, because the operands may come from a damaged file.
        impl Add for $name {
            type Output = Self;

            #[inline]
            fn add(self, other: Self) -> Self {
                Self(self.0.saturating_add(other.0))
            }
        }

        impl AddAssign for $name {
            #[inline]
            fn add_assign(&mut self, other: Self) {
                *self = *self + other;
            }
        }
    };
}

unit! {
    /// Nanoseconds.
    Nanos
}

unit! {
    /// The unit of events, 8 ns: finer than a probe can tell, and coarse enough that most gaps
    /// between probes take one byte. A moment is counted from the start of the trace.
    Ticks
}

impl Ticks {
    pub const NANOS: u64 = 8;

    #[inline]
    pub const fn from_nanos(nanos: u64) -> Self {
        Self(nanos / Self::NANOS)
    }

    #[inline]
    pub const fn nanos(self) -> Nanos {
        Nanos(self.0.saturating_mul(Self::NANOS))
    }
}
