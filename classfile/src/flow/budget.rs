//! A bound on the work and memory that one method can cost.

use crate::SkipReason;

/// Each frame can cost as many steps as the method has variables, so a few bytes of class file
/// could ask for gigabytes. The budget keeps the cost in proportion to the method's size.
#[derive(Debug)]
pub struct Budget(usize);

impl Budget {
    const STEPS_PER_BYTE: usize = 128;

    pub fn for_bytes(length: usize) -> Self {
        Self(length.saturating_mul(Self::STEPS_PER_BYTE))
    }

    #[inline]
    pub fn spend(&mut self, steps: usize) -> Result<(), SkipReason> {
        self.0 = self.0.checked_sub(steps).ok_or(SkipReason::TooComplex)?;
        Ok(())
    }
}
