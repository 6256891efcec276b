//! Counts the requests of paths that have no route.
//!
//! Paths that come once are endless, so each new one needs more requests to get a text than those
//! before it did. Its id counts its requests from the first, and without a text it is nobody's.

use std::time::Instant;

use rustc_hash::FxHashMap;
use tracecast_trace::TextId;

use super::words::Words;
use super::{MOST_WAITING, Texts};

/// So many paths get a text with their first request. Each further half as many need twice as many.
pub const FREE_PATHS: usize = 2048;

pub struct Path {
    pub id: TextId,
    requests: u64,
    pub is_named: bool,
}

/// The first `UNCOUNTED` requests of a path add no word to a position.
#[derive(Default)]
pub struct Counted<const UNCOUNTED: u64> {
    pub words: Words,
    pub paths: FxHashMap<String, Path>,
    /// How many of those have a text.
    named: usize,
    /// How many positions were folded at the last review.
    folded: usize,
}

impl<const UNCOUNTED: u64> Counted<UNCOUNTED> {
    pub fn requests(&self, path: &str) -> u64 {
        self.paths.get(&self.words.key(path)).map_or(0, |it| it.requests)
    }

    /// Gives the path's id, and its key too if this request has earned it a text.
    pub fn count(&mut self, path: &str, texts: &mut Texts) -> (TextId, Option<String>) {
        if self.paths.len() - self.named >= MOST_WAITING {
            self.forget_lightest();
        }
        let key = if UNCOUNTED == 0 || self.requests(path) >= UNCOUNTED {
            self.words.count(path, Instant::now())
        } else {
            self.words.key(path)
        };
        let new = || Path { id: texts.new_id(), requests: 0, is_named: false };
        let path = self.paths.entry(key.clone()).or_insert_with(new);
        path.requests += 1;
        let doublings = (self.named / (FREE_PATHS / 2)).saturating_sub(1);
        let has_earned = !path.is_named && path.requests >> doublings.min(63) > 0;
        path.is_named |= has_earned;
        self.named += usize::from(has_earned);
        (path.id, has_earned.then_some(key))
    }

    /// Drops the half of the waiting paths that has the fewest requests, and of equals the older.
    fn forget_lightest(&mut self) {
        let rank = |path: &Path| (path.requests, path.id);
        let mut ranks = Vec::from_iter(self.paths.values().filter(|it| !it.is_named).map(rank));
        let (_, &mut middle, _) = ranks.select_nth_unstable(MOST_WAITING / 2);
        self.paths.retain(|_, path| path.is_named || rank(path) >= middle);
        self.recount(Instant::now());
    }

    fn recount(&mut self, now: Instant) {
        let counted = self.paths.iter().filter(|(_, it)| it.requests > UNCOUNTED);
        self.words.recount(counted.map(|(key, it)| (key.as_str(), it.requests - UNCOUNTED)), now);
    }

    /// Says whether any word has been folded or let go.
    pub fn review(&mut self, now: Instant, is_end: bool) -> bool {
        let mut has_changed = false;
        loop {
            if self.words.folded() != self.folded {
                self.recount(now);
                (self.folded, has_changed) = (self.words.folded(), true);
            }
            if is_end {
                self.words.fold_rare();
            }
            if self.words.folded() == self.folded {
                return self.words.release(now, is_end) | has_changed;
            }
        }
    }

    pub fn named(&self) -> impl Iterator<Item = (&str, TextId)> {
        self.paths.iter().filter(|(_, it)| it.is_named).map(|(key, it)| (key.as_str(), it.id))
    }
}
