//! Tells the words of paths that name an endpoint from those that name a user or an article.
//!
//! No look at one word can: `orders` and `olivia` are alike. But a position in a path, such as the
//! one after `/api` or after `/users`, shows a few words again and again or ever new ones. That
//! takes time to see, and a word that has reached the file cannot be taken back. So each word is
//! held back until its position has settled or the trace ends, and never let go if there are many.
//! Two kinds of word are judged by themselves: a rare one that [may be a token](super::tokens), and
//! a busy one [among one-offs](super::repeats).

use std::time::{Duration, Instant};

use rustc_hash::{FxHashMap, FxHashSet};

use super::ids::ID;
use super::repeats::Repeats;
use super::tokens::may_be_token;

/// An API's resources are seldom more. More are names.
const MOST_WORDS: usize = 40;
/// So are this many, if they come less than twice on average.
const MOST_RARE_WORDS: usize = 11;
/// A word with this many requests is no token, and no one-off.
const BUSY: u64 = 10;
/// A position has settled once it has shown no new word for this long, and in this many requests.
const SETTLING: (Duration, u64) = (Duration::from_secs(30), 100);
/// A word with one of these endings names the application's code.
const PAGES: [&str; 6] = [".jsp", ".jspx", ".jsf", ".xhtml", ".do", ".action"];

#[derive(Default)]
struct Word {
    requests: u64,
    is_released: bool,
}

#[derive(Default)]
struct Position {
    /// Empty once it is folded.
    words: FxHashMap<String, Word>,
    folded: Option<Repeats>,
    /// It has been folded for long enough to tell which words stand out.
    shows_busy_words: bool,
    /// The words that the application has deployed something under. They are always kept.
    deployed: FxHashSet<String>,
    requests: u64,
    /// When its newest word came, and the requests since.
    changed: Option<Instant>,
    unchanged_for: u64,
    is_in_use: bool,
}

/// The positions, each by the path up to it. The first is not among them: its words are kept.
#[derive(Default)]
pub struct Words(FxHashMap<String, Position>);

/// Rebuilds `path`, with `{id}` for each later word that `keeps` refuses at its position.
fn rebuild(path: &str, mut keeps: impl FnMut(&str, &str) -> bool) -> String {
    let mut built = String::with_capacity(path.len());
    for (index, word) in path.split('/').enumerate() {
        let is_fixed = index < 2
            || word.is_empty()
            || word.starts_with(ID)
            || PAGES.iter().any(|ending| word.ends_with(ending));
        let word = if is_fixed || keeps(&built, word) { word } else { ID };
        built.extend([if index == 0 { "" } else { "/" }, word]);
    }
    built
}

impl Words {
    /// Lets every word of `path` stand.
    pub fn keep(&mut self, path: &str) {
        self.visit(path, |position, word| {
            if !position.deployed.contains(word) {
                position.deployed.insert(word.into());
            }
            true
        });
    }

    /// Counts a request for `path`, and gives that with the positions folded that have too many words.
    pub fn count(&mut self, path: &str, now: Instant) -> String {
        self.visit(path, |position, word| {
            position.unchanged_for += 1;
            position.folded.iter_mut().for_each(|repeats| repeats.count(word, 1));
            position.count(word, 1, now)
        })
    }

    fn visit(&mut self, path: &str, mut keeps: impl FnMut(&mut Position, &str) -> bool) -> String {
        rebuild(path, |before, word| match self.0.get_mut(before) {
            Some(position) => keeps(position, word),
            None => keeps(self.0.entry(before.into()).or_default(), word),
        })
    }

    /// What [`Self::count`] gives, but for what the request itself would fold.
    pub fn key(&self, path: &str) -> String {
        rebuild(path, |before, word| self.0.get(before).is_none_or(|it| it.tells_apart(word)))
    }

    /// `path` as it may be written now.
    pub fn shown(&self, path: &str) -> String {
        let folded =
            rebuild(path, |before, word| self.0.get(before).is_some_and(|it| it.tells_apart(word)));
        // A position goes by the words before it, whether those have been let go or not.
        let slashes = Vec::from_iter(folded.match_indices('/').map(|(at, _)| at));
        rebuild(&folded, |shown, word| {
            let position = self.0.get(&folded[..slashes[shown.matches('/').count()]]);
            position.is_some_and(|it| it.shows(word))
        })
    }

    /// Counts anew what `paths` hold, each with its requests. Where a position has been folded, the
    /// positions after its words are one from then on, and may have too many words in their turn.
    pub fn recount<'a>(
        &mut self,
        paths: impl Iterator<Item = (&'a str, u64)> + Clone,
        now: Instant,
    ) {
        loop {
            let folded = self.folded();
            for position in self.0.values_mut() {
                (position.requests, position.is_in_use) = (0, false);
                position.words.values_mut().for_each(|word| word.requests = 0);
            }
            for (path, requests) in paths.clone() {
                self.visit(path, |position, word| position.count(word, requests, now));
            }
            if self.folded() == folded {
                return self.0.retain(|_, it| it.is_in_use || !it.deployed.is_empty());
            }
        }
    }

    pub fn folded(&self) -> usize {
        self.0.values().filter(|position| position.folded.is_some()).count()
    }

    /// Folds the positions whose words hardly ever come twice. Only the end of a trace can tell.
    pub fn fold_rare(&mut self) {
        for position in self.0.values_mut() {
            let words = position.words.len();
            let are_rare =
                position.requests < 2 * words as u64 || position.repeats().are_one_offs();
            if words > MOST_RARE_WORDS && are_rare {
                position.fold();
            }
        }
    }

    /// Lets go of the words of the positions that have settled, or of `all`. Says whether any were held.
    pub fn release(&mut self, now: Instant, all: bool) -> bool {
        let has_settled = |position: &Position| {
            position.changed.is_some_and(|at| now - at >= SETTLING.0)
                && position.unchanged_for >= SETTLING.1
        };
        let mut any = false;
        for (before, position) in self.0.iter_mut().filter(|(_, it)| all || has_settled(it)) {
            if position.folded.is_some() {
                any |= !std::mem::replace(&mut position.shows_busy_words, true) || all;
            }
            for (text, word) in position.words.iter_mut().filter(|(_, it)| !it.is_released) {
                word.is_released = word.requests >= BUSY || !may_be_token(before, text);
                any |= word.is_released;
            }
        }
        any
    }
}

impl Position {
    /// Says whether its words still stand for themselves.
    fn count(&mut self, word: &str, requests: u64, now: Instant) -> bool {
        self.is_in_use = true;
        if self.deployed.contains(word) {
            return true;
        }
        self.requests += requests;
        if let Some(known) = self.words.get_mut(word) {
            known.requests += requests;
        } else if self.folded.is_none() {
            self.words.insert(word.into(), Word { requests, is_released: false });
            (self.changed, self.unchanged_for) = (Some(now), 0);
            if self.words.len() > MOST_WORDS {
                self.fold();
            }
        }
        self.tells_apart(word)
    }

    /// Whether the word's requests are counted by themselves. It may yet turn out to be busy.
    fn tells_apart(&self, word: &str) -> bool {
        self.deployed.contains(word) || self.folded.as_ref().is_none_or(|it| it.stands_out(word, 2))
    }

    fn shows(&self, word: &str) -> bool {
        self.deployed.contains(word)
            || self.words.get(word).is_some_and(|it| it.is_released)
            || self.shows_busy_words
                && self.folded.as_ref().is_some_and(|it| it.stands_out(word, BUSY))
    }

    fn repeats(&self) -> Repeats {
        let mut repeats = Repeats::default();
        self.words.iter().for_each(|(text, word)| repeats.count(text, word.requests));
        repeats
    }

    fn fold(&mut self) {
        self.folded = Some(self.repeats());
        self.words = FxHashMap::default();
    }
}
