//! The pools of threads that the model holds.

use std::collections::BTreeMap;

use tracecast_simulator::Load;

use super::permits::Permits;
use crate::Time;
use crate::analysis::summary::TransactionSummary;
use crate::analysis::thread_pools::{Kind, ThreadPool};

const MOST: usize = 8;
/// If requests spend this share of their wall time on the threads that took them, each holds one
/// from start to end.
const THROUGHOUT: f64 = 0.9;

/// `wall` is the total of all requests. `pools` come busiest first.
pub fn add(permits: &mut Permits, pools: &[ThreadPool], wall: Time) {
    // Identities differ from JVM to JVM, so the nth of a kind and size is the same in each.
    let (mut ranks, mut groups) = (BTreeMap::<_, u32>::new(), Vec::<(_, Vec<&ThreadPool>)>::new());
    for pool in pools {
        let rank = ranks.entry((pool.key.0, pool.kind, pool.size)).or_default();
        *rank += 1;
        let identity = (pool.kind, pool.size, *rank);
        match groups.iter_mut().find(|(known, _)| *known == identity) {
            Some((_, alike)) => alike.push(pool),
            None => groups.push((identity, vec![pool])),
        }
    }
    for ((kind, ..), alike) in groups.into_iter().take(MOST) {
        let in_entries: Time = alike.iter().map(|pool| pool.in_entries).sum();
        let is_throughout = kind == Kind::Server && in_entries >= wall * THROUGHOUT;
        permits.add_threads(&alike, is_throughout);
    }
}

/// The simulator makes the queues before executors anew, so `queued`, the total that requests spent
/// in them, must not be a delay too.
pub fn leave_to_simulator(summary: &mut TransactionSummary, queued: Time) {
    if let Some((split, mean)) = summary.split.as_mut().zip(queued.per(summary.timed_requests)) {
        let moved = mean.round().min(split.remainder_ns);
        (split.remainder_ns, split.pool_ns) = (split.remainder_ns - moved, split.pool_ns + moved);
    }
}

/// Says what the load assumes of the server's threads, where the model has no pool for them.
pub fn describe(load: &mut Load, permits: &Permits, seen: Option<usize>) {
    if let Some(count) = seen.filter(|_| !permits.has_server_threads()) {
        load.comment = format!(
            "Measured: requests began on {}. The server is assumed to start more when it needs \
             them;\nif it has a limit, add a [pool.threads] of that size and pool = \"threads\" here.",
            crate::format::quantity(count as u64, "thread")
        );
    }
}
