//! What CPU time costs at a load. The engine charges each visit by what it finds as it comes, and
//! the mean of that for random arrivals is worked out here.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use crate::model::demand::Demands;
use crate::{Arrivals, LoadDependence, Model};

impl LoadDependence {
    pub const IDLE_EXTRAS: RangeInclusive<f64> = -0.9..=10.0;

    /// What CPU times are multiplied by where they would, as written, take `load` of the node.
    pub fn factor(&self, load: f64) -> f64 {
        // The utilization is the load times this factor, which depends on the utilization.
        let room = self.cost(self.load) + load * self.idle_extra;
        self.factor_when(if room > 0.0 { load * self.cost(0.0) / room } else { 1.0 })
    }

    /// What they are multiplied by while this share of the node is `busy`.
    pub(crate) fn factor_when(&self, busy: f64) -> f64 {
        self.cost(busy.min(1.0)) / self.cost(self.load)
    }

    fn cost(&self, busy: f64) -> f64 {
        1.0 + self.idle_extra * (1.0 - busy)
    }
}

/// The same demands with each node's load dependence folded into its speed, at the rates that the
/// classes would have if nothing queued. Those are exact if all are open.
pub(crate) fn unhindered(model: &Model) -> Cow<'_, Model> {
    if model.nodes.iter().all(|node| node.load_dependence.is_none()) {
        return Cow::Borrowed(model);
    }
    let (demands, mut settled) = (Demands::of(model), model.clone());
    for load in &mut settled.loads {
        let rate = demands.unhindered_rate(load);
        load.arrivals = Arrivals::Open { rate, gaps: Default::default() };
    }
    let offered = settled.offered_loads();
    settled.loads.clone_from(&model.loads);
    for (node, load) in settled.nodes.iter_mut().zip(offered) {
        let Some(factor) = node.load_dependence.take().map(|it| it.factor(load)) else { continue };
        // The speed divides these two as well, which do not depend on the load.
        node.speed /= factor;
        node.lost_cpu /= factor;
        node.gc.iter_mut().for_each(|gc| gc.pause.mean = gc.pause.mean.div_f64(factor));
    }
    Cow::Owned(settled)
}

/// For each node, the share of its CPU that all classes ask for at `rate` requests a second, without
/// its load dependence.
pub(crate) fn offered_at(model: &Model, rate: f64) -> Vec<f64> {
    let (demands, mut open) = (Demands::of(model), model.clone());
    let scale = rate / model.unhindered_rate().max(f64::MIN_POSITIVE);
    for load in &mut open.loads {
        let rate = demands.unhindered_rate(load) * scale;
        load.arrivals = Arrivals::Open { rate, gaps: Default::default() };
    }
    open.offered_loads()
}

impl Model {
    /// For each node, the share of its CPU that the open classes ask for, without its load
    /// dependence.
    pub fn offered_loads(&self) -> Vec<f64> {
        Demands::of(self).offered().iter().map(|offered| offered.cpu).collect()
    }
}
