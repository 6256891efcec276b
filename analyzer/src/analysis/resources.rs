//! Pools and locks: who waits for them, and how long they are held.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::Serialize;
use tracecast_trace::{Level, RequestId, Resource};

use crate::collect::calls::sites;
use crate::collect::{Request, Scale, Segment, TimeScale, Usage};
use crate::format::quantity;
use crate::input::names::MethodRef;
use crate::{Time, Traces};

/// Past this many locks, those of one class share a row, with identity 0.
const MAX_RESOURCES: usize = 1 << 14;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Pool {
    /// Its class and identity hash.
    pub pool: String,
    pub size: Option<u32>,
    /// The totals and means are scaled up from a sample of requests.
    pub estimated: bool,
    /// `None` at the level `stacks`, where only its size is known.
    pub borrows: Option<u64>,
    /// The total time off the CPU while asking for a connection.
    pub wait_ns: Option<Time>,
    pub mean_wait_ns: Option<Time>,
    pub max_wait_ns: Option<Time>,
    pub mean_hold_ns: Option<Time>,
    pub max_hold_ns: Option<Time>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Lock {
    /// Its class, and its identity hash or the number of locks that share the row.
    pub lock: String,
    /// More than one for the locks of one class and site that each had one request and no wait.
    pub instances: u64,
    /// The first of the application's methods that was seen to use it. Below the level `calls`,
    /// only a sample of a wait for it tells one.
    pub site: Option<Arc<str>>,
    /// The waits are scaled up from a sample of requests.
    pub estimated: bool,
    pub waits: u64,
    pub wait_ns: Time,
    pub max_wait_ns: Time,
    /// Those in the requests that note every hold. The next two figures come from them.
    pub sampled_holds: u64,
    pub holds_per_request: Option<f64>,
    pub mean_hold_ns: Option<Time>,
    /// Long holds are noted in every request.
    pub max_hold_ns: Option<Time>,
}

/// What is known of one lock or pool, or of several locks that share a row.
struct Row {
    site: Option<MethodRef>,
    /// Of the requests as they were recorded. Its holds are those of the sample.
    usage: Usage,
    all: Totals,
    /// `None` once a second request has used it.
    only_user: Option<RequestId>,
    instances: u64,
}

/// Over all requests, each by what it stands for.
#[derive(Clone, Copy, Default)]
struct Totals {
    is_estimate: bool,
    borrows: f64,
    waits: f64,
    waited: Time,
    /// These two are only for a pool.
    holds: f64,
    held: Time,
}

impl Totals {
    fn add(&mut self, usage: &Usage, segment: &Segment, resource: Resource, scale: Scale) {
        let (mut time, is_alone) = (scale.of(segment), scale.waits_alone(segment));
        let count = if scale.count > 0.0 && !is_alone { scale.count } else { time.wait };
        self.is_estimate |= scale.is_estimate;
        self.borrows += usage.borrows as f64 * if scale.has_sample { scale.count } else { 1.0 };
        self.waits += usage.waits as f64 * count;
        self.waited += usage.waited * time.wait;
        if !usage.is_pool {
            return;
        }
        // The other requests tell of their own waits, but not of their holds. So where waits stand
        // for themselves, a hold's time and its count get the same weight.
        let weight = if is_alone && scale.count == 0.0 { 1.0 } else { scale.count };
        if is_alone {
            time = TimeScale { cpu: weight, wait: weight };
        }
        // A hold is scaled as its request's times are, and without tracing as they are. Otherwise
        // the mean hold could outlast the mean request.
        let (mut recorded, mut scaled) = (Time::ZERO, Time::ZERO);
        for hold in segment.contention.holds.iter().filter(|hold| hold.resource == resource) {
            let length = Time::from(hold.end.since(hold.start));
            let (cpu, wait) =
                segment.spent_within(hold.start, hold.end).unwrap_or((Time::ZERO, length));
            recorded += length;
            scaled += cpu * time.cpu + wait * time.wait;
        }
        self.holds += usage.holds as f64 * weight;
        self.held += usage.held * scaled.share_of(recorded).unwrap_or(weight);
    }
}

pub struct Resources<'a> {
    traces: &'a Traces,
    /// Identities mean nothing in another JVM, so each trace has its own rows.
    usage: FxHashMap<(usize, Resource), Row>,
    /// By trace, the requests that noted every hold.
    sampled: Vec<u64>,
}

impl<'a> Resources<'a> {
    pub fn new(traces: &'a Traces) -> Self {
        Self { traces, usage: FxHashMap::default(), sampled: vec![0; traces.files.len()] }
    }

    pub fn add(&mut self, request: &Request<'_>, scale: Scale) {
        let trace = request.trace_index;
        self.sampled[trace] +=
            u64::from(request.segments.iter().any(|it| it.header.detail.all_holds));
        let sites = LazyCell::new(|| sites(&self.traces.names, request.calls));
        for segment in request.segments {
            for (&resource, (node, usage)) in &segment.contention.usage {
                let has_room =
                    self.usage.len() < MAX_RESOURCES || self.usage.contains_key(&(trace, resource));
                let identity = if has_room || usage.is_pool { resource.identity } else { 0 };
                let first = || Row {
                    site: request.has_exact_sites().then(|| sites[segment.call(*node).index()]),
                    usage: Usage::default(),
                    all: Totals::default(),
                    only_user: Some(request.id),
                    instances: 1,
                };
                let key = (trace, Resource { identity, ..resource });
                let row = self.usage.entry(key).or_insert_with(first);
                row.site = row.site.or_else(|| request.sampled_site(&self.traces.names, resource));
                let (holds, held) =
                    if scale.count > 0.0 { (usage.holds, usage.held) } else { (0, Time::ZERO) };
                row.usage.add(&Usage { holds, held, ..*usage });
                row.all.add(usage, segment, resource, scale);
                row.only_user = row.only_user.filter(|&user| user == request.id);
            }
        }
    }

    /// Those that were waited for longest come first, then those that were held longest.
    pub fn finish(self) -> (Vec<Pool>, Vec<Lock>) {
        let mut all = fold_private_locks(self.usage.into_iter().collect());
        all.sort_by(|(a_key, a), (b_key, b)| {
            let by_hold = a.usage.held.descending(b.usage.held);
            a.all.waited.descending(b.all.waited).then(by_hold).then(a_key.cmp(b_key))
        });
        let (mut pools, mut locks) = (Vec::new(), Vec::new());
        for ((trace, resource), Row { site, usage, all, instances, only_user }) in all {
            let (file, sampled) = (&self.traces.files[trace], self.sampled[trace]);
            let names = &self.traces.names;
            let name = match instances {
                1 => names.resource(file, resource),
                _ => format!(
                    "{} ({})",
                    names.class(file, resource.class),
                    quantity(instances, "lock")
                ),
            };
            let is_private =
                usage.is_pool && only_user.is_some() && names.is_semaphore(file, resource);
            if file.pool_wrappers.contains(&resource) || is_private {
                continue;
            }
            if usage.is_pool {
                pools.push(Pool {
                    pool: name,
                    size: file.pool_sizes.get(&resource).copied().flatten(),
                    estimated: all.is_estimate,
                    borrows: Some(all.borrows.round() as u64),
                    wait_ns: Some(all.waited),
                    mean_wait_ns: mean(all.waited, all.borrows, Some(usage.longest_wait)),
                    max_wait_ns: Some(usage.longest_wait),
                    mean_hold_ns: mean(all.held, all.holds, usage.longest_hold),
                    max_hold_ns: usage.longest_hold,
                });
            } else {
                locks.push(Lock {
                    lock: name,
                    instances,
                    site: site.map(|it| names.methods[it].full_name.clone()),
                    estimated: all.is_estimate,
                    waits: all.waits.round() as u64,
                    wait_ns: all.waited,
                    max_wait_ns: usage.longest_wait,
                    sampled_holds: usage.holds,
                    holds_per_request: (sampled > 0 && usage.longest_hold.is_some())
                        .then(|| usage.holds as f64 / sampled as f64),
                    mean_hold_ns: usage.held.per(usage.holds),
                    max_hold_ns: usage.longest_hold,
                });
            }
        }
        for file in self.traces.files.iter().filter(|file| file.level == Level::Stacks) {
            pools.extend(BTreeMap::from_iter(&file.pool_sizes).into_iter().map(
                |(&pool, &size)| Pool {
                    pool: self.traces.names.resource(file, pool),
                    size,
                    ..Pool::default()
                },
            ));
        }
        (pools, locks)
    }
}

/// Scaling must not lift a mean above the longest that was seen.
fn mean(total: Time, count: f64, longest: Option<Time>) -> Option<Time> {
    longest.filter(|_| count > 0.0).map(|longest| (total / count).min(longest))
}

/// A lock that one request used and nobody waited for is most likely one of many short-lived ones.
/// Those of one class and site become one row.
fn fold_private_locks(mut rows: Vec<((usize, Resource), Row)>) -> Vec<((usize, Resource), Row)> {
    let group = |((trace, resource), row): &((usize, Resource), Row)| {
        let is_private = row.only_user.is_some() && row.usage.waits == 0 && !row.usage.is_pool;
        is_private.then_some((*trace, resource.class, row.site))
    };
    rows.sort_by_key(|row| (group(row), row.0));
    rows.dedup_by(|next, first| {
        let is_alike = group(next).is_some() && group(next) == group(first);
        if is_alike {
            first.1.usage.add(&next.1.usage);
            first.1.instances += 1;
        }
        is_alike
    });
    rows
}
