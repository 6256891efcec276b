//! Each counter of each thread takes a file descriptor. Those are the application's, so counters
//! get only a share of its limit.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rustix::process::{Resource, getrlimit};

const SHARE_OF_LIMIT: u64 = 8;
const MOST: u64 = 16_384;

static TAKEN: AtomicUsize = AtomicUsize::new(0);

/// How many may be open.
pub fn allowance() -> usize {
    getrlimit(Resource::Nofile).current.map_or(MOST, |limit| MOST.min(limit / SHARE_OF_LIMIT))
        as usize
}

/// The right to keep some open.
pub struct Descriptors(usize);

impl Descriptors {
    /// `None` if more than `most` would then be taken in all.
    pub fn take(count: usize, most: usize) -> Option<Self> {
        let fits = |taken| Some(taken + count).filter(|&taken| taken <= most);
        TAKEN.fetch_update(Relaxed, Relaxed, fits).ok().map(|_| Self(count))
    }
}

impl Drop for Descriptors {
    fn drop(&mut self) {
        TAKEN.fetch_sub(self.0, Relaxed);
    }
}
