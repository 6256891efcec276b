//! Statistics of nodes and pools, and the choice of the bottleneck.

use super::batches::Batches;
use crate::engine::{Engine, PermitTotals, StationTotals};
use crate::{
    DiskForecast, Forecast, GcForecast, Model, NodeForecast, PoolForecast, PoolKind, Resource,
    ResourceKind,
};

/// A pool fills up when the hardware behind it does. It is the bottleneck only if the hardware's
/// utilization is below this share of its own.
const HARDWARE_PRECEDENCE: f64 = 0.95;

/// Reads the engine's totals.
pub(crate) struct Resources<'a> {
    model: &'a Model,
    /// For each node, its busy time so far and its utilization in each batch.
    nodes: Vec<(f64, Batches)>,
}

impl<'a> Resources<'a> {
    pub fn new(model: &'a Model) -> Resources<'a> {
        Resources { model, nodes: vec![Default::default(); model.nodes.len()] }
    }

    /// Ends a batch that took `elapsed` nanoseconds.
    pub fn end_batch(&mut self, engine: &Engine<'_>, elapsed: f64) {
        for (index, (before, batches)) in self.nodes.iter_mut().enumerate() {
            let busy = mean(engine.machines.cpus(index), |cpu| cpu.busy);
            batches.push(Some((busy - *before) / elapsed / self.model.nodes[index].usable_cores()));
            *before = busy;
        }
    }

    /// Fills in the figures of a run that took `elapsed` nanoseconds.
    pub fn report(&self, engine: &Engine<'_>, elapsed: f64, forecast: &mut Forecast) {
        for (index, node) in self.model.nodes.iter().enumerate() {
            let figures = forecast.nodes.entry(node.name.clone()).or_default();
            self.node(engine, index, elapsed, figures);
        }
        for (index, pool) in self.model.pools.iter().enumerate() {
            let figures = self::pool(engine.pool(index), pool.size, elapsed);
            forecast.pools.insert(pool.name.clone(), figures);
        }
    }

    fn node(&self, engine: &Engine<'_>, index: usize, elapsed: f64, figures: &mut NodeForecast) {
        let (node, cpus) = (&self.model.nodes[index], engine.machines.cpus(index));
        let level = |of: fn(StationTotals) -> f64| mean(cpus.clone(), of) / elapsed;
        let count = |of: fn(StationTotals) -> u64| cpus.clone().map(of).sum::<u64>();
        let utilization = (level(|cpu| cpu.busy) / node.usable_cores()).min(1.0);
        let interval = self.nodes[index].1.interval(utilization);
        figures.utilization = Some(utilization);
        figures.utilization_ci =
            interval.filter(|[low, _]| *low < 1.0).map(|ends| ends.map(|end| end.min(1.0)));
        figures.mean_jobs = Some(level(|cpu| cpu.jobs));
        figures.mean_queue = Some(level(|cpu| cpu.queued));
        figures.wait_probability = per(count(|cpu| cpu.waited) as f64, count(|cpu| cpu.visits));
        figures.rejected = Some(count(|cpu| cpu.rejected));
        figures.throttled_share = node.quota.map(|_| level(|cpu| cpu.throttled));
        figures.gc = node.gc.as_ref().map(|_| GcForecast {
            pauses_per_second: level(|cpu| cpu.pauses as f64) * 1e9,
            paused_share: level(|cpu| cpu.paused),
        });
        if let Some(disk) = &node.disk {
            let level =
                |of: fn(StationTotals) -> f64| mean(engine.machines.disks(index), of) / elapsed;
            let figures: &mut DiskForecast = figures.disk.get_or_insert_default();
            figures.utilization = Some((level(|it| it.busy) / f64::from(disk.channels)).min(1.0));
            figures.mean_jobs = Some(level(|it| it.jobs));
        }
    }

    /// The busiest resource. Time that a pool's holders spent waiting for another pool counts
    /// against that other one.
    pub fn bottleneck(&self, engine: &Engine<'_>) -> Option<Resource> {
        let mut loads = Vec::new();
        for (index, node) in self.model.nodes.iter().enumerate() {
            let cpus = engine.machines.cpus(index);
            let collecting = node.gc.as_ref().map_or(0.0, |gc| gc.cores.min(node.cores.into()));
            let of_cores = mean(cpus.clone(), |cpu| {
                (cpu.busy - cpu.paused * collecting) / f64::from(node.cores) + cpu.paused
            });
            let of_quota = mean(cpus, |cpu| cpu.busy) / node.usable_cores();
            loads.push((of_cores.max(of_quota), ResourceKind::Cpu, &node.name));
            if let Some(disk) = &node.disk {
                let busy = mean(engine.machines.disks(index), |disk| disk.busy);
                loads.push((busy / f64::from(disk.channels), ResourceKind::Disk, &node.name));
            }
        }
        for (index, pool) in self.model.pools.iter().enumerate() {
            let in_use = mean(engine.pool(index), |it| it.held - it.blocked) / f64::from(pool.size);
            loads.push((in_use * HARDWARE_PRECEDENCE, pool.kind.into(), &pool.name));
        }
        let (load, kind, name) = loads.into_iter().max_by(|a, b| a.0.total_cmp(&b.0))?;
        (load > 0.0).then(|| Resource { kind, name: name.clone() })
    }
}

impl From<PoolKind> for ResourceKind {
    fn from(kind: PoolKind) -> ResourceKind {
        match kind {
            PoolKind::Pool => ResourceKind::Pool,
            PoolKind::Lock => ResourceKind::Lock,
        }
    }
}

fn pool(
    copies: impl Iterator<Item = PermitTotals> + Clone,
    size: u32,
    elapsed: f64,
) -> PoolForecast {
    let requests = copies.clone().map(|copy| copy.requests).sum();
    let each = |of: fn(PermitTotals) -> f64| per(copies.clone().map(of).sum(), requests);
    let held = mean(copies.clone(), |copy| copy.held);
    PoolForecast {
        utilization: Some((held / elapsed / f64::from(size)).min(1.0)),
        mean_queue: Some(mean(copies.clone(), |copy| copy.queued) / elapsed),
        wait_probability: each(|copy| copy.waited as f64),
        mean_wait_ns: each(|copy| copy.queued).map(|time| time.round() as u64),
        mean_hold_ns: each(|copy| copy.held).map(|time| time.round() as u64),
        rejected: Some(copies.clone().map(|copy| copy.rejected).sum()),
    }
}

fn mean<T>(instances: impl Iterator<Item = T>, of: impl Fn(T) -> f64) -> f64 {
    let (sum, count) = instances.fold((0.0, 0.0), |(sum, count), it| (sum + of(it), count + 1.0));
    sum / count
}

fn per(total: f64, count: u64) -> Option<f64> {
    (count > 0).then(|| total / count as f64)
}
