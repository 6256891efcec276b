//! Ids that come out the same on every machine and in every version, as `Hash` does not promise.

use crate::input::fleet::Launch;

/// FNV-1a, with the finalizer of SplitMix64 after each part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Digest(pub u64);

impl Digest {
    pub const EMPTY: Self = Self(0xcbf2_9ce4_8422_2325);

    pub fn of_launch(launch: &Launch) -> Self {
        Self::EMPTY.text(&launch.node).number(launch.pid.into()).number(launch.started.0)
    }

    pub fn text(self, text: &str) -> Self {
        let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        Self(text.bytes().fold(self.0, step)).number(text.len() as u64)
    }

    pub fn number(self, number: u64) -> Self {
        let mixed = self.0.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(number);
        let mixed = (mixed ^ mixed >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        Self(mixed ^ mixed >> 31)
    }
}
