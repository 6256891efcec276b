//! Counts the words of a folded position, to find the endpoints among paths that come only once.
//!
//! A server that answers any path folds `/api/orders` along with a crawler's. Users' names must stay
//! folded, however busy one is. They differ in that many of them come again.

use rustc_hash::FxHashMap;

/// Past this, those that came once are forgotten.
const MOST_COUNTED: usize = 512;
/// More words that come again are names.
const MOST_REPEATED: usize = 40;
/// So they are if they are more than one in this many of all.
const ONE_IN: usize = 5;

#[derive(Default)]
pub struct Repeats {
    requests: FxHashMap<String, u64>,
    /// These two count the forgotten ones too.
    words: usize,
    repeated: usize,
}

impl Repeats {
    pub fn count(&mut self, word: &str, requests: u64) {
        if self.repeated > MOST_REPEATED {
            return self.requests = FxHashMap::default();
        }
        if self.requests.len() >= MOST_COUNTED {
            self.requests.retain(|_, requests| *requests > 1);
        }
        let count = self.requests.entry(word.into()).or_default();
        self.words += usize::from(*count == 0);
        self.repeated += usize::from(*count < 2 && *count + requests >= 2);
        *count += requests;
    }

    pub fn are_one_offs(&self) -> bool {
        self.repeated <= MOST_REPEATED && self.repeated * ONE_IN <= self.words
    }

    /// Whether it has had that many requests, while nearly all the others came once.
    pub fn stands_out(&self, word: &str, least: u64) -> bool {
        self.are_one_offs() && self.requests.get(word).is_some_and(|&requests| requests >= least)
    }
}
