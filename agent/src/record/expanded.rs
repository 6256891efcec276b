//! With `root`: the methods whose callees have been looked for, and whether all of those have their
//! probes yet.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use tracecast_trace::MethodId;

const WORDS: usize = (MethodId::MAX.0 as usize + 1) / 64;

/// A bit for each method. Only the pages of the ids in use are ever touched.
static EXPANDED: [AtomicU64; WORDS] = [const { AtomicU64::new(0) }; WORDS];

/// Grows when classes begin to wait for their probes and when the last has them, so it is odd in between.
static TURN: AtomicU64 = AtomicU64::new(0);

/// A moment, from which to tell whether any class has had to wait.
#[derive(Clone, Copy)]
pub struct Turn(u64);

impl Turn {
    pub fn now() -> Self {
        Self(TURN.load(Relaxed))
    }

    pub fn has_lacked_probes(self) -> bool {
        self.0 % 2 == 1 || TURN.load(Relaxed) != self.0
    }
}

pub fn is_waiting() -> bool {
    TURN.load(Relaxed) % 2 == 1
}

/// Gives whether that is news.
pub fn set_waiting(is_waiting: bool) -> bool {
    let next = |turn| (turn % 2 != u64::from(is_waiting)).then_some(turn + 1);
    TURN.fetch_update(Relaxed, Relaxed, next).is_ok()
}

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
