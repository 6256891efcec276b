//! The answers to a request's asynchronous calls. They arrive on threads that are in no request, so
//! they wait here until one of the request's own can note them.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;
use tracecast_trace::Ticks;

pub struct Answer {
    pub call: u32,
    pub at: Ticks,
    /// How long the call waited for a place in its client's pool.
    pub queued: Ticks,
}

#[derive(Default)]
pub struct Answers {
    has_any: AtomicBool,
    list: Mutex<Vec<Answer>>,
}

impl Answers {
    pub fn add(&self, answer: Answer) {
        let mut list = self.list.lock();
        list.push(answer);
        self.has_any.store(true, Relaxed);
    }

    pub(super) fn take(&self) -> Vec<Answer> {
        if !self.has_any.load(Relaxed) {
            return Vec::new();
        }
        let mut list = self.list.lock();
        self.has_any.store(false, Relaxed);
        std::mem::take(&mut list)
    }
}
