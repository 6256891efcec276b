//! Counts the permits of a semaphore that requests hold, to learn how many it has.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};

use tracecast_trace::{RequestId, Resource};

/// Each change of [`Permits::held`] adds this too.
const CHANGE: u64 = 1 << 32;

pub struct Permits {
    pub resource: Resource,
    /// Its permits do not count while this request is its only user.
    first_user: Option<RequestId>,
    /// The count in the low half, and the number of changes in the high one.
    held: AtomicU64,
    size: AtomicU32,
    /// The size that the trace was last told.
    told: AtomicU32,
    was_used: AtomicBool,
}

impl Permits {
    pub fn new(resource: Resource, first_user: Option<RequestId>) -> Self {
        let (held, size, told, was_used) = Default::default();
        Self { resource, first_user, held, size, told, was_used }
    }

    /// Whether it is in use, or has been since this was last asked.
    pub fn is_worth_keeping(&self) -> bool {
        self.was_used.swap(false, SeqCst) || self.held.load(SeqCst) as u32 != 0
    }
}

/// It is made after the real permit is taken, and dropped before that is given back. So the count is
/// never too high.
pub struct Permit(Arc<Permits>);

impl Permit {
    pub fn take(permits: Arc<Permits>, user: RequestId) -> Option<Self> {
        (permits.first_user != Some(user)).then(|| {
            permits.was_used.store(true, SeqCst);
            permits.held.fetch_add(CHANGE + 1, SeqCst);
            Self(permits)
        })
    }

    /// `free` asks the semaphore.
    pub fn measure(&self, free: impl FnOnce() -> Option<u32>) {
        let held = self.0.held.load(SeqCst);
        if let Some(free) = free().filter(|_| self.0.held.load(SeqCst) == held) {
            self.0.size.fetch_max(free.saturating_add(held as u32), SeqCst);
        }
    }

    /// The size, once for each time that it has grown.
    pub fn new_size(&self) -> Option<u32> {
        let size = self.0.size.load(SeqCst);
        (self.0.told.fetch_max(size, SeqCst) < size).then_some(size)
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        self.0.held.fetch_add(CHANGE - 1, SeqCst);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_semaphore_with_no_permit_free_has_those_that_are_held() {
        let permits = Arc::new(Permits::new(Resource::default(), None));
        let take = || Permit::take(Arc::clone(&permits), RequestId(1)).unwrap();
        let (first, _second) = (take(), take());
        let third = take();
        third.measure(|| Some(0));
        assert_eq!((third.new_size(), third.new_size()), (Some(3), None));

        // A permit that is given back while the semaphore is asked would count twice.
        third.measure(|| {
            drop(first);
            Some(1)
        });
        assert_eq!(third.new_size(), None);
    }
}
