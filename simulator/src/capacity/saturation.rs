//! The top throughput: that of a closed loop with so many users that something is always full.

use std::time::Duration;

use crate::model::demand::Demands;
use crate::{Arrivals, Interval, Load, Model, Resource, RunOptions, SimulationError, simulate};

/// With this many users queued, two equally slow stations in a row idle for 1% of the time.
const QUEUED_USERS: f64 = 100.0;
const MOST_USERS: f64 = 200_000.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Top {
    /// Requests a second.
    pub throughput: f64,
    /// The run's noise.
    pub throughput_ci: Interval<f64>,
    /// The part of that which the varied classes have.
    pub varied: f64,
    pub bottleneck: Option<Resource>,
}

/// The centre alone, from one run.
pub fn saturate(model: &Model, options: &RunOptions) -> Result<Top, SimulationError> {
    model.check()?;
    let model = &model.compacted();
    let has_open = model.loads.iter().any(Load::is_open);
    let (varied, fixed): (Vec<&Load>, Vec<&Load>) =
        model.loads.iter().partition(|load| load.is_open() == has_open);
    // As one class, so that the quicker ones do not take over the mix.
    let (demands, mut all) = (Demands::of(model), Load { mix: [].into(), ..varied[0].clone() });
    for load in varied {
        let weights = model.weights(load);
        let scale = demands.unhindered_rate(load) / weights.iter().sum::<f64>();
        for (transaction, weight) in model.transactions.iter().zip(weights) {
            *all.mix.entry(transaction.name.clone()).or_default() += weight * scale;
        }
    }
    let users = 4.0
        * under_way(model, &all).ok_or_else(|| {
            let why = "nothing in this model can saturate; give its requests CPU time or a pool";
            SimulationError::Size(why.to_owned())
        })?;
    let users = (users + QUEUED_USERS).min(MOST_USERS) as u32;
    all.arrivals = Load::closed(users, Duration::ZERO).arrivals;

    let mut model = model.clone();
    model.loads = [&all].into_iter().chain(fixed).cloned().collect();
    model.spread_jobs();
    model.nodes.iter_mut().for_each(|node| node.capacity = None);
    model.pools.iter_mut().for_each(|pool| pool.queue = None);
    let requests = options.requests.max(20 * u64::from(users));
    let forecast = simulate(&model, &RunOptions { requests, ..*options })?;
    match forecast.throughput.zip(forecast.loads[0].throughput).filter(|it| it.1 > 0.0) {
        Some((throughput, varied)) => {
            let throughput_ci = forecast.throughput_ci.unwrap_or([throughput; 2]);
            Ok(Top { throughput, throughput_ci, varied, bottleneck: forecast.bottleneck })
        }
        None => Err(SimulationError::Size("the model completes no request at saturation".into())),
    }
}

/// How many requests are under way when the busiest hardware is just full and nothing queues. With
/// no hardware in use, it is as many as the pools hold.
fn under_way(model: &Model, load: &Load) -> Option<f64> {
    let offered = |rate: f64| {
        let arrivals = Arrivals::Open { rate, gaps: Default::default() };
        let model = Model { loads: vec![Load { arrivals, ..load.clone() }], ..model.clone() };
        Demands::of(&model).offered()
    };
    let slopes = offered(1.0).into_iter().zip(offered(0.0));
    let slopes = slopes.map(|(one, none)| (one.cpu - none.cpu).max(one.disk - none.disk));
    match slopes.reduce(f64::max).filter(|&slope| slope > 0.0) {
        Some(slope) => Some(Demands::of(model).of_load(load).time / 1e9 / slope),
        None => model.pools.iter().map(|pool| f64::from(pool.size)).reduce(f64::max),
    }
}
