//! What happened in the chosen period of a load file.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::period::Period;
use super::routes::{Match, listed_name};
use crate::Time;
use crate::analysis::summary::Walls;
use crate::input::load_file::Sent;

/// A scanner asks for endless paths.
const MOST_LISTED: usize = 1000;
const UNLISTED: &str = "(other paths)";
/// So many hardly wait for one another, and are as good as random arrivals.
pub const MOST_USERS: usize = 10_000;

#[derive(Clone, Debug, Serialize)]
pub struct Unmatched {
    /// The verb and the path with its ids folded, or else the label.
    pub name: String,
    pub requests: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Listing(FxHashMap<String, u64>);

impl Listing {
    pub fn add(&mut self, sent: &Sent<'_>) {
        let name = Some(listed_name(sent))
            .filter(|it| self.0.len() < MOST_LISTED || self.0.contains_key(it));
        *self.0.entry(name.unwrap_or(UNLISTED.into())).or_default() += 1;
    }

    pub fn into_sorted(self) -> Vec<Unmatched> {
        let mut all =
            Vec::from_iter(self.0.into_iter().map(|(name, requests)| Unmatched { name, requests }));
        all.sort_by(|a, b| b.requests.cmp(&a.requests).then_with(|| a.name.cmp(&b.name)));
        all
    }
}

/// Response times are those of the requests that did not fail.
#[derive(Clone, Debug, Default)]
pub struct Seen {
    pub requests: u64,
    pub errors: u64,
    pub walls: Walls,
    timed: u64,
    sum: Time,
}

impl Seen {
    fn add(&mut self, sent: &Sent<'_>) {
        self.requests += 1;
        self.errors += u64::from(sent.has_failed);
        if let Some(elapsed) = sent.elapsed.filter(|_| !sent.has_failed) {
            self.walls.add(elapsed);
            (self.timed, self.sum) = (self.timed + 1, self.sum + elapsed);
        }
    }

    pub fn mean(&self) -> Option<Time> {
        self.sum.per(self.timed)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Tally {
    start: i64,
    slice: i64,
    /// The requests of each slice of the period.
    pub slices: Vec<u32>,
    /// By the transactions that a request may be of.
    pub groups: BTreeMap<Vec<usize>, Seen>,
    pub all: Seen,
    pub users: FxHashSet<String>,
    /// How long the users waited for those requests, failed ones included.
    pub waited: Time,
    pub unmatched: Listing,
    pub ignored: u64,
}

impl Tally {
    pub fn new(period: Period, slice: i64) -> Self {
        let slices = vec![0; (period.length / slice).max(1) as usize];
        Self { start: period.start.micros, slice, slices, ..Self::default() }
    }

    pub fn requests(&self) -> u64 {
        self.all.requests
    }

    pub fn add(&mut self, sent: &Sent<'_>, found: Match) {
        let group = match found {
            Match::Transactions(group) => group,
            Match::Ignored => return self.ignored += 1,
            Match::None => return self.unmatched.add(sent),
        };
        // A last slice that is not whole would look like a lull.
        if let Some(count) =
            self.slices.get_mut(((sent.at.micros - self.start) / self.slice) as usize)
        {
            *count = count.saturating_add(1);
        }
        self.groups.entry(group).or_default().add(sent);
        self.all.add(sent);
        self.waited += sent.elapsed.unwrap_or_default();
        if let Some(user) =
            sent.user.filter(|it| self.users.len() < MOST_USERS && !self.users.contains(*it))
        {
            self.users.insert(user.to_owned());
        }
    }
}
