//! Limits that a forecast's figures alone would hide, each with the what-if that tests it.

use tracecast_simulator::{Capacity, Forecast, Model, Node, Resource, ResourceKind};

use crate::format::{percent, quantity};

/// A node that its quota stops for less of the time shows it in no percentile that is printed.
const NEGLIGIBLE_STOPS: f64 = 0.01;

pub fn of_forecast(model: &Model, it: &Forecast) -> Vec<String> {
    let stopped = |node: &Node| {
        let share = it.nodes.get(&node.name)?.throttled_share?;
        let effect = format!("stops it for {} of the time", percent(share));
        quota(node, &effect).filter(|_| share >= NEGLIGIBLE_STOPS)
    };
    let overloaded = it.bottleneck.as_ref().filter(|_| !it.stable);
    let overloaded =
        cpu_of(model, overloaded).and_then(|node| quota(node, "cannot take this load"));
    model.nodes.iter().filter_map(stopped).chain(overloaded).collect()
}

pub fn of_capacity(model: &Model, it: &Capacity) -> Vec<String> {
    let limiting = cpu_of(model, it.bottleneck.as_ref());
    Vec::from_iter(limiting.and_then(|node| quota(node, "sets the top throughput")))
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
