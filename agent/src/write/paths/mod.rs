//! Names HTTP requests, so that what tells one request from the next never reaches the file.
//!
//! A request with a route keeps only that. Of another, [`ids`] folds what looks like an id, and
//! [`words`] what turns out to be one. Meanwhile requests must be written, so a path gets its id at
//! once and its text later: a reader takes the last text of an id. Until then the text has `{id}`
//! for each word that is held back. The same serves a path whose route only a later request shows.
//!
//! Paths that come once are endless, so each new one needs more requests to get a text than those
//! before it did. Its id counts its requests from the first, and without a text it is nobody's.

mod ids;
mod routes;
mod words;

use std::time::Instant;

use crossbeam_queue::SegQueue;
use rustc_hash::FxHashMap;
use tracecast_control::Rules;
use tracecast_trace::{NOT_FOUND, RequestName, Text, TextId};

pub use self::ids::{deployed_length, parameters};
use self::routes::Routes;
pub use self::routes::{fits, join};
use self::words::Words;
use crate::failure;
use crate::record::HttpName;

/// Above those of [`crate::record::texts`].
const FIRST_ID: u32 = 1 << 20;
/// So many paths get a text with their first request. Each further half as many need twice as many.
const FREE_PATHS: usize = 2048;
/// The most paths that wait for a text, and the most with status 404 that wait for a route.
const MOST_WAITING: usize = 2048;
const MOST_VALUES: usize = 1024;

static DECLARED: SegQueue<String> = SegQueue::new();

/// Tells the trace of a route that an application has, from any thread.
pub fn declare(route: String) {
    DECLARED.push(route);
}

struct Path {
    id: TextId,
    requests: u64,
}

/// The names of one trace.
#[derive(Default)]
pub struct Paths {
    rules: Rules,
    routes: Routes,
    words: Words,
    paths: FxHashMap<String, Path>,
    /// How many of those have a text.
    named: usize,
    missing: FxHashMap<String, TextId>,
    /// Texts that never change: routes and rules' paths, and apart from them what clients choose.
    fixed: FxHashMap<String, TextId>,
    values: FxHashMap<String, TextId>,
    texts: Texts,
    /// How many positions were folded at the last review, and whether routes have come since.
    folded: usize,
    has_new_routes: bool,
}

#[derive(Default)]
struct Texts {
    ids: u32,
    current: FxHashMap<TextId, String>,
    unwritten: Vec<Text>,
}

impl Texts {
    fn new_id(&mut self) -> TextId {
        self.ids = (self.ids + 1).min(u32::MAX - FIRST_ID - 1);
        TextId(FIRST_ID + self.ids)
    }

    fn set(&mut self, id: TextId, text: &str) {
        if self.current.get(&id).is_none_or(|current| current != text) {
            self.current.insert(id, text.into());
            self.unwritten.push(Text { id, text: text.into() });
        }
    }

    /// `None` for a new text once the table is full.
    fn intern(
        &mut self,
        table: &mut FxHashMap<String, TextId>,
        most: usize,
        text: &str,
    ) -> Option<TextId> {
        table.get(text).copied().or_else(|| {
            let id = (table.len() < most).then(|| self.new_id())?;
            self.set(id, text);
            table.insert(text.into(), id);
            Some(id)
        })
    }
}

impl Paths {
    pub fn new(rules: Rules) -> Self {
        while DECLARED.pop().is_some() {}
        Self { rules, ..Self::default() }
    }

    /// The texts that it needs come from [`Self::take_unwritten`].
    pub fn name(&mut self, http: &HttpName, status: Option<u16>) -> RequestName {
        self.has_new_routes |= http.route.as_ref().is_some_and(|route| self.routes.add(route));
        let route =
            http.route.as_deref().or_else(|| self.routes.find(&http.path)).map(String::from);
        let is_missing = status == Some(404);
        let by_rule = self.path_of_rule(http, route.as_deref(), is_missing);
        let route = route.map(|route| self.fixed(&route));
        let path = match (by_rule, route) {
            (Some(pattern), _) => self.fixed(&pattern),
            (None, Some(route)) => route,
            (None, None) if is_missing => self.missing(ids::fold(&http.path)),
            (None, None) => {
                self.words.keep(&ids::fold(&http.path[..http.deployed]));
                self.path(&ids::fold(&http.path))
            }
        };
        let mut parameter =
            |(name, value): &(String, String)| (self.fixed(name), self.value(value));
        let parameters = http.parameters.iter().map(&mut parameter).collect();
        RequestName::Http { verb: self.verb(&http.verb), path, route, parameters }
    }

    /// If a rule applies to the request and might not to its name, the rule's path stands for its own.
    fn path_of_rule(
        &self,
        http: &HttpName,
        route: Option<&str>,
        is_missing: bool,
    ) -> Option<String> {
        let rules = &self.rules.transactions;
        let path = rules.iter().any(|rule| rule.path.is_some()).then(|| ids::fold(&http.path))?;
        let parameter = |wanted: &str| {
            http.parameters.iter().find(|(name, _)| name == wanted).map(|(_, value)| value.as_str())
        };
        let rule =
            rules.iter().find(|it| it.name_request(&http.verb, &path, parameter).is_some())?;
        let least = match route {
            Some(route) => route.into(),
            None if is_missing => NOT_FOUND.into(),
            None => Words::default().shown(&path),
        };
        rule.path.as_ref().filter(|pattern| !pattern.matches(&least)).map(ToString::to_string)
    }

    fn fixed(&mut self, text: &str) -> TextId {
        const MOST: usize = 16_384;
        self.texts.intern(&mut self.fixed, MOST, text).unwrap_or(TextId::UNKNOWN)
    }

    /// A client can make up any number of verbs, which must not crowd out the real ones.
    fn verb(&mut self, verb: &str) -> TextId {
        const USUAL: [&str; 7] = ["GET", "POST", "PUT", "DELETE", "PATCH", "HEAD", "OPTIONS"];
        if USUAL.contains(&verb) { self.fixed(verb) } else { self.value(verb) }
    }

    fn value(&mut self, text: &str) -> TextId {
        self.texts.intern(&mut self.values, MOST_VALUES, text).unwrap_or_else(|| {
            failure::warn_once(
                "there are more than 1024 values of query parameters; later ones go unnamed",
            );
            TextId::UNKNOWN
        })
    }

    /// Its words are never written, and say nothing of the real paths: scanners ask for endless ones.
    fn missing(&mut self, path: String) -> TextId {
        if self.missing.len() >= MOST_WAITING && !self.missing.contains_key(&path) {
            return self.fixed(NOT_FOUND);
        }
        *self.missing.entry(path).or_insert_with(|| {
            let id = self.texts.new_id();
            self.texts.set(id, NOT_FOUND);
            id
        })
    }

    fn path(&mut self, path: &str) -> TextId {
        if self.paths.len() - self.named >= MOST_WAITING {
            self.forget_lightest();
        }
        let key = self.words.count(path, Instant::now());
        let new = || Path { id: self.texts.new_id(), requests: 0 };
        let path = self.paths.entry(key.clone()).or_insert_with(new);
        path.requests += 1;
        let doublings = (self.named / (FREE_PATHS / 2)).saturating_sub(1);
        if path.requests >> doublings.min(63) > 0 && !self.texts.current.contains_key(&path.id) {
            self.named += 1;
            self.texts.set(path.id, &self.words.shown(&key));
        }
        path.id
    }

    /// Drops the half of the waiting paths that has the fewest requests, and of equals the older.
    fn forget_lightest(&mut self) {
        let is_waiting = |path: &Path| !self.texts.current.contains_key(&path.id);
        let rank = |path: &Path| (path.requests, path.id);
        let mut ranks = Vec::from_iter(self.paths.values().filter(|it| is_waiting(it)).map(rank));
        let (_, &mut middle, _) = ranks.select_nth_unstable(MOST_WAITING / 2);
        self.paths.retain(|_, path| !is_waiting(path) || rank(path) >= middle);
        self.recount(Instant::now());
    }

    fn recount(&mut self, now: Instant) {
        self.words.recount(self.paths.iter().map(|(key, it)| (key.as_str(), it.requests)), now);
    }

    /// Brings the texts up to date with what is known by now. At the end, all is known.
    pub fn review(&mut self, now: Instant, is_end: bool) {
        while let Some(route) = DECLARED.pop() {
            self.has_new_routes |= self.routes.add(&route);
        }
        let mut has_changed = std::mem::take(&mut self.has_new_routes);
        loop {
            if self.words.folded() != self.folded {
                self.recount(now);
                (self.folded, has_changed) = (self.words.folded(), true);
            }
            if is_end {
                self.words.fold_rare();
            }
            if self.words.folded() == self.folded {
                break;
            }
        }
        if !(self.words.release(now, is_end) | has_changed) {
            return;
        }
        for (key, Path { id, .. }) in &self.paths {
            if self.texts.current.contains_key(id) {
                let route = self.routes.find(key).map(String::from);
                self.texts.set(*id, &route.unwrap_or_else(|| self.words.shown(key)));
            }
        }
        for (key, &id) in &self.missing {
            self.texts.set(id, self.routes.find(key).unwrap_or(NOT_FOUND));
        }
    }

    pub fn take_unwritten(&mut self) -> Vec<Text> {
        std::mem::take(&mut self.texts.unwritten)
    }

    /// For a new file.
    pub fn all(&self) -> impl Iterator<Item = Text> {
        self.texts.current.iter().map(|(&id, text)| Text { id, text: text.clone() })
    }

    pub fn text(&self, id: TextId) -> Option<&str> {
        self.texts.current.get(&id).map(String::as_str)
    }
}

#[cfg(test)]
mod tests;
