//! Finds the delay in a round trip: what is left of the measured wait after all queueing.
//!
//! That is the network, the server's own waits, and the time that an idle core takes to wake. No
//! formula gives the queueing of replayed requests, so the model is run at the measured load.

use anyhow::Result;
use tracecast_simulator::{Forecast, LoadOverride, Model, RunOptions, SimulationError, simulate};

use super::APP;
use super::observed::Observed;
use super::servers::Remote;
use crate::Time;

/// Delays hardly change the queues, so a second round settles it.
pub const ROUNDS: usize = 2;
/// About a third of a second of simulating.
const VISITS: f64 = 2e6;
const REQUESTS: [f64; 2] = [100.0, 40_000.0];

/// Runs the model as the server was traced: requests queued behind the agent and the compiler too,
/// and that must not pass for a delay. `None` if there is no steady state.
pub fn run(model: &Model, seen: &Observed) -> Result<Option<Forecast>> {
    run_for(model, seen, 1.0)
}

/// The same, good to a few percent.
pub fn run_briefly(model: &Model, seen: &Observed) -> Result<Option<Forecast>> {
    run_for(model, seen, 0.25)
}

fn run_for(model: &Model, seen: &Observed, share: f64) -> Result<Option<Forecast>> {
    let mut model = model.clone();
    model
        .override_load(&LoadOverride { rate: seen.periods.typical_rate(), ..Default::default() })?;
    model.nodes[0].lost_cpu += seen.cores_left_out();
    if model.nodes[0].lost_cpu >= model.nodes[0].usable_cores() {
        return Ok(None);
    }
    let rows = seen.profiles.iter().flat_map(|it| it.categories.iter().map(|row| (row, it.count)));
    let calls: f64 = rows.map(|(row, runs)| row.count.min(100.0) * runs as f64).sum();
    let requests = VISITS / (calls / seen.all.counts.whole() as f64).max(1.0);
    let requests = (requests.min(REQUESTS[1]) * share).max(REQUESTS[0]) as u64;
    match simulate(&model, &RunOptions { requests, ..RunOptions::default() }) {
        Ok(forecast) => Ok(Some(forecast).filter(|forecast| forecast.stable)),
        Err(SimulationError::Model(error)) => Err(error.into()),
        Err(_) => Ok(None),
    }
}

pub fn fit_delays(model: &Model, seen: &Observed, remote: &mut [Remote]) -> Result<()> {
    if remote.iter().all(|it| it.host.is_none() && it.queued == Time::ZERO) {
        return Ok(());
    }
    let Some(forecast) = run(model, seen)? else { return Ok(()) };
    // By Little's law, from the number of requests that are there.
    let stay = |jobs: Option<f64>| Some(Time::SECOND * jobs? / forecast.throughput?);
    let slowdown = |node: &str| {
        let work = forecast.categories.iter().filter_map(|it| it.cost.mean_cpu_ns.get(node));
        let stay = stay(forecast.nodes.get(node)?.mean_jobs)?;
        stay.share_of(Time(work.sum::<u64>() as f64))
    };
    let split = seen.split();
    let queued: Time = remote.iter().map(|it| it.queued).sum();
    let regenerated = split.cpu_ns * (slowdown(APP).unwrap_or(1.0) - 1.0);
    let waking = split.run_queue_ns.unwrap_or_default() + split.gc_pause_ns - regenerated;
    let waking = if seen.is_heavy() { Time::ZERO } else { waking };
    for it in remote {
        let waking = waking.min(queued) * it.queued.share_of(queued).unwrap_or(0.0);
        let at_server = match it.host.as_deref() {
            Some(host) => {
                let disk = forecast.nodes.get(host).and_then(|node| node.disk.as_ref());
                let at_disk =
                    stay(disk.filter(|_| it.disk > Time::ZERO).and_then(|it| it.mean_jobs));
                [it.cpu * slowdown(host).unwrap_or(1.0), at_disk.unwrap_or_default()]
            }
            None => [Time::ZERO; 2],
        };
        let waking = if it.host.is_some() { waking } else { waking.max(Time::ZERO) };
        it.fit_delay(waking, at_server, seen.measured.throughput);
    }
    Ok(())
}
