//! With `root`: the methods whose callees have their probes. The hot path reads this.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use tracecast_trace::MethodId;

const WORDS: usize = (MethodId::MAX.0 as usize + 1) / 64;

/// A bit for each method. Only the pages of the ids in use are ever touched.
static EXPANDED: [AtomicU64; WORDS] = [const { AtomicU64::new(0) }; WORDS];

#[inline(always)]
fn bit_of(method: MethodId) -> (&'static AtomicU64, u64) {
    (&EXPANDED[method.0 as usize / 64 % WORDS], 1 << (method.0 % 64))
}

#[inline(always)]
pub fn contains(method: MethodId) -> bool {
    let (word, bit) = bit_of(method);
    word.load(Relaxed) & bit != 0
}

pub fn insert(method: MethodId) {
    let (word, bit) = bit_of(method);
    word.fetch_or(bit, Relaxed);
}

/// `last` is the highest id in use.
pub fn clear(last: MethodId) {
    EXPANDED[..=last.0 as usize / 64].iter().for_each(|word| word.store(0, Relaxed));
}
