//! How much of the waits for a server was queueing in it, as for a row lock or a core.
//!
//! Long waits go with many requests in flight whichever causes the other, and a server that is
//! slow now and then has both. So the test is on the arrivals just before a request, which the
//! server has no say in: if waits are longer after more of those, requests queue. The amount is
//! then what a mean request waits beyond one that finds the fewest others in flight.

use tracecast_trace::Ticks;

use crate::Time;
use crate::collect::{Breakdown, Request, State};

const MOST_REQUESTS: usize = 200_000;
const FEWEST_REQUESTS: usize = 200;
const BATCHES: usize = 10;
/// In standard errors of the batches. Chance gives as much once in 600 traces.
const SIGNIFICANT: f64 = 4.0;
/// The share of the requests that stand for an idle server.
const QUIETEST: f64 = 0.1;
/// With less run queue beside the waits for servers, requests that did not measure it count too.
const NEGLIGIBLE_RUN_QUEUE: f64 = 0.1;

/// Those of one transaction.
#[derive(Default)]
pub struct Visits(Vec<Visit>);

#[derive(Clone, Copy)]
struct Visit {
    start: (usize, Ticks),
    finish: (usize, Ticks),
    /// For servers, and for what is not known.
    waited: Time,
    knows_run_queue: bool,
}

impl Visits {
    /// `earlier` is the number of requests before it, of all transactions.
    pub fn add(&mut self, request: &Request<'_>, earlier: u64) {
        if request.state == State::Whole && earlier < MOST_REQUESTS as u64 {
            let it = request.split().breakdown(1, None);
            self.0.push(Visit {
                start: (request.trace_index, request.start),
                finish: (request.trace_index, request.finish()),
                waited: for_servers(&it) + it.remainder_ns,
                knows_run_queue: request.knows_run_queue(),
            });
        }
    }
}

fn for_servers(it: &Breakdown) -> Time {
    it.database_ns + it.replication_ns + it.other_remote_ns
}

/// Of a mean request, whose parts are `mean`. Unless `has_hooks`, its waits for locks and pools are
/// mostly among those of no known cause.
pub fn in_servers<'a>(
    transactions: impl Iterator<Item = &'a Visits> + Clone,
    mean: &Breakdown,
    has_hooks: bool,
) -> Time {
    let Some(run_queue) = mean.run_queue_ns.filter(|_| for_servers(mean) > Time::ZERO) else {
        return Time::ZERO;
    };
    let takes_all = run_queue < for_servers(mean) * NEGLIGIBLE_RUN_QUEUE;
    let sorted = |of: fn(&Visit) -> (usize, Ticks)| {
        let mut times = Vec::from_iter(transactions.clone().flat_map(|it| &it.0).map(of));
        times.sort_unstable();
        times
    };
    let (starts, finishes) = (sorted(|it| it.start), sorted(|it| it.finish));
    let before = |times: &[(usize, Ticks)], at| times.partition_point(|it| *it < at);
    let memory = Ticks::from_nanos(mean.total().0 as u64);

    // Each request's start, recent arrivals, others in flight, and wait beyond its transaction's.
    let mut points = Vec::new();
    for visits in transactions.clone() {
        let own = Vec::from_iter(visits.0.iter().filter(|it| takes_all || it.knows_run_queue));
        let usual = own.iter().map(|it| it.waited).sum::<Time>() / own.len() as f64;
        points.extend(own.into_iter().map(|&Visit { start, waited, .. }| {
            let earlier = before(&starts, start);
            let recent = earlier - before(&starts, (start.0, start.1.since(memory)));
            (start, recent, earlier.saturating_sub(before(&finishes, start)), (waited - usual).0)
        }));
    }
    if points.len() < FEWEST_REQUESTS {
        return Time::ZERO;
    }
    points.sort_by_key(|it| it.0);
    let covariances = Vec::from_iter(points.chunks_exact(points.len() / BATCHES).map(|batch| {
        let recent = average(batch.iter().map(|it| it.1 as f64));
        average(batch.iter().map(|it| (it.1 as f64 - recent) * it.3))
    }));
    let effect = average(covariances.iter().copied());
    let variance = average(covariances.iter().map(|it| (it - effect).powi(2)));
    if effect <= SIGNIFICANT * (variance / (BATCHES - 1) as f64).sqrt() {
        return Time::ZERO;
    }
    points.sort_by_key(|it| it.2);
    let fewest = points[(points.len() as f64 * QUIETEST) as usize].2;
    let queued = Time(-average(points.iter().take_while(|it| it.2 <= fewest).map(|it| it.3)));
    let in_jvm = [(takes_all, run_queue), (!has_hooks, mean.lock_ns + mean.pool_ns)];
    queued.less(in_jvm.into_iter().filter(|it| it.0).map(|it| it.1).sum())
}

fn average(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), it| (sum + it, count + 1.0));
    sum / count
}
