//! HotSpot's own threads, such as its compilers, which are found by their names.

use std::fs::{self, File};

use rustc_hash::FxHashMap;

use super::run_queue::Schedstat;

/// Finds the threads whose names begin in one of some ways.
pub struct NamedThreads {
    beginnings: &'static [&'static str],
    /// Every thread at the last look, and whether its name was final: a new one has its parent's.
    seen: FxHashMap<u32, bool>,
}

impl NamedThreads {
    pub fn new(beginnings: &'static [&'static str]) -> Self {
        Self { beginnings, seen: FxHashMap::default() }
    }

    /// The kernel's ids of those that no earlier call has given. HotSpot starts many on demand.
    pub fn find_new(&mut self) -> Vec<u32> {
        let (before, mut found) = (std::mem::take(&mut self.seen), Vec::new());
        let tasks = fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
        for id in tasks.filter_map(|task| task.file_name().to_str()?.parse().ok()) {
            let is_new = before.get(&id) != Some(&true) && self.has_name(id);
            found.extend(is_new.then_some(id));
            self.seen.insert(id, is_new || before.contains_key(&id));
        }
        found
    }

    fn has_name(&self, id: u32) -> bool {
        let name = fs::read(format!("/proc/self/task/{id}/comm")).unwrap_or_default();
        self.beginnings.iter().any(|beginning| name.starts_with(beginning.as_bytes()))
    }
}

/// `None` once the thread has ended.
pub fn schedstat(id: u32) -> Option<Schedstat> {
    Schedstat::read(&File::open(format!("/proc/self/task/{id}/schedstat")).ok()?)
}
