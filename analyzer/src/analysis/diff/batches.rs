//! The requests of one transaction in one launch, summed in a few batches of equal size.

use rustc_hash::{FxHashMap, FxHashSet};
use tracecast_control::hook::Role;
use tracecast_trace::{Extent, Level};

use super::noise::{Part, Spread};
use super::paired::Course;
use crate::Time;
use crate::collect::calls::{Call, NodeId};
use crate::collect::{Request, Scale, Weights};
use crate::input::names::{MethodRef, Names, Symbol};

/// When there are this many, neighbours are joined.
const MAX_BATCHES: usize = 32;
/// With fewer, a slow start cannot be told from chance.
const LEAST_FOR_WARM_UP: usize = 10;

/// A figure of whole requests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Total {
    Wall,
    Cpu,
    RunQueue,
    Uncertainty,
    Allocated,
    Calls,
    Statements,
    Metric(Symbol),
}

/// What one method's calls used by themselves.
#[derive(Clone, Copy, Debug, Default)]
pub struct Own {
    pub calls: f64,
    pub wall: f64,
    pub cpu: f64,
    pub uncertainty: f64,
}

/// The requests of one transaction in one launch.
#[derive(Clone, Debug, Default)]
pub struct Series {
    /// Each request, with what is known of every one.
    pub all: Batches,
    /// Those that kept their calls. Among all they might fill only a batch or two.
    pub sampled: Batches,
    pub course: Course,
}

impl Series {
    pub fn add(&mut self, names: &Names, request: &Request<'_>, scale: Scale) {
        let (split, cost) = (request.split(), request.cost());
        let add_times = |batch: &mut Batch| {
            batch.requests += 1;
            batch.count(Total::Wall, Part::of(split.wall().0, 1.0));
            batch.count(Total::Cpu, Part::of((cost.cpu - cost.tracing()).0, 1.0));
        };
        let batch = self.all.open();
        add_times(batch);
        batch.add_samples(names, request);
        batch.count(Total::Uncertainty, Part::of(cost.net().uncertainty.0, 1.0));
        if request.knows_run_queue() {
            let queued = split.breakdown(1, Some(&split)).run_queue_ns.unwrap_or_default();
            batch.count(Total::RunQueue, Part::of(queued.0, 1.0));
        }
        if let Some(bytes) = request.end.and_then(|end| end.allocated) {
            batch.count(Total::Allocated, Part::of(bytes as f64, 1.0));
        }
        // A request without calls has one event at its end, for all of the agent's work.
        let first = request.segments.first().filter(|_| request.has_calls());
        let closing = first.map(|it| Time::from(it.closing()).0).filter(|&time| time > 0.0);
        self.course.add((cost.cpu - cost.tracing()).0, closing);
        if scale.count > 0.0 {
            let batch = self.sampled.open();
            add_times(batch);
            batch.add_calls(names, request, scale);
            batch.add_totals(request, names, scale.count);
        } else if scale.has_sample {
            self.sampled.last().add_calls(names, request, scale);
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Batch {
    pub requests: u64,
    /// How many requests the calls stand for, with nothing summed.
    pub weights: Part,
    pub totals: FxHashMap<Total, Part>,
    pub methods: FxHashMap<MethodRef, Own>,
    pub amounts: FxHashMap<(MethodRef, Symbol), f64>,
    pub statements: FxHashMap<Symbol, f64>,
    /// The calls of requests that stand for themselves, with the SQL of those that run a statement.
    alone: FxHashMap<(MethodRef, Option<Symbol>), f64>,
    /// The requests whose stacks were sampled, with nothing summed.
    pub watched: Part,
    /// By the innermost method outside the JDK.
    pub stacks: FxHashMap<MethodRef, Weights>,
}

#[derive(Clone, Debug, Default)]
pub struct Batches {
    list: Vec<Batch>,
    /// Each holds two to the power of this many requests.
    doublings: u32,
}

impl Batches {
    /// The batch that takes the next request.
    fn open(&mut self) -> &mut Batch {
        let is_full =
            |list: &[Batch], size: u32| list.last().is_none_or(|it| it.requests >> size > 0);
        if self.list.len() == MAX_BATCHES && is_full(&self.list, self.doublings) {
            let mut old = std::mem::take(&mut self.list).into_iter();
            while let (Some(mut first), Some(second)) = (old.next(), old.next()) {
                first.absorb(second);
                self.list.push(first);
            }
            self.doublings += 1;
        }
        if is_full(&self.list, self.doublings) {
            self.list.push(Batch::default());
        }
        let last = self.list.len() - 1;
        &mut self.list[last]
    }

    /// For what is no request of its own among these.
    fn last(&mut self) -> &mut Batch {
        match self.list.len() {
            0 => self.open(),
            count => &mut self.list[count - 1],
        }
    }

    /// The batches after the warm-up, and the number of requests before them.
    ///
    /// One request that loads classes may outweigh a thousand others. The cut is where the rest
    /// gives the surest mean, as by White's MSER rule, if that at least halves its variance.
    pub fn steady(mut self) -> (Vec<Batch>, u64) {
        let cut = |total: Total| {
            let parts = Vec::from_iter(self.list.iter().map(|batch| batch.total(total)));
            let (mean, all) = Spread::of(&parts);
            let rests = (1..=parts.len() / 2).map(|cut| (cut, Spread::of(&parts[cut..])));
            let better = rests.filter(|(_, it)| it.0 < mean && it.1.variance < all.variance / 2.0);
            better
                .min_by(|(_, a), (_, b)| a.1.variance.total_cmp(&b.1.variance))
                .map_or(0, |it| it.0)
        };
        let cut = match self.list.len() {
            ..LEAST_FOR_WARM_UP => 0,
            _ => cut(Total::Wall).max(cut(Total::Cpu)),
        };
        let warm_up = self.list.drain(..cut).map(|batch| batch.requests).sum();
        (self.list, warm_up)
    }
}

impl Batch {
    fn total(&self, total: Total) -> Part {
        self.totals.get(&total).copied().unwrap_or_default()
    }

    fn count(&mut self, total: Total, part: Part) {
        *self.totals.entry(total).or_default() += part;
    }

    fn add_samples(&mut self, names: &Names, request: &Request<'_>) {
        if !request.trace.stack_samples.all().is_empty() {
            self.watched += Part::of(0.0, 1.0);
        }
        for sample in request.samples() {
            *self.stacks.entry(names.stacks[sample.stack].charged()).or_default() +=
                Weights::of(sample);
        }
    }

    fn add_calls(&mut self, names: &Names, request: &Request<'_>, scale: Scale) {
        let calls = request.segments.iter().flat_map(|segment| {
            request.calls_of(segment).iter().map(move |call| (call, scale.of(segment)))
        });
        for (call, factors) in calls {
            let cost = factors.apply(call.cost);
            if scale.count == 0.0 && cost.wall == Time::ZERO {
                continue;
            }
            // The time of a request without calls would pass for its first method's own.
            let is_unexplained = !request.has_calls() && call.parent == NodeId::ROOT;
            let method = &names.methods
                [if is_unexplained { MethodRef::NOT_KEPT } else { call.frame.method }];
            let calls = cost.calls as f64 * scale.count;
            self.methods.entry(method.java).or_default().add(Own {
                calls,
                wall: (cost.wall - cost.tracing()).0,
                cpu: (cost.cpu - cost.tracing()).0,
                uncertainty: cost.net().uncertainty.0,
            });
            let sql = Some(call.frame.text).filter(|&text| text != Symbol::NONE);
            let sql = (method.role == Some(Role::Execute) && cost.calls > 0)
                .then(|| sql.unwrap_or(Symbol::UNKNOWN));
            if scale.count == 0.0 {
                *self.alone.entry((method.java, sql)).or_default() += cost.calls as f64;
            } else if let Some(sql) = sql {
                *self.statements.entry(sql).or_default() += calls;
            }
        }
    }

    /// For a request of the sample, which stands for `weight` of them.
    fn add_totals(&mut self, request: &Request<'_>, names: &Names, weight: f64) {
        let executes = |it: &&Call| names.methods[it.frame.method].role == Some(Role::Execute);
        let statements = request.calls.iter().filter(executes).map(|it| it.cost.calls as f64).sum();
        self.weights += Part::of(0.0, weight);
        // At a lower level these were not counted, which is not the same as none.
        if request.trace.level >= Level::Hooks {
            self.count(Total::Statements, Part::of(statements, weight));
        }
        if request.trace.level >= Level::Calls {
            self.count(Total::Calls, Part::of(request.cost().calls as f64, weight));
        }
        if request.has_amounts() {
            for (metric, amount) in request.total_amounts() {
                self.count(Total::Metric(metric.name), Part::of(amount, weight));
            }
            let amounts = request.amounts();
            for (call, metric, amount) in amounts.iter().filter(|it| it.1.extent == Extent::Own) {
                let method = names.methods[request.calls[call.index()].frame.method].java;
                *self.amounts.entry((method, metric.name)).or_default() += amount.own * weight;
            }
        }
    }

    fn absorb(&mut self, other: Self) {
        self.requests += other.requests;
        self.weights += other.weights;
        self.watched += other.watched;
        for (method, weights) in other.stacks {
            *self.stacks.entry(method).or_default() += weights;
        }
        for (total, part) in other.totals {
            self.count(total, part);
        }
        for (method, own) in other.methods {
            self.methods.entry(method).or_default().add(own);
        }
        for (key, amount) in other.amounts {
            *self.amounts.entry(key).or_default() += amount;
        }
        for (key, calls) in other.alone {
            *self.alone.entry(key).or_default() += calls;
        }
        for (sql, executions) in other.statements {
            *self.statements.entry(sql).or_default() += executions;
        }
    }
}

/// On crowded cores, samples take time in the run queue for CPU time. Those of one launch's batches
/// are given no more of it than the requests measured.
pub fn limit_samples_to_clock(batches: &mut [Batch]) {
    let totals = batches.iter().filter_map(|it| it.totals.get(&Total::Cpu));
    let measured = Time(totals.map(|it| it.sum).sum());
    let sampled: Time = batches.iter().flat_map(|it| it.stacks.values()).map(|it| it.cpu).sum();
    let share = measured.share_of(sampled).unwrap_or(1.0).clamp(0.0, 1.0);
    for weights in batches.iter_mut().flat_map(|it| it.stacks.values_mut()) {
        weights.queued += weights.cpu * (1.0 - share);
        weights.cpu = weights.cpu * share;
    }
}

/// The sample's counts stand for all requests. Only what it never saw is counted in the others.
pub fn count_what_the_sample_lacks(batches: &mut [Batch]) {
    let counted = batches.iter().flat_map(|it| &it.methods).filter(|(_, own)| own.calls > 0.0);
    let methods = FxHashSet::from_iter(counted.map(|(&method, _)| method));
    let statements =
        FxHashSet::from_iter(batches.iter().flat_map(|it| it.statements.keys().copied()));
    for batch in batches {
        for ((method, sql), calls) in std::mem::take(&mut batch.alone) {
            let new = sql.filter(|sql| !statements.contains(sql));
            new.into_iter().for_each(|sql| *batch.statements.entry(sql).or_default() += calls);
            if new.is_some() || !methods.contains(&method) {
                batch.methods.entry(method).or_default().calls += calls;
            }
        }
    }
}

impl Own {
    fn add(&mut self, other: Self) {
        self.calls += other.calls;
        self.wall += other.wall;
        self.cpu += other.cpu;
        self.uncertainty += other.uncertainty;
    }
}
