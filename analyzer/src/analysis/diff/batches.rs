//! The requests of one transaction in one launch, summed in a few batches of equal size.

use rustc_hash::FxHashMap;
use tracecast_control::hook::Role;
use tracecast_trace::Extent;

use super::noise::{Part, Spread};
use crate::collect::Request;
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

#[derive(Debug, Default)]
pub struct Batch {
    pub requests: u64,
    /// How many requests the calls stand for.
    pub weight: f64,
    pub totals: FxHashMap<Total, Part>,
    pub methods: FxHashMap<MethodRef, Own>,
    pub amounts: FxHashMap<(MethodRef, Symbol), f64>,
    pub statements: FxHashMap<Symbol, f64>,
}

#[derive(Debug, Default)]
pub struct Batches {
    list: Vec<Batch>,
    /// Each holds two to the power of this many requests.
    doublings: u32,
}

impl Batches {
    pub fn add(&mut self, names: &Names, request: &Request<'_>) {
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
        if let Some(batch) = self.list.last_mut() {
            batch.add(names, request);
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
    pub fn total(&self, total: Total) -> Part {
        self.totals.get(&total).copied().unwrap_or_default()
    }

    fn count(&mut self, total: Total, sum: f64, requests: f64) {
        let part = self.totals.entry(total).or_default();
        part.sum += sum;
        part.requests += requests;
    }

    fn add(&mut self, names: &Names, request: &Request<'_>) {
        let (split, cost, weight) = (request.split(), request.cost(), request.weight() as f64);
        self.requests += 1;
        self.count(Total::Wall, split.wall().0, 1.0);
        self.count(Total::Cpu, (cost.cpu - cost.tracing()).0, 1.0);
        self.count(Total::Uncertainty, cost.net().uncertainty.0, 1.0);
        if request.knows_run_queue() {
            let queued = split.breakdown(1, Some(&split)).run_queue_ns.unwrap_or_default();
            self.count(Total::RunQueue, queued.0, 1.0);
        }
        if weight > 0.0 {
            self.add_calls(names, request, weight);
            self.count(Total::Calls, cost.calls as f64 * weight, weight);
        }
    }

    fn add_calls(&mut self, names: &Names, request: &Request<'_>, weight: f64) {
        let mut statements = 0.0;
        for call in request.calls.iter().skip(1) {
            let (method, cost) = (&names.methods[call.frame.method], call.cost);
            let calls = cost.calls as f64 * weight;
            self.methods.entry(method.java).or_default().add(Own {
                calls,
                wall: (cost.wall - cost.tracing()).0 * weight,
                cpu: (cost.cpu - cost.tracing()).0 * weight,
                uncertainty: cost.net().uncertainty.0 * weight,
            });
            if method.role == Some(Role::Execute) && calls > 0.0 {
                let sql = Some(call.frame.text).filter(|&text| text != Symbol::NONE);
                *self.statements.entry(sql.unwrap_or(Symbol::UNKNOWN)).or_default() += calls;
                statements += calls;
            }
        }
        self.weight += weight;
        self.count(Total::Statements, statements, weight);
        if request.has_amounts() {
            for (metric, amount) in request.total_amounts() {
                self.count(Total::Metric(metric.name), amount * weight, weight);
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
        self.weight += other.weight;
        for (total, part) in other.totals {
            self.count(total, part.sum, part.requests);
        }
        for (method, own) in other.methods {
            self.methods.entry(method).or_default().add(own);
        }
        for (key, amount) in other.amounts {
            *self.amounts.entry(key).or_default() += amount;
        }
        for (sql, executions) in other.statements {
            *self.statements.entry(sql).or_default() += executions;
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
