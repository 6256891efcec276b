//! The running totals that `tracecast status` shows. The writer leaves them here, so that a client
//! gets an answer even while the disk stalls.

use std::cmp::Reverse;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use tracecast_control::protocol::{Status, TransactionTotals};
use tracecast_trace::{Outcome, RequestEnd, RequestName, TextId};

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
        let mut name = end.name.clone();
        if let RequestName::Http { path, route: Some(_), .. } = &mut name {
            *path = TextId::UNKNOWN;
        }
        if self.0.len() >= MOST_COUNTED {
            self.merge_lightest();
        }
        let is_error = end.is_failure() || end.outcome == Outcome::Expired;
        let totals = self.0.entry(name).or_default();
        totals.requests += 1;
        totals.errors += u64::from(is_error);
        totals.wall_ns += end.wall.nanos().0;
    }

    /// Makes room, by giving half of the names one row.
    fn merge_lightest(&mut self) {
        let mut all = Vec::from_iter(self.0.drain());
        all.sort_unstable_by_key(|(_, totals)| Reverse(totals.requests));
        let lightest = all.split_off(MOST_COUNTED / 2);
        self.0.extend(all);
        let others = self.0.entry(RequestName::Text(TextId::UNKNOWN)).or_default();
        lightest.iter().for_each(|(_, totals)| add(others, totals));
    }

    /// Several paths may have one name by now.
    pub fn publish(&self, name_of: impl Fn(&RequestName) -> String, status: Status) {
        let mut by_name = FxHashMap::<String, TransactionTotals>::default();
        self.0.iter().for_each(|(name, it)| add(by_name.entry(name_of(name)).or_default(), it));
        let named = |(name, totals)| TransactionTotals { name, ..totals };
        let mut transactions = Vec::from_iter(by_name.into_iter().map(named));
        transactions.sort_unstable_by_key(|totals| Reverse(totals.requests));
        transactions.truncate(MOST_SHOWN);
        *LATEST.lock() = Some(Status { transactions, ..status });
    }
}

fn add(sum: &mut TransactionTotals, more: &TransactionTotals) {
    sum.requests += more.requests;
    sum.errors += more.errors;
    sum.wall_ns += more.wall_ns;
}
