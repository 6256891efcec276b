//! The number that a method passes to its entry probe: its id or its site, and two marks.

use tracecast_trace::MethodId;

/// The probe class tests this bit too.
const KEPT_WHEN_UNSAMPLED: u32 = 1 << 31;
const REVEALS: u32 = 1 << 30;

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Marked(u32);

impl Marked {
    pub fn new(number: u32, is_kept_when_unsampled: bool, reveals: bool) -> Self {
        Self(
            number
                | (u32::from(is_kept_when_unsampled) * KEPT_WHEN_UNSAMPLED)
                | (u32::from(reveals) * REVEALS),
        )
    }

    pub fn constant(self) -> i32 {
        self.0.cast_signed()
    }

    #[inline(always)]
    pub fn method(self) -> MethodId {
        MethodId(self.0 & !(KEPT_WHEN_UNSAMPLED | REVEALS))
    }

    /// Whether a request that keeps no calls reports it too.
    pub fn is_kept_when_unsampled(self) -> bool {
        self.0 & KEPT_WHEN_UNSAMPLED != 0
    }

    /// Whether its first call in a request gives probes to its callees.
    #[inline(always)]
    pub fn reveals(self) -> bool {
        self.0 & REVEALS != 0
    }
}

impl From<MethodId> for Marked {
    fn from(method: MethodId) -> Self {
        Self(method.0)
    }
}
