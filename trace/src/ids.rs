//! The handles by which events refer to things. Each has meaning within one trace only.

use serde::{Deserialize, Serialize};

macro_rules! id {
    ($(#[$doc:meta])* $name:ident($number:ty)) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize)]
        pub struct $name(pub $number);
    };
}

id! {
    /// Names a [`crate::Method`] record.
    MethodId(u32)
}

id! {
    /// Names a [`crate::Text`] record.
    TextId(u32)
}

id! {
    /// Java's id of a thread.
    ThreadId(u64)
}

id! {
    /// Requests are numbered from 1, in the order of their starts.
    RequestId(u64)
}

id! {
    /// A segment's number within its request. The one that starts the request is 0.
    SegmentId(u32)
}

impl MethodId {
    /// Stands for all calls past [`crate::MAX_DEPTH`]. It has no record.
    pub const FOLDED: Self = Self(0);
    /// The largest id that an event can hold.
    pub const MAX: Self = Self((1 << 23) - 1);
}

impl TextId {
    /// Stands for a text that is not known, or that came after the table was full. It has no record.
    pub const UNKNOWN: Self = Self(0);
}
