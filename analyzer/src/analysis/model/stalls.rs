//! A transaction's long requests. The rare ones are not among the recorded requests, and their time
//! must not be spread over the others.

use std::collections::BTreeMap;

use crate::Time;
use crate::collect::{Breakdown, Request, Split, State};

/// A shorter request does not tell what it waited for.
const LONG: Time = Time(5e6);

/// By classes of wall time, each twice as long as the last.
#[derive(Default)]
pub struct Stalls(BTreeMap<u32, (u64, Split)>);

impl Stalls {
    pub fn add(&mut self, request: &Request<'_>) {
        let wall = Time::from(request.finish().since(request.start));
        if request.state == State::Whole && wall >= LONG {
            let (requests, sum) = self.0.entry((wall.0 as u64).ilog2()).or_default();
            *requests += 1;
            sum.add(&request.split(), 1.0);
        }
    }

    /// The number of requests in each class, and their mean.
    pub fn classes(&self) -> impl Iterator<Item = (u64, Breakdown)> {
        self.0.values().map(|(requests, sum)| (*requests, sum.breakdown(*requests, None)))
    }
}
