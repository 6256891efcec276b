//! How often a periodic job runs.

use std::collections::BTreeMap;

use tracecast_trace::Ticks;

use crate::Time;
use crate::collect::Request;

/// By trace, since each JVM has its own clock and runs the job by itself.
#[derive(Debug, Default)]
pub struct JobRuns(BTreeMap<usize, Starts>);

#[derive(Debug)]
struct Starts {
    first: Ticks,
    last: Ticks,
    count: u64,
}

impl JobRuns {
    /// Leaves out a request that is no job's.
    pub fn add(&mut self, request: &Request<'_>) {
        if request.is_periodic() {
            let (first, last) = (request.start, request.start);
            let it = self.0.entry(request.trace_index).or_insert(Starts { first, last, count: 0 });
            (it.first, it.last, it.count) = (it.first.min(first), it.last.max(last), it.count + 1);
        }
    }

    pub fn count(&self) -> u64 {
        self.0.values().map(|it| it.count).sum()
    }

    /// The mean time from one start to the next.
    pub fn period(&self) -> Option<Time> {
        let spans: Time = self.0.values().map(|it| Time::from(it.last.since(it.first))).sum();
        spans.per(self.count() - self.0.len() as u64)
    }
}
