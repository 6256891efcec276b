//! The whole names of Java threads, by the kernel's ids. The kernel's own copy is cut short.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use parking_lot::Mutex;

/// Each takes a place among the trace's texts, and a pool may number its threads without end.
const MOST_NAMES: usize = 2048;

/// Only the agent's own threads take this lock.
static NAMES: Mutex<Names> = Mutex::new(Names { living: BTreeMap::new(), given: BTreeSet::new() });

struct Names {
    living: BTreeMap<u32, Arc<str>>,
    given: BTreeSet<Arc<str>>,
}

/// A thread's name is known for as long as this lives.
pub struct JavaName(u32, Arc<str>);

impl JavaName {
    /// The name is masked already.
    pub fn new(os_id: u32, name: &str) -> Self {
        let name = Arc::<str>::from(name);
        NAMES.lock().living.insert(os_id, Arc::clone(&name));
        Self(os_id, name)
    }
}

impl Drop for JavaName {
    fn drop(&mut self) {
        let mut names = NAMES.lock();
        if names.living.get(&self.0).is_some_and(|name| Arc::ptr_eq(name, &self.1)) {
            names.living.remove(&self.0);
        }
    }
}

/// The name that `cut` is the start of. `None` if the thread has been renamed, or is not known.
pub fn whole(os_id: u32, cut: &str) -> Option<Arc<str>> {
    let Names { living, given } = &mut *NAMES.lock();
    let name = living.get(&os_id).filter(|name| name.len() > cut.len() && name.starts_with(cut))?;
    if given.len() < MOST_NAMES {
        given.insert(Arc::clone(name));
    }
    given.get(name).cloned()
}
