//! Works out what CPU time costs at a model's own load, before it is run.

use crate::model::demand::Demands;
use crate::run::run;
use crate::{Arrivals, Economy, Load, Model, RunOptions, SimulationError};

/// Each leaves a fraction of the error of the one before.
const PILOT_RUNS: usize = 3;
const PILOT_REQUESTS: u64 = 5000;

impl Economy {
    /// What CPU times are multiplied by where they would, as written, take `load` of the node.
    pub fn factor(&self, load: f64) -> f64 {
        let cost = |utilization: f64| 1.0 + self.idle_extra * (1.0 - utilization);
        // The utilization is the load times this factor, which depends on the utilization.
        let utilization = load * cost(0.0) / (cost(self.load) + load * self.idle_extra);
        cost(utilization.min(1.0)) / cost(self.load)
    }
}

/// The same system with each economy folded into its node's speed. The throughput of a closed
/// class depends on those speeds in turn, so short runs find it.
pub(crate) fn settle(model: &Model, seed: u64) -> Result<Model, SimulationError> {
    let mut settled = unhindered(model);
    for _ in (0..PILOT_RUNS).filter(|_| !model.loads.iter().all(Load::is_open)) {
        let pilot = run(&settled, &RunOptions { requests: PILOT_REQUESTS, seed })?;
        match pilot.loads.iter().map(|load| load.throughput).collect::<Option<Vec<_>>>() {
            Some(rates) => settled = at_rates(model, &rates),
            None => break,
        }
    }
    Ok(settled)
}

/// For the rates that the classes would have if nothing queued: exact if all are open.
pub(crate) fn unhindered(model: &Model) -> Model {
    let demands = Demands::of(model);
    at_rates(model, &Vec::from_iter(model.loads.iter().map(|load| demands.unhindered_rate(load))))
}

fn at_rates(model: &Model, rates: &[f64]) -> Model {
    let mut settled = model.clone();
    for (load, &rate) in settled.loads.iter_mut().zip(rates) {
        load.arrivals = Arrivals::Open { rate, gaps: Default::default() };
    }
    let offered = settled.offered_loads();
    settled.loads.clone_from(&model.loads);
    for (node, load) in settled.nodes.iter_mut().zip(offered) {
        let Some(factor) = node.economy.take().map(|it| it.factor(load)) else { continue };
        // The speed divides these two as well, which do not depend on the load.
        node.speed /= factor;
        node.lost_cpu /= factor;
        node.gc.iter_mut().for_each(|gc| gc.pause.mean = gc.pause.mean.div_f64(factor));
    }
    settled
}

impl Model {
    /// For each node, the share of its CPU that the open classes ask for, without its economy.
    pub fn offered_loads(&self) -> Vec<f64> {
        Demands::of(self).offered().iter().map(|offered| offered.cpu).collect()
    }
}
