//! The group of each platform thread. A virtual thread reads that of its carrier.

use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed, Ordering::SeqCst, fence};
use std::sync::{Arc, Weak};

use crossbeam_queue::SegQueue;
use parking_lot::Mutex;

use super::Counting;
use super::descriptors::Descriptors;
use super::group::Group;
use super::reading::Reading;
use crate::failure;

/// Only the session's stop competes with the thread for this lock.
type Slot = Mutex<Option<(Group, Descriptors)>>;

thread_local! {
    /// The thread's end closes its group.
    static OWN: RefCell<(Weak<Counting>, Option<Arc<Slot>>)> = RefCell::default();
}

/// The groups of one session, so that its stop can close those of threads that live on.
#[derive(Default)]
pub struct Threads {
    slots: SegQueue<Weak<Slot>>,
    is_closed: AtomicBool,
}

impl Threads {
    fn add(&self, slot: &Arc<Slot>) {
        // Each new thread looks at two earlier ones, so those that have ended do not pile up.
        for _ in 0..2 {
            let living = self.slots.pop().filter(|slot| slot.strong_count() > 0);
            living.into_iter().for_each(|slot| self.slots.push(slot));
        }
        self.slots.push(Arc::downgrade(slot));
        fence(SeqCst);
        if self.is_closed.load(Relaxed) {
            self.close_all();
        }
    }

    pub fn close_all(&self) {
        self.is_closed.store(true, Relaxed);
        fence(SeqCst);
        while let Some(slot) = self.slots.pop() {
            slot.upgrade().into_iter().for_each(|slot| *slot.lock() = None);
        }
    }
}

/// Reads the calling thread's group. With `may_open`, a thread that has none tries to get one.
pub fn read(counting: &Arc<Counting>, may_open: bool) -> Option<Reading> {
    let read = |own: &RefCell<(Weak<Counting>, Option<Arc<Slot>>)>| {
        let (session, slot) = &mut *own.try_borrow_mut().ok()?;
        if session.as_ptr() != Arc::as_ptr(counting) {
            if !may_open {
                return None;
            }
            *slot = open(counting)?;
            *session = Arc::downgrade(counting);
        }
        slot.as_ref()?.try_lock()?.as_mut()?.0.read()
    };
    OWN.try_with(read).ok()?
}

/// `None` if it is worth trying again, since another thread may end.
fn open(counting: &Counting) -> Option<Option<Arc<Slot>>> {
    if counting.threads.is_closed.load(Relaxed) {
        return None;
    }
    let Some(opened) = counting.plan.open_own() else {
        failure::warn_once(
            "some threads go without counters, which may take only an eighth of the process's \
             descriptors: raise `ulimit -n`, or name fewer `counters`",
        );
        return None;
    };
    let slot = opened.ok().map(|group| Arc::new(Mutex::new(Some(group))));
    match &slot {
        Some(slot) => counting.threads.add(slot),
        None => failure::warn_once(
            "some threads go without counters, since perf_event_open failed for them: if the \
             process is out of descriptors, raise `ulimit -n`",
        ),
    }
    Some(slot)
}
