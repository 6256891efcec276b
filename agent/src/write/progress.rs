//! The running totals that `tracecast status` shows. The writer leaves them here, so that a client
//! gets an answer even while the disk stalls.

use std::cmp::Reverse;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use tracecast_control::protocol::{Status, TransactionTotals};
use tracecast_trace::{Outcome, RequestEnd, RequestName, TextId};

use super::names::Names;

const MOST_COUNTED: usize = 1000;
const MOST_SHOWN: usize = 100;

static LATEST: Mutex<Option<Status>> = Mutex::new(None);

pub fn latest() -> Status {
    LATEST.lock().clone().unwrap_or_default()
}

#[derive(Default)]
pub(super) struct Transactions(FxHashMap<RequestName, TransactionTotals>);

impl Transactions {
    pub fn count(&mut self, end: RequestEnd) {
        let mut name = end.name;
        if let RequestName::Http { path, route: Some(_), .. } = &mut name {
            *path = TextId::UNKNOWN;
        }
        if self.0.len() >= MOST_COUNTED && !self.0.contains_key(&name) {
            name = RequestName::Text(TextId::UNKNOWN);
        }
        let totals = self.0.entry(name).or_default();
        totals.requests += 1;
        totals.errors += u64::from(end.outcome != Outcome::Returned || end.status >= Some(500));
        totals.wall_ns += end.wall.nanos().0;
    }

    pub fn publish(&self, names: &Names, status: Status) {
        let mut commonest: Vec<_> = self.0.iter().collect();
        commonest.sort_unstable_by_key(|(_, totals)| Reverse(totals.requests));
        let named = |(name, totals): (&RequestName, &TransactionTotals)| TransactionTotals {
            name: names.of_request(name),
            ..totals.clone()
        };
        let transactions = commonest.into_iter().take(MOST_SHOWN).map(named).collect();
        *LATEST.lock() = Some(Status { transactions, ..status });
    }
}
