//! The pools whose threads ran requests: the server's own, executors and event loops.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use tracecast_trace::{CodeOrigin, RequestId, Resource, ThreadPoolKind, Ticks};

use crate::collect::calls::sites;
use crate::collect::{Doing, Request, Segment, TimeInterval, Unclaimed};
use crate::format::{percent, quantity};
use crate::input::names::MethodRef;
use crate::walk::Cause;
use crate::{Time, Traces};

/// A briefer wait for a lock or another thread is part of any event loop's work.
const BRIEF: Ticks = Ticks::from_nanos(1_000_000);
/// An event loop that was blocked for this share of its busy time, and for this long, is reported.
const NOTABLE_SHARE: f64 = 0.05;
const NOTABLE: Time = Time(2e7);
const MOST_POOLS: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// Most of its work is on requests that began on it.
    Server,
    Executor,
    EventLoop,
}

#[derive(Clone, Debug, Serialize)]
pub struct ThreadPool {
    /// Its class and identity hash.
    pub pool: String,
    pub kind: Kind,
    /// The name of one of its threads.
    pub thread: Option<String>,
    pub size: u32,
    /// Those of `size` that take no task, such as Jetty's acceptors and selectors.
    pub reserved: u32,
    /// The intervals of work that it did for requests.
    pub tasks: u64,
    /// The share of its threads' time that requests took, waits included.
    pub utilization: Option<f64>,
    /// How long a request stood still before one of its tasks began. Only for an executor.
    pub mean_wait_ns: Option<Time>,
    /// For an event loop: the total time for which requests blocked it, and the worst place.
    pub blocked_ns: Option<Time>,
    pub blocked: Option<Blocked>,
    #[serde(skip)]
    pub(super) key: (usize, Resource),
    #[serde(skip)]
    pub(super) busy: Time,
    /// The part of `busy` in the segments by which requests began.
    #[serde(skip)]
    pub(super) in_entries: Time,
}

#[derive(Clone, Debug, Serialize)]
pub struct Blocked {
    pub site: Arc<str>,
    pub kind: Cause,
    pub wall_ns: Time,
    pub max_ns: Time,
}

impl ThreadPool {
    /// A sentence for an event loop that requests have blocked for long enough to matter.
    pub fn finding(&self) -> Option<String> {
        let (all, worst) = self.blocked_ns.zip(self.blocked.as_ref())?;
        let share = all.share_of(self.busy).filter(|&it| it >= NOTABLE_SHARE && all >= NOTABLE)?;
        let what = match worst.kind {
            Cause::Sleep => "sleeps",
            Cause::Lock => "waits for a lock",
            Cause::Pool => "waits for a pool",
            Cause::Database => "waits for the database",
            Cause::Disk => "waits for a file",
            Cause::Remote | Cause::Replication => "waits for a socket",
            Cause::Signal | Cause::Unknown => "waits for another thread",
        };
        Some(format!(
            "An event loop of {} is blocked for {} of its busy time, and its other connections \
             wait meanwhile. `{}` {what} there, for up to {}: move that to a worker thread.",
            quantity(self.size.into(), "thread"),
            percent(share),
            worst.site,
            worst.max_ns
        ))
    }
}

#[derive(Default)]
struct Sums {
    record: tracecast_trace::ThreadPool,
    thread: Option<String>,
    /// `None` once a second request has used it.
    only_user: Option<RequestId>,
    tasks: u64,
    busy: Time,
    in_entries: Time,
    queued: Time,
    /// The total and the longest.
    blocked: BTreeMap<(MethodRef, Cause), (Time, Time)>,
}

pub struct ThreadPools<'a> {
    traces: &'a Traces,
    pools: BTreeMap<(usize, Resource), Sums>,
    /// By trace, from the first request's start to the last one's end.
    spans: BTreeMap<usize, (Ticks, Ticks)>,
}

impl<'a> ThreadPools<'a> {
    pub fn new(traces: &'a Traces) -> Self {
        Self { traces, pools: BTreeMap::new(), spans: BTreeMap::new() }
    }

    /// Returns how long the request stood still behind its executors' other tasks.
    pub fn add(&mut self, request: &Request<'_>) -> Time {
        let (trace, names) = (request.trace, &self.traces.names);
        let sites = LazyCell::new(|| sites(names, request.calls));
        let (idle, mut queued) = (LazyCell::new(|| idle_periods(request)), Time::ZERO);
        for segment in request.segments {
            let Some(pool) = trace.waits.pool_of(segment.header.thread) else { continue };
            let key = (request.trace_index, pool.resource);
            if self.pools.len() >= MOST_POOLS && !self.pools.contains_key(&key) {
                continue;
            }
            let span = self.spans.entry(key.0).or_insert((request.start, segment.end()));
            *span = (span.0.min(request.start), span.1.max(segment.end()));
            let sums = self.pools.entry(key).or_insert_with(|| Sums {
                record: pool.clone(),
                thread: trace.threads.get(&segment.header.thread).map(|it| it.name.clone()),
                only_user: Some(request.id),
                ..Sums::default()
            });
            sums.only_user = sums.only_user.filter(|&user| user == request.id);
            sums.tasks += segment.count;
            let busy = segment.intervals().iter().map(|it| it.split.wall() - it.split.idle).sum();
            sums.busy += busy;
            if segment.header.parent.is_none() {
                sums.in_entries += busy;
            } else if pool.kind == ThreadPoolKind::Workers {
                let waited = idle.get(&segment.header.start).copied().unwrap_or_default();
                sums.queued += waited;
                queued += waited;
            }
            for interval in segment.intervals().iter().filter(|_| pool.kind == EVENT_LOOP) {
                if let Some((episode, time)) = interval.episode.zip(blocked_for(segment, interval))
                {
                    let probed = sites[segment.call(episode.node).index()];
                    let site = match names.methods[names.methods[probed].java].origin {
                        CodeOrigin::Application => probed,
                        _ => {
                            sampled_site(self.traces, request, segment, interval).unwrap_or(probed)
                        }
                    };
                    let (total, longest) = sums.blocked.entry((site, episode.cause)).or_default();
                    (*total, *longest) = (*total + time, longest.max(time));
                }
            }
        }
        queued
    }

    /// The busiest first. A pool that only one request used is no limit to the others.
    pub fn finish(self) -> Vec<ThreadPool> {
        let Traces { names, files, .. } = self.traces;
        let row = |(key, sums): ((usize, Resource), Sums)| {
            let tracecast_trace::ThreadPool { size, reserved, .. } = sums.record;
            let kind = match sums.record.kind {
                EVENT_LOOP => Kind::EventLoop,
                ThreadPoolKind::Workers if sums.in_entries * 2.0 > sums.busy => Kind::Server,
                _ => Kind::Executor,
            };
            let has_queue = kind == Kind::Executor && sums.record.kind == ThreadPoolKind::Workers;
            let span = self.spans.get(&key.0).map_or(Time::ZERO, |it| it.1.since(it.0).into());
            let worst = sums.blocked.iter().min_by(|a, b| a.1.0.descending(b.1.0));
            ThreadPool {
                pool: names.resource(&files[key.0], key.1),
                kind,
                thread: sums.thread,
                size,
                reserved,
                tasks: sums.tasks,
                utilization: sums.busy.share_of(span * f64::from(size.saturating_sub(reserved))),
                mean_wait_ns: sums.queued.per(sums.tasks).filter(|_| has_queue),
                blocked_ns: (kind == Kind::EventLoop)
                    .then(|| sums.blocked.values().map(|it| it.0).sum()),
                blocked: worst.map(|(&(site, kind), &(wall_ns, max_ns))| Blocked {
                    site: names.methods[site].full_name.clone(),
                    kind,
                    wall_ns,
                    max_ns,
                }),
                key,
                busy: sums.busy,
                in_entries: sums.in_entries,
            }
        };
        let shared = self.pools.into_iter().filter(|(_, sums)| sums.only_user.is_none());
        let mut rows = Vec::from_iter(shared.map(row));
        rows.sort_by(|a, b| a.busy.descending(b.busy));
        rows
    }
}

const EVENT_LOOP: ThreadPoolKind = ThreadPoolKind::EventLoop;

/// `None` unless it is a wait that the request's code chose to make.
fn blocked_for(segment: &Segment, interval: &TimeInterval) -> Option<Time> {
    let cause = interval.episode?.cause;
    let is_brief = interval.end.since(interval.start) < BRIEF;
    // A file is seldom waited for. Unless the run queue was measured, that is the likelier cause.
    let is_doubtful = cause == Cause::Disk
        && !segment.header.detail.run_queue
        && interval.split.total() < NOTABLE;
    if cause == Cause::Unknown
        || is_doubtful
        || is_brief && matches!(cause, Cause::Lock | Cause::Signal)
    {
        return None;
    }
    interval.split.doings().find(|it| it.0 == Doing::Waiting(cause)).map(|it| it.1)
}

fn sampled_site(
    traces: &Traces,
    request: &Request<'_>,
    segment: &Segment,
    wait: &TimeInterval,
) -> Option<MethodRef> {
    let samples = segment.samples(request.trace);
    let mut within = samples[samples.partition_point(|it| it.at < wait.start)..].iter();
    traces.names.stacks[within.next().filter(|it| it.at < wait.end)?.stack].site
}

/// The lengths of the periods in which the request waited for nothing known, by their ends.
fn idle_periods(request: &Request<'_>) -> BTreeMap<Ticks, Time> {
    let mut free = Unclaimed::between(request.start, request.finish());
    let intervals = request.segments.iter().flat_map(Segment::intervals);
    intervals.filter(|it| !it.awaits_signal()).for_each(|it| free.claim(it.start, it.end, drop));
    request.claim_for_calls(&mut free, |_, _, _| {});
    free.rest().map(|(start, end)| (end, end.since(start).into())).collect()
}
