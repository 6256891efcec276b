//! Limits that a forecast's figures alone would hide, each with the what-if that tests it.

use tracecast_simulator::{Capacity, Forecast, Model, Node, Resource, ResourceKind};

use super::Measured;
use crate::format::{number, percent, quantity};

/// A node that its quota stops for less of the time shows it in no percentile that is printed.
const NEGLIGIBLE_STOPS: f64 = 0.01;

pub fn of_forecast(model: &Model, measured: Option<&Measured>, it: &Forecast) -> Vec<String> {
    let stopped = |node: &Node| {
        let share = it.nodes.get(&node.name)?.throttled_share?;
        let effect = format!("stops it for {} of the time", percent(share));
        quota(node, &effect).filter(|_| share >= NEGLIGIBLE_STOPS)
    };
    let overloaded = it.bottleneck.as_ref().filter(|_| !it.stable);
    let overloaded =
        cpu_of(model, overloaded).and_then(|node| quota(node, "cannot take this load"));
    let threads = threads(model, measured, it.throughput, it.response.mean_ns, "this load");
    model.nodes.iter().filter_map(stopped).chain(overloaded).chain(threads).collect()
}

pub fn of_capacity(model: &Model, measured: Option<&Measured>, it: &Capacity) -> Vec<String> {
    let limiting = cpu_of(model, it.bottleneck.as_ref());
    let quota = limiting.and_then(|node| quota(node, "sets the top throughput"));
    let unqueued = it.curve.first().and_then(|point| point.response.mean_ns);
    let threads = threads(model, measured, Some(it.top_throughput), unqueued, "the top throughput");
    quota.into_iter().chain(threads).collect()
}

fn cpu_of<'a>(model: &'a Model, resource: Option<&Resource>) -> Option<&'a Node> {
    let resource = resource.filter(|it| it.kind == ResourceKind::Cpu)?;
    model.nodes.iter().find(|node| node.name == resource.name)
}

fn quota(node: &Node, effect: &str) -> Option<String> {
    let (name, quota) = (&node.name, node.quota.filter(|&it| it < node.cores.into())?);
    Some(format!(
        "the CPU quota of `{name}`, {quota} of its {}, {effect}, and more cores do not help; try \
         --what-if {name}.quota=off",
        quantity(node.cores.into(), "core")
    ))
}

/// A trace shows the threads that a server has started, and not how many it would.
fn threads(
    model: &Model,
    measured: Option<&Measured>,
    throughput: Option<f64>,
    response_ns: Option<u64>,
    load: &str,
) -> Option<String> {
    let seen = measured?.threads.filter(|_| model.loads.iter().all(|it| it.pool.is_none()))?;
    // By Little's law.
    let needed =
        throughput? * response_ns? as f64 / 1e9 / f64::from(model.nodes.first()?.instances);
    (needed.round() > seen as f64).then(|| {
        format!(
            "{load} keeps {} requests in the server at once, and the trace shows only {}; if the \
             server has a limit, give it, as in --what-if threads={seen}",
            number(needed),
            quantity(seen as u64, "thread")
        )
    })
}
