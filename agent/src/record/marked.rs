//! The number that a method passes to its entry probe: its id or its site, and its marks.

use tracecast_trace::MethodId;

/// The probe class tests these two bits too.
const KEPT_WHEN_UNSAMPLED: u32 = 1 << 31;
const ONLY_A_LOCK: u32 = 1 << 29;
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

    /// For a site that has nothing to do but to take or release a lock.
    pub fn of_lock(number: u32) -> Self {
        Self(number | ONLY_A_LOCK)
    }

    pub fn constant(self) -> i32 {
        self.0.cast_signed()
    }

    #[inline(always)]
    pub fn method(self) -> MethodId {
        MethodId(self.0 & !(KEPT_WHEN_UNSAMPLED | REVEALS | ONLY_A_LOCK))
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
