//! Requests that wait for something to happen to an object: for a task to run, or for a container
//! to come back to them.
//!
//! The object is known by its identity hash alone. That holds no reference to it and gives the
//! collector no work, at the price that two waiting objects with one hash can be mistaken for each other.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::failure;
use crate::jvm::Identity;
use crate::record::{Request, Shards};

const MOST: usize = 250_000;

type Entry<T> = (Arc<Request>, T);

/// An entry may be the last to hold its request, so none is dropped while its shard is locked.
pub struct Pending<T> {
    /// One task can be handed off many times over, such as a lambda that captures nothing.
    entries: Shards<Identity, VecDeque<Entry<T>>>,
    count: AtomicUsize,
}

impl<T: Clone> Pending<T> {
    pub const fn new() -> Self {
        Self { entries: Shards::new(), count: AtomicUsize::new(0) }
    }

    /// Spares the look at an object's identity.
    pub fn is_empty(&self) -> bool {
        self.count.load(Relaxed) == 0
    }

    pub fn add(&self, key: Identity, request: Arc<Request>, value: T) {
        if self.count.load(Relaxed) >= MOST {
            return failure::warn_once(
                "over 250,000 tasks and requests are waiting, so some work on other threads is not followed",
            );
        }
        self.count.fetch_add(1, Relaxed);
        self.entries
            .of(&key)
            .entry(key)
            .or_insert_with(|| VecDeque::with_capacity(1))
            .push_back((request, value));
    }

    pub fn peek(&self, key: Identity) -> Option<Entry<T>> {
        self.entries.of(&key).get(&key)?.front().cloned()
    }

    /// Makes this the only entry for `key`. Gives whether the request had one there.
    pub fn replace(&self, key: Identity, request: &Arc<Request>, value: T) -> bool {
        let earlier = self.entries.of(&key).get_mut(&key).and_then(|waiting| {
            Some(std::mem::replace(waiting.front_mut()?, (Arc::clone(request), value.clone())))
        });
        if earlier.is_none() {
            self.add(key, Arc::clone(request), value);
        }
        earlier.is_some_and(|(other, _)| Arc::ptr_eq(&other, request))
    }

    pub fn first(&self, key: Identity, fits: impl Fn(&Request) -> bool) -> Option<Arc<Request>> {
        self.entries.of(&key).get(&key)?.iter().map(|it| &it.0).find(|it| fits(it)).cloned()
    }

    pub fn last(&self, key: Identity) -> Option<Arc<Request>> {
        self.entries.of(&key).get(&key)?.back().map(|(request, _)| Arc::clone(request))
    }

    /// The oldest entry for `key`, if it fits.
    pub fn take_first(
        &self,
        key: Identity,
        fits: impl Fn(&Request) -> bool,
    ) -> Option<Arc<Request>> {
        self.remove(key, |waiting| waiting.pop_front_if(|it| fits(&it.0))).map(|it| it.0)
    }

    /// The oldest entry for `key`.
    pub fn take(&self, key: Identity) -> Option<Entry<T>> {
        self.remove(key, VecDeque::pop_front)
    }

    /// The newest entry for `key` that is this request's.
    pub fn take_of(&self, key: Identity, request: &Arc<Request>) -> Option<Entry<T>> {
        self.remove(key, |waiting| {
            waiting.remove(waiting.iter().rposition(|(other, _)| Arc::ptr_eq(other, request))?)
        })
    }

    pub fn remove(
        &self,
        key: Identity,
        pick: impl FnOnce(&mut VecDeque<Entry<T>>) -> Option<Entry<T>>,
    ) -> Option<Entry<T>> {
        let mut shard = self.entries.of(&key);
        let waiting = shard.get_mut(&key)?;
        let entry = pick(waiting)?;
        if waiting.is_empty() {
            shard.remove(&key);
        }
        self.count.fetch_sub(1, Relaxed);
        Some(entry)
    }

    pub fn release(&self, should: &dyn Fn(&Request) -> bool) {
        let mut released = Vec::new();
        for mut shard in self.entries.each().take_while(|_| !self.is_empty()) {
            shard.retain(|_, waiting| {
                waiting.retain(|(request, _)| {
                    let stays = !should(request);
                    released.extend((!stays).then(|| Arc::clone(request)));
                    stays
                });
                !waiting.is_empty()
            });
        }
        self.count.fetch_sub(released.len(), Relaxed);
    }
}
