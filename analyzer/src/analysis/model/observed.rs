//! What one replay of the traces shows: enough to build a model on, or to hold one against.

use std::mem::take;

use anyhow::{Result, bail, ensure};
use rustc_hash::FxHashSet;
use serde::Serialize;
use tracecast_simulator::{Code, Load, Response};
use tracecast_trace::{Level, Ticks};

use super::periods::{Estimate, Periods, Totals};
use super::permits::{PermitUsage, Permits};
use super::queries::Queries;
use super::recorded_request::Picks;
use super::stalls::Stalls;
use super::{app_node, batch, bursts, code, queueing, sampled_holds, steps, warm_up};
use crate::analysis::coverage::{Coverage, Meter};
use crate::analysis::libraries::CpuProfile;
use crate::analysis::memory::heap;
use crate::analysis::profile::{self, Profile};
use crate::analysis::summary::{Sums, TransactionSummary, run_queue_sample};
use crate::analysis::thread_pools::ThreadPools;
use crate::analysis::transaction_trees::{TransactionTrees, of_requests};
use crate::collect::{Breakdown, PerTransaction, Scale, StackSums, Tally};
use crate::{Time, Traces};

/// Above this utilization, what a simulation leaves unexplained of the waits is mostly queueing too.
const HEAVY_LOAD: f64 = 0.7;
const MOST_THREADS: usize = 2000;

/// The point of the load curve at which the traces were recorded, without the cost of tracing.
#[derive(Clone, Debug, Serialize)]
pub struct Measured {
    /// Requests a second.
    pub throughput: f64,
    /// Of the JVM's cores, without the JIT compiler.
    pub utilization: Option<f64>,
    pub response: Response,
    /// The threads on which requests began, in the trace that has most. The server's pool has at
    /// least so many. `None` if there are thousands, as with virtual threads.
    pub threads: Option<usize>,
    #[serde(skip)]
    pub is_batch: bool,
}

pub struct Observed {
    pub tally: Tally,
    /// A line for each trace, with its window.
    pub origins: Vec<String>,
    /// Those of requests, then those of called transactions.
    pub profiles: Vec<Profile>,
    /// One for each of the first profiles, as are the `picks` and the `stalls`.
    pub summaries: Vec<TransactionSummary>,
    /// Of all transactions together.
    pub all: TransactionSummary,
    pub measured: Measured,
    pub(super) picks: Vec<Picks>,
    pub(super) stalls: Vec<Stalls>,
    pub(super) stacks: Vec<StackSums>,
    pub(super) samples: Vec<sampled_holds::Samples>,
    pub(super) response_without_jobs: Response,
    pub(super) code: Vec<Code>,
    /// The part of a mean request's waits for servers that was queueing there.
    pub(super) queued_in_servers: Time,
    pub(super) coverage: Option<Coverage>,
    pub(super) load: Load,
    pub(super) permits: Permits,
    pub(super) bursts: Result<Estimate, bursts::Unmeasured>,
    pub(super) periods: Periods,
    /// The GC pauses between the first request and the last.
    pub(super) pauses: Vec<Time>,
    /// The bytes that the JVM allocated for each request, in it and outside. `None` unless there
    /// were pauses, and every transaction's own bytes are known.
    pub(super) allocated: Option<f64>,
    /// What tracing added to the mean response time.
    pub(super) tracing: Time,
    /// The share of the CPU time that goes to waking threads and putting them to sleep.
    pub(super) waking: f64,
}

/// The error for traces without a request, with its advice.
#[derive(Debug)]
pub struct NoRequests(String);

impl std::fmt::Display for NoRequests {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

/// When the first and the last request of one trace started, and how many there were.
#[derive(Clone, Copy)]
struct Arrivals {
    first: Ticks,
    last: Ticks,
    count: u64,
}

#[derive(Default)]
struct Gathered {
    trees: TransactionTrees,
    sums: Sums,
    picks: Picks,
    stalls: Stalls,
    queries: Queries,
    samples: sampled_holds::Samples,
    visits: queueing::Visits,
    costs: bursts::Costs,
    totals: Totals,
    /// Behind other tasks of executors.
    queued: Time,
}

/// A trace whose window has no start gets one after its warm-up.
pub fn observe(traces: &mut Traces) -> Result<Observed> {
    let origins = traces.files.iter_mut().map(warm_up::leave_out).collect();
    let traces = &*traces;
    let (mut gathered, mut all) = (PerTransaction::<Gathered>::default(), Sums::default());
    let mut arrivals: Vec<Option<Arrivals>> = vec![None; traces.files.len()];
    let (mut meter, mut permit_usage) = (Meter::new(traces), PermitUsage::new(traces));
    let mut threads = vec![FxHashSet::default(); traces.files.len()];
    let mut thread_pools = ThreadPools::new(traces);
    let mut without_jobs = Sums::default();
    let mut is_sampled = false;
    let mut tally = traces.replay(|request| {
        let it = gathered.of(request.transaction);
        it.trees.add(request, Scale::EXACT);
        is_sampled |= request.weight() != 1;
        it.sums.add(request);
        it.picks.add(request);
        it.queued += thread_pools.add(request);
        it.stalls.add(request);
        it.queries.add(&traces.names, request);
        it.samples.add(request);
        if !request.is_periodic() {
            without_jobs.add(request);
        }
        it.visits.add(request, all.counts.requests);
        it.costs.add(request, all.counts.requests);
        it.totals.add(traces, request);
        all.add(request);
        meter.add(request);
        permit_usage.add(request);
        let known = &mut threads[request.trace_index];
        let entry = request.segments.iter().find(|it| it.header.parent.is_none());
        known.extend(entry.filter(|_| known.len() < MOST_THREADS).map(|it| it.header.thread));
        if !request.segments.is_empty() {
            let (first, last) = (request.start, request.start);
            let seen =
                arrivals[request.trace_index].get_or_insert(Arrivals { first, last, count: 0 });
            (seen.first, seen.last) = (seen.first.min(first), seen.last.max(last));
            seen.count += 1;
        }
    })?;
    if let (0, Some(advice)) = (tally.counts.requests, tally.warnings.last()) {
        bail!(NoRequests(advice.clone()));
    }
    ensure!(
        tally.counts.whole() > 0,
        "a model needs whole requests, and there are only {}; trace a server under load",
        tally.describe()
    );

    let mut gathered = gathered.into_sorted();
    if is_sampled {
        let scaled = of_requests(traces, None)?.1;
        gathered.iter_mut().zip(scaled).for_each(|((_, it), (_, trees))| it.trees = trees);
    }
    gathered.retain(|(_, it)| it.sums.counts.whole() > 0);
    let sample = run_queue_sample([&all].into_iter());
    let mut summaries: Vec<_> =
        gathered.iter().map(|(name, it)| it.sums.summary(name, sample.as_ref())).collect();
    for (summary, (_, it)) in summaries.iter_mut().zip(&gathered) {
        super::threads::leave_to_simulator(summary, it.queued);
    }
    let bursts = bursts::exponent(gathered.iter().map(|(_, it)| &it.costs));
    let (coverage, _) = meter.finish();
    let periods = Periods::of(gathered.iter().map(|(_, it)| &it.totals), coverage.as_ref());
    let (queries, samples, visits): (Vec<_>, _, Vec<_>) = (gathered.iter_mut())
        .map(|(_, it)| (take(&mut it.queries), take(&mut it.samples), take(&mut it.visits)))
        .collect();
    let (trees, picks, stalls): (Vec<_>, _, _) =
        gathered.into_iter().map(|(name, it)| ((name, it.trees), it.picks, it.stalls)).collect();
    tally.warnings.extend(coverage.iter().flat_map(|coverage| coverage.warnings.clone()));
    let started = coverage.as_ref().map(|it| it.requests as f64 / it.window_ns.seconds());
    let (mut load, throughput) = load(&arrivals, started.filter(|_| tally.dropped_requests > 0));
    let threads =
        threads.iter().map(|it| it.len()).max().filter(|it| (1..MOST_THREADS).contains(it));
    let tracing = (all.split.total() - all.split.wall()).per(all.counts.whole());
    let all = all.summary(&"all".into(), sample.as_ref());
    let mut permits = permit_usage.finish(&all);
    super::threads::add(&mut permits, &thread_pools.finish(), all.total_wall());
    super::threads::describe(&mut load, &permits, threads);
    let cores = app_node::hardware(traces).usable_cores();
    let utilization = coverage.as_ref().and_then(|it| {
        let busy = it.request_cpu_ns + it.lost_cpu_ns.less(it.jit_cpu_ns.unwrap_or_default());
        busy.share_of(it.window_ns * cores)
    });
    let pauses = traces.files.iter().zip(&arrivals).flat_map(|(file, arrivals)| {
        let is_inside = |at| arrivals.is_some_and(|it| (it.first..=it.last).contains(&at));
        file.pauses.iter().filter(move |pause| is_inside(pause.start)).map(|it| it.length.into())
    });
    let pauses: Vec<Time> = pauses.collect();
    let is_metered = summaries.iter().all(|it| it.mean_allocated_bytes.is_some());
    let allocated =
        all.mean_allocated_bytes.filter(|_| is_metered && !pauses.is_empty()).map(|own| {
            let gc = heap::gc(traces);
            let bytes =
                gc.allocated_bytes_per_second.map_or(0.0, |it| it.0 * gc.duration_ns.seconds());
            own.0.max(bytes / all.counts.requests as f64)
        });
    // A model's collector runs at most once a request, and once in a kilobyte.
    let allocated =
        allocated.filter(|&bytes| bytes >= 1024.0 && pauses.len() as u64 <= all.counts.requests);
    let is_batch = batch::has_only_main(traces, summaries.iter().map(|it| &*it.name));
    let (split, has_hooks) = (all.split.unwrap_or_default(), traces.level() > Level::Stacks);
    let stacks = Vec::from_iter(trees.iter().map(|(_, trees)| trees.stacks()));
    Ok(Observed {
        waking: waking_share(traces, &tally, &summaries, &stacks),
        tally,
        origins,
        profiles: profile::build(&traces.names, &trees),
        measured: Measured { throughput, utilization, response: response(&all), threads, is_batch },
        picks,
        stalls,
        stacks,
        samples,
        response_without_jobs: response(&without_jobs.summary(&"all".into(), sample.as_ref())),
        code: code::of(&traces.names, &trees, &queries),
        queued_in_servers: queueing::in_servers(visits.iter(), &split, has_hooks),
        coverage,
        load,
        permits,
        bursts,
        periods,
        pauses,
        allocated,
        tracing: tracing.unwrap_or_default(),
        summaries,
        all,
    })
}

fn waking_share(
    traces: &Traces,
    tally: &Tally,
    summaries: &[TransactionSummary],
    stacks: &[StackSums],
) -> f64 {
    let mut profile = CpuProfile::default();
    for (summary, stacks) in summaries.iter().zip(stacks) {
        let cpu = summary.mean_cpu_ns.map(|it| it * summary.counts.whole() as f64);
        profile.absorb(&CpuProfile::of(stacks, cpu));
    }
    let outside = traces.outside_requests(tally, false);
    outside.values().for_each(|it| profile.absorb(&CpuProfile::of(it, None)));
    profile.waking_share(&traces.names)
}

impl Observed {
    pub(super) fn is_heavy(&self) -> bool {
        self.measured.utilization.is_some_and(|busy| busy > HEAVY_LOAD)
    }

    /// The cores that the agent and the JIT compiler kept busy, and that the model does without.
    pub(super) fn cores_left_out(&self) -> f64 {
        let cores = self.coverage.as_ref().and_then(|it| {
            (it.agent_cpu_ns + it.jit_cpu_ns.unwrap_or_default()).share_of(it.window_ns)
        });
        cores.unwrap_or(0.0)
    }

    /// Of the mean request.
    pub fn split(&self) -> Breakdown {
        self.all.split.unwrap_or_default()
    }

    /// What brings the profiles' CPU times to the mean of all requests. The few that keep their
    /// calls run colder code than the others, which is more than the probes' measured cost.
    pub fn cpu_scale(&self) -> f64 {
        let profiled =
            self.profiles.iter().zip(self.shares()).map(|(it, share)| it.total_cpu_ns * share);
        self.all.mean_cpu_ns.and_then(|mean| mean.share_of(profiled.sum())).unwrap_or(1.0)
    }

    /// Each transaction's share of the whole requests.
    pub fn shares(&self) -> impl Iterator<Item = f64> {
        self.summaries.iter().map(|it| it.counts.whole() as f64 / self.all.counts.whole() as f64)
    }
}

pub fn response(summary: &TransactionSummary) -> Response {
    let nanos = |time: Option<Time>| time.map(|time| time.round().0 as u64);
    Response {
        mean_ns: nanos(summary.mean_wall_ns),
        p50_ns: nanos(summary.p50_wall_ns),
        p90_ns: nanos(summary.p90_wall_ns),
        p95_ns: nanos(summary.p95_wall_ns),
        p99_ns: nanos(summary.p99_wall_ns),
        ..Response::default()
    }
}

/// The load, and its requests a second. Several traces give the mean of their rates.
fn load(arrivals: &[Option<Arrivals>], with_dropped: Option<f64>) -> (Load, f64) {
    let seen = || arrivals.iter().flatten();
    let gaps: u64 = seen().map(|it| it.count - 1).sum();
    let span: Time = seen().map(|it| Time::from(it.last.since(it.first))).sum();
    let (rate, mut note) = match with_dropped.filter(|&rate| rate > 0.0) {
        Some(rate) => (rate, "measured, dropped requests included".to_owned()),
        None if span > Time::ZERO => {
            (gaps as f64 / span.seconds(), format!("measured over {span}"))
        }
        None => (1.0, "assumed: one request gives no rate".to_owned()),
    };
    if seen().count() > 1 {
        note += ", as the mean of one JVM";
    }
    let mut load = Load::open(steps::rounded(rate));
    load.notes.insert("rate".to_owned(), note + "; Poisson arrivals are assumed");
    (load, rate)
}
