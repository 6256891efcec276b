//! What each kind of request costs, and what it waits for.

use std::sync::Arc;

use anyhow::Result;
use hdrhistogram::Histogram;
use serde::Serialize;
use tracecast_control::Glob;

use super::coverage::{Coverage, Meter};
use super::job_runs::JobRuns;
use super::libraries::{CpuProfile, HotMethod, Library, too_few_samples};
use super::memory::Bytes;
use super::memory::heap::{Gc, MeanAllocated, gc};
use super::metrics::{Catalog, MeanUsed, RequestSums};
use super::resources::{Lock, Pool, Resources};
use super::statements::{JdbcCalls, RepeatedQuery, Statement, Statements};
use super::thread_pools::{ThreadPool, ThreadPools};
use super::transaction_trees::TransactionTrees;
use super::waits::{SampledWaits, WaitRow};
use crate::collect::calls::Cost;
use crate::collect::{
    Breakdown, Counts, Estimator, OUTSIDE_REQUESTS, PerTransaction, Request, Scale, Split,
    StackSums, State, Tally, Waits, Weights,
};
use crate::{Time, Traces};

#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    #[serde(flatten)]
    pub tally: Tally,
    /// By falling total wall time.
    pub transactions: Vec<TransactionSummary>,
    /// By the stack samples, in requests and outside. The costliest first.
    pub libraries: Vec<Library>,
    pub hot_methods: Vec<HotMethod>,
    pub too_few_samples: bool,
    /// What ran outside requests.
    pub handlers: Vec<Handler>,
    /// Both are `None` at a level that records no SQL.
    pub statements: Option<Vec<Statement>>,
    pub repeated_queries: Option<Vec<RepeatedQuery>>,
    pub pools: Vec<Pool>,
    pub thread_pools: Vec<ThreadPool>,
    pub locks: Vec<Lock>,
    pub gc: Gc,
    pub coverage: Option<Coverage>,
}

/// The outermost of the application's methods on some stacks outside requests.
#[derive(Clone, Debug, Serialize)]
pub struct Handler {
    pub name: Arc<str>,
    pub cpu_ns: Time,
    pub samples: u64,
    #[serde(skip)]
    weights: Weights,
}

/// Wall times are those of the timed requests, and the other means those of the whole ones. Each is
/// `None` if there is no such request.
#[derive(Clone, Debug, Serialize)]
pub struct TransactionSummary {
    pub name: Arc<str>,
    #[serde(flatten)]
    pub counts: Counts,
    /// The causes of its waits and its JDBC calls come from a sample of its requests.
    pub estimated: bool,
    /// It is a job: a clock starts it, and not a client.
    pub periodic: bool,
    /// A job's mean time from one start to the next. `None` if no JVM ran it twice.
    pub period_ns: Option<Time>,
    pub errors: u64,
    /// Those with a status from 400 to 499. They are not among the errors.
    pub client_errors: u64,
    /// The whole requests, and the unfinished ones that had answered.
    pub timed_requests: u64,
    pub mean_wall_ns: Option<Time>,
    /// On all threads.
    pub mean_cpu_ns: Option<Time>,
    /// On the heap, on all threads.
    pub mean_allocated_bytes: Option<Bytes>,
    /// How far the means may be off, because the probes' cost is an estimate.
    pub uncertainty_ns: Option<Time>,
    pub p50_wall_ns: Option<Time>,
    pub p90_wall_ns: Option<Time>,
    pub p95_wall_ns: Option<Time>,
    pub p99_wall_ns: Option<Time>,
    pub max_wall_ns: Option<Time>,
    /// The parts of `mean_wall_ns`.
    pub split: Option<Breakdown>,
    /// The waits among them, by where they were.
    pub waits: Vec<WaitRow>,
    /// How many requests measured their time in the run queue. The others' is estimated.
    pub run_queue_requests: u64,
    /// Its stack samples, and the CPU time of all its requests by them.
    pub samples: u64,
    pub too_few_samples: bool,
    pub libraries: Vec<Library>,
    pub statements_per_request: Option<f64>,
    /// Per request.
    pub jdbc_calls: Option<JdbcCalls>,
    /// What the unfinished requests had taken in all when the trace stopped.
    pub unfinished_wall_ns: Option<Time>,
    pub unfinished_cpu_ns: Option<Time>,
    #[serde(flatten)]
    pub used: MeanUsed,
}

impl TransactionSummary {
    /// Of the whole and the unfinished requests.
    pub fn total_wall(&self) -> Time {
        self.mean_wall_ns.unwrap_or_default() * self.counts.whole() as f64
            + self.unfinished_wall_ns.unwrap_or_default()
    }
}

/// Sums over the requests of one transaction.
#[derive(Debug, Default)]
pub(super) struct Sums {
    pub counts: Counts,
    /// Of all the timed requests. The waits of unsampled requests have no cause in it.
    pub split: Split,
    causes: Waits,
    timed_in_sample: u64,
    whole_in_sample: u64,
    pub run_queue_requests: u64,
    timed: u64,
    errors: u64,
    client_errors: u64,
    runs: JobRuns,
    cost: Cost,
    pub walls: Walls,
    allocated: MeanAllocated,
    jdbc: JdbcCalls,
    used: RequestSums,
    unfinished: Cost,
    stacks: StackSums,
    waits: SampledWaits,
}

pub fn summary(traces: &Traces, only: Option<&Glob>) -> Result<Summary> {
    let mut sums = PerTransaction::<Sums>::default();
    let mut meter = Meter::new(traces);
    let mut statements = Statements::new(&traces.names);
    let mut resources = Resources::new(traces);
    let mut thread_pools = ThreadPools::new(traces);
    let mut estimator = Estimator::default();
    let mut tally = traces.replay_only(only, |request| {
        meter.add(request);
        estimator.add(request);
        resources.add(request, Scale::EXACT);
        thread_pools.add(request);
        let (sums, jdbc) = (sums.of(request.transaction), statements.add(request));
        sums.add(request);
        if request.state == State::Whole {
            sums.jdbc.add(&jdbc);
            sums.used.add(request);
            sums.waits.add_places(&traces.names, request);
        } else if request.state == State::Unfinished && request.end.is_some() {
            // It has answered, so its wall time is known, though not what it will have cost.
            sums.time(request);
            sums.waits.add_places(&traces.names, request);
        }
    })?;
    let mut sums = sums.into_sorted();
    if let Some(scales) = estimator.finish() {
        (statements, resources) = (Statements::new(&traces.names), Resources::new(traces));
        let mut trees = PerTransaction::<TransactionTrees>::default();
        traces.replay_only(only, |request| {
            let scale = scales.of(request);
            trees.of(request.transaction).add(request, scale);
            statements.add_repeats(request, scale);
            resources.add(request, scale);
        })?;
        for ((_, sums), (_, trees)) in sums.iter_mut().zip(trees.into_sorted()) {
            [sums.jdbc, ..] = trees.all().map(|tree| statements.add_tree(tree));
        }
    }
    let sample = run_queue_sample(sums.iter().map(|(_, sums)| sums));
    let mut transactions: Vec<TransactionSummary> =
        sums.iter().map(|(name, sums)| sums.summary(name, sample.as_ref())).collect();
    let catalog = Catalog::new(traces, sums.iter().flat_map(|(_, sums)| sums.used.metrics()));
    let (names, mut profile) = (&traces.names, CpuProfile::default());
    for (transaction, (_, sums)) in transactions.iter_mut().zip(&sums) {
        transaction.used = sums.used.means(&catalog);
        transaction.waits =
            transaction.split.map(|it| sums.waits.rows(names, it)).unwrap_or_default();
        if traces.has_samples() {
            let cpu = sums.cost.net().cpu + sums.unfinished.net().cpu;
            let own = CpuProfile::of(&sums.stacks, Some(cpu));
            transaction.libraries = own.libraries(names);
            profile.absorb(&own);
        }
        if !traces.records_sql() {
            (transaction.statements_per_request, transaction.jdbc_calls) = (None, None);
        }
    }
    let handlers = handlers(traces, &tally, only, &mut profile);
    let weights = sums.iter().map(|(_, sums)| sums.stacks.total());
    let doubt = too_few_samples(traces, weights.chain(handlers.iter().map(|it| it.weights)));
    tally.warnings.extend(doubt.clone());
    transactions.sort_by(|a, b| a.total_wall().descending(b.total_wall()));
    // One transaction does not explain the process.
    let (coverage, _) = if only.is_none() { meter.finish() } else { (None, None) };
    tally.warnings.extend(coverage.iter().flat_map(|coverage| coverage.warnings.clone()));
    let ((statements, repeated_queries), (pools, locks)) =
        (statements.finish(), resources.finish());
    Ok(Summary {
        tally,
        transactions,
        libraries: profile.libraries(names),
        hot_methods: profile.hot_methods(names),
        too_few_samples: doubt.is_some() || !traces.has_samples(),
        handlers,
        statements: traces.records_sql().then_some(statements),
        repeated_queries: traces.records_sql().then_some(repeated_queries),
        pools,
        thread_pools: thread_pools.finish(),
        locks,
        gc: gc(traces),
        coverage,
    })
}

/// The costliest first. Their samples are added to `profile`.
fn handlers(
    traces: &Traces,
    tally: &Tally,
    only: Option<&Glob>,
    profile: &mut CpuProfile,
) -> Vec<Handler> {
    let mut groups = traces.outside_requests(tally, true);
    groups.retain(|name, _| only.is_none_or(|it| it.matches(name) || it.matches(OUTSIDE_REQUESTS)));
    let mut handlers = Vec::from_iter(groups.into_iter().map(|(name, sums)| {
        profile.absorb(&CpuProfile::of(&sums, None));
        let weights = sums.total();
        Handler { name, cpu_ns: weights.cpu, samples: weights.samples(), weights }
    }));
    handlers.sort_by(|a, b| a.cpu_ns.descending(b.cpu_ns));
    handlers
}

impl Summary {
    /// At the level `stacks`, which has no statements, only stack samples tell the causes of waits.
    pub fn has_sampled_waits(&self) -> bool {
        self.statements.is_none()
    }

    /// Whether the parts of the wall time that are waits are estimates.
    pub fn estimates_waits(&self) -> bool {
        self.tally.counts.is_sampled() || self.has_sampled_waits()
    }

    pub fn statements(&self) -> &[Statement] {
        self.statements.as_deref().unwrap_or_default()
    }

    pub fn repeated_queries(&self) -> &[RepeatedQuery] {
        self.repeated_queries.as_deref().unwrap_or_default()
    }
}

/// What all transactions together know of the run queue, for those that never measured it.
pub(super) fn run_queue_sample<'a>(all: impl Iterator<Item = &'a Sums>) -> Option<Waits> {
    all.filter(|sums| sums.run_queue_requests > 0).fold(None, |sample, sums| {
        let mut sample: Waits = sample.unwrap_or_default();
        sample.absorb(&sums.causes);
        Some(sample)
    })
}

impl Sums {
    pub fn add(&mut self, request: &Request<'_>) {
        self.counts.count(request);
        self.runs.add(request);
        self.errors += u64::from(request.failed());
        self.client_errors += u64::from(request.end.is_some_and(|end| end.is_client_error()));
        match request.state {
            State::Whole => {
                self.time(request);
                self.allocated.add(request);
                self.stacks.add(request);
                self.cost += request.cost();
                self.whole_in_sample += u64::from(request.weight() > 0);
            }
            State::Unfinished => {
                let wall = request.last_seen().since(request.start).into();
                self.stacks.add(request);
                self.unfinished += Cost { wall, ..request.cost() };
            }
            State::Disturbed | State::Expired | State::Incomplete => {}
        }
    }

    fn time(&mut self, request: &Request<'_>) {
        let split = request.split();
        self.timed += 1;
        self.waits.add(request, &split);
        self.walls.add(split.wall());
        self.split.add(&split, 1.0);
        self.causes.add(request, &split);
        self.timed_in_sample += u64::from(request.weight() > 0);
        self.run_queue_requests += u64::from(request.knows_run_queue());
    }

    /// The mean of the timed requests. `None` if none is in the sample, and the causes of most of
    /// their time are not known either.
    fn breakdown(&self, others: Option<&Waits>) -> Option<Breakdown> {
        let (split, unexplained) = self.causes.explained(others);
        let is_known = self.timed_in_sample > 0 || unexplained < split.wall() / 2.0;
        is_known.then(|| self.waits.explain(split.breakdown(self.timed, others.map(|_| &split))))
    }

    pub fn summary(&self, name: &Arc<str>, sample: Option<&Waits>) -> TransactionSummary {
        let whole = self.counts.whole();
        let unfinished = (self.counts.unfinished_requests > 0).then(|| self.unfinished.net());
        let jdbc_calls = (self.whole_in_sample > 0).then(|| self.jdbc.per(whole as f64));
        TransactionSummary {
            name: name.clone(),
            counts: self.counts,
            estimated: self.counts.is_sampled(),
            periodic: self.runs.count() > 0,
            period_ns: self.runs.period(),
            errors: self.errors,
            client_errors: self.client_errors,
            timed_requests: self.timed,
            mean_wall_ns: self.split.wall().per(self.timed),
            mean_cpu_ns: self.cost.net().cpu.per(whole),
            mean_allocated_bytes: self.allocated.mean(),
            uncertainty_ns: self.cost.net().uncertainty.per(whole),
            p50_wall_ns: self.walls.quantile(0.50),
            p90_wall_ns: self.walls.quantile(0.90),
            p95_wall_ns: self.walls.quantile(0.95),
            p99_wall_ns: self.walls.quantile(0.99),
            max_wall_ns: self.walls.quantile(1.0),
            split: self.breakdown(sample),
            run_queue_requests: self.run_queue_requests,
            samples: self.stacks.total().samples(),
            too_few_samples: self.stacks.total().are_too_few(),
            libraries: Vec::new(),
            waits: Vec::new(),
            statements_per_request: jdbc_calls.map(|calls| calls.execute),
            jdbc_calls,
            unfinished_wall_ns: unfinished.map(|net| net.wall),
            unfinished_cpu_ns: unfinished.map(|net| net.cpu),
            used: MeanUsed::default(),
        }
    }
}

/// Wall times, to three significant digits.
#[derive(Clone, Debug, Default)]
pub(super) struct Walls {
    histogram: Option<Histogram<u32>>,
    longest: Time,
}

impl Walls {
    const DIGITS: u8 = 3;
    /// A year. The histogram grows to fit its largest value, which a damaged file could make huge.
    const LIMIT: Time = Time(3.2e16);

    pub fn add(&mut self, wall: Time) {
        self.longest = self.longest.max(wall);
        self.histogram = self.histogram.take().or_else(|| Histogram::new(Self::DIGITS).ok());
        let nanos = wall.min(Self::LIMIT).round().0 as u64;
        if let Some(histogram) = &mut self.histogram
            && histogram.record(nanos).is_err()
        {
            histogram.saturating_record(nanos);
        }
    }

    pub fn quantile(&self, quantile: f64) -> Option<Time> {
        let value = self.histogram.as_ref()?.value_at_quantile(quantile);
        Some(Time(value as f64).min(self.longest))
    }
}
