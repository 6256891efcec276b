//! Names HTTP requests, so that what tells one request from the next never reaches the file.
//!
//! A request with a route keeps only that. Of another, [`ids`] folds what looks like an id, and
//! [`words`] what turns out to be one. Meanwhile requests must be written, so a path gets its id at
//! once and its text later: a reader takes the last text of an id. Until then the text has `{id}`
//! for each word that is held back. The same serves a path whose route only a later request shows.
//!
//! A scanner is rejected or redirected on endless paths. Those are counted apart, so that they fold
//! no path that the application serves.

mod counted;
mod ids;
mod repeats;
mod routes;
mod tokens;
mod words;

use std::time::Instant;

use crossbeam_queue::SegQueue;
use rustc_hash::FxHashMap;
use tracecast_control::Rules;
use tracecast_trace::{NOT_FOUND, RequestName, Text, TextId};

use self::counted::Counted;
use self::ids::ID;
pub use self::ids::{deployed_length, parameters};
use self::routes::Routes;
pub use self::routes::{fits, join};
use self::words::Words;
use crate::failure;
use crate::record::HttpName;

/// Above those of [`crate::record::texts`].
const FIRST_ID: u32 = 1 << 20;
/// The most paths that wait for a text, and the most with status 404 that wait for a route.
const MOST_WAITING: usize = 2048;
const MOST_VALUES: usize = 1024;

static DECLARED: SegQueue<String> = SegQueue::new();

/// Tells the trace of a route that an application has, from any thread.
pub fn declare(route: String) {
    DECLARED.push(route);
}

/// The names of one trace.
#[derive(Default)]
pub struct Paths {
    rules: Rules,
    routes: Routes,
    served: Counted<0>,
    /// What is asked for once or twice must not fold a busy one either, such as a form that redirects.
    rejected: Counted<2>,
    missing: FxHashMap<String, TextId>,
    /// Texts that never change: routes and rules' paths, and apart from them what clients choose.
    fixed: FxHashMap<String, TextId>,
    values: FxHashMap<String, TextId>,
    texts: Texts,
    /// Since the last review.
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
                let deployed = ids::fold(&http.path[..http.deployed]);
                self.served.words.keep(&deployed);
                self.rejected.words.keep(&deployed);
                self.path(&ids::fold(&http.path), matches!(status, Some(300..=303 | 305..=499)))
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

    fn path(&mut self, path: &str, is_rejected: bool) -> TextId {
        let (id, text) = if is_rejected && self.served.requests(path) == 0 {
            let (id, key) = self.rejected.count(path, &mut self.texts);
            (id, key.map(|key| self.shown_rejected(&key)))
        } else {
            let (id, key) = self.served.count(path, &mut self.texts);
            (id, key.map(|key| self.served.words.shown(&key)))
        };
        text.into_iter().for_each(|text| self.texts.set(id, &text));
        id
    }

    /// The paths that are served decide on each word that they show, and each position that they fold.
    fn shown_rejected(&self, key: &str) -> String {
        let (served, folded) = (self.served.words.shown(key), self.served.words.key(key));
        let own = self.rejected.words.shown(key);
        let words = served.split('/').zip(folded.split('/')).zip(own.split('/'));
        let shown =
            words.map(|((it, folded), own)| if it == ID && folded != ID { own } else { it });
        Vec::from_iter(shown).join("/")
    }

    /// Brings the texts up to date with what is known by now. At the end, all is known.
    pub fn review(&mut self, now: Instant, is_end: bool) {
        while let Some(route) = DECLARED.pop() {
            self.has_new_routes |= self.routes.add(&route);
        }
        let has_changed = self.served.review(now, is_end) | self.rejected.review(now, is_end);
        if !(std::mem::take(&mut self.has_new_routes) | has_changed) {
            return;
        }
        let route = |key| self.routes.find(key).map(String::from);
        for (key, id) in self.served.named() {
            self.texts.set(id, &route(key).unwrap_or_else(|| self.served.words.shown(key)));
        }
        for (key, id) in self.rejected.named() {
            let text = route(key).unwrap_or_else(|| self.shown_rejected(key));
            self.texts.set(id, &text);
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
