//! Tells, from where a thread is in its stack, that a segment's first call is gone.
//!
//! Near a stack overflow an exit probe may have no room to run. The exit of a caller heals that,
//! but a first call has no traced caller: its segment would stay open, and swallow all later
//! requests of the thread. Whatever happens in a segment happens deeper in the stack than its first
//! call, so a probe far above that place shows that the call has ended.

/// Frames change their size when they are compiled, and a hook may begin a segment a few calls
/// below the one that stands for it. Neither comes near this many bytes.
const MARGIN: usize = 32 << 10;

#[derive(Clone, Copy)]
pub struct StackMark(usize);

impl StackMark {
    #[inline]
    pub fn here() -> Self {
        let local = 0_u8;
        Self((&raw const local).addr())
    }

    /// Stacks grow downwards.
    pub fn has_been_left(self) -> bool {
        Self::here().0 > self.0 + MARGIN
    }
}
