//! Gives a running thread's stack the frames that it left on its way to a safepoint poll.
//!
//! Compiled code polls at a return only after it has removed its frame. So a method with no poll
//! within it is on no stack, however long it runs, and its caller is found at the call. Under the
//! Serial and Parallel collectors, that is any method whose time goes to loops that count.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::inlined::{self, Choices, Poll};
use super::sampler::Random;
use crate::jvm::nmethod::CodeCache;
use crate::jvm::stacks::{Frames, Location, MethodKey};
use crate::jvm::{Env, compiled_code};

/// Past this many, all are forgotten.
const MOST_LOCATIONS: usize = 32_768;
/// Samples fade over about so many later ones. A place is hot while it has [`HOT`] of them.
const MEMORY: f64 = 400.0;
const HOT: f64 = 6.0;
/// Reading a compiled method can take a millisecond. So few are read, until so many
/// samples have passed.
const MOST_POLLS: usize = 64;
const POLLS_LAST: u64 = 20_000;

/// A count of samples, in which the old ones fade.
#[derive(Clone, Copy, Default)]
struct Recent {
    count: f64,
    last: u64,
}

impl Recent {
    fn at(self, sample: u64) -> f64 {
        self.count * (-((sample - self.last) as f64) / MEMORY).exp()
    }

    fn add(&mut self, sample: u64) {
        *self = Self { count: self.at(sample) + 1.0, last: sample };
    }
}

#[derive(Clone, Copy, Default)]
struct Place {
    samples: u64,
    recent: Recent,
    callee: Option<MethodKey>,
    /// No compiled code is read for it until it has this many samples.
    next_read: u64,
}

#[derive(Default)]
pub struct Polls {
    places: FxHashMap<Location, Place>,
    /// The samples that end in each method, but not at a call.
    within: FxHashMap<MethodKey, Recent>,
    samples: u64,
    cache: OnceCell<Option<CodeCache>>,
    /// For the polls of the hot places, by their addresses.
    inlined: FxHashMap<(Location, u64), Choices>,
    random: Random,
}

impl Polls {
    /// From the outermost, for a thread that was found in `frames`. `thread` gives the address of
    /// its `JavaThread`.
    pub fn frames_left(
        &mut self,
        env: Env<'_>,
        frames: &Frames,
        thread: impl FnOnce() -> Option<u64>,
    ) -> Vec<MethodKey> {
        let Some(top) = frames.top() else { return Vec::new() };
        if self.places.len() == MOST_LOCATIONS {
            *self = Self::default();
        }
        let tools = env.tools();
        self.samples += 1;
        if self.inlined.len() == MOST_POLLS && self.samples.is_multiple_of(POLLS_LAST) {
            self.inlined.clear();
        }
        let place = self.places.entry(top).or_default();
        place.samples += 1;
        place.recent.add(self.samples);
        // Reading a call costs as much as several samples, and most places are never met again.
        if place.samples == 2 {
            place.callee = tools.callee_at(env, top);
        }
        let Place { recent, callee, .. } = *place;
        if callee.is_none() {
            self.within.entry(top.method).or_default().add(self.samples);
        }
        if recent.count < HOT || !compiled_code::omits_polls_in_loops(tools) {
            return callee.into_iter().collect();
        }
        self.inlined_at(env, frames, thread()).unwrap_or_else(|| {
            // The code behind an interface may be any library's.
            let unknown = callee.filter(|&it| tools.is_abstract(it)).map(|_| MethodKey::UNKNOWN);
            callee.into_iter().chain(unknown).collect()
        })
    }

    fn inlined_at(
        &mut self,
        env: Env<'_>,
        frames: &Frames,
        thread: Option<u64>,
    ) -> Option<Vec<MethodKey>> {
        let top = frames.top()?;
        let cache = self.cache.get_or_init(|| CodeCache::open(env.tools())).as_ref()?;
        let (address, place) = (cache.last_poll(thread?)?, self.places.get_mut(&top)?);
        let (Place { samples, recent, callee, next_read }, key) = (*place, (top, address));
        let may_read = self.inlined.len() < MOST_POLLS && samples >= next_read;
        if may_read && !self.inlined.contains_key(&key) {
            match inlined::behind(env, cache, &Poll { address, frames, top, callee }) {
                Some(choices) => _ = self.inlined.insert(key, choices),
                // A thread that stopped in the interpreter has an older poll's address.
                None => place.next_read = samples + samples / 8,
            }
        }
        let Choices { own, loops } = self.inlined.get(&key)?;
        // A loop that has a poll, and took more time than this place, would have more samples too.
        let has_poll =
            |it| self.within.get(it).is_some_and(|it| it.at(self.samples) >= recent.count);
        let hidden = loops.iter().filter(|it| !it.frames.last().is_some_and(has_poll));
        let mut choices = hidden.chain([own]);
        let mut left = self.random.next() * choices.clone().map(|it| it.weight).sum::<f64>();
        let chosen = choices.find(|it| {
            left -= it.weight;
            left <= 0.0
        });
        // A call has some callee, even if that has no name.
        chosen.map(|it| it.frames.clone()).filter(|it| !it.is_empty() || callee.is_none())
    }
}
