//! The part of a response time that lies outside the server's entry point.

use std::time::Duration;

use anyhow::Result;
use tracecast_simulator::{Action, Model, Response, Step};

use super::observed::Observed;
use super::steps::{fixed, prepend};
use super::watched::Process;
use super::{APP, calibration};
use crate::Time;

/// The name of a watched load generator, and the category of its work and the network's.
pub const CLIENT: &str = "client";
const CONTAINER: &str = "container";

/// A client waits for the container, which reads its request and writes the answer. So that lost
/// CPU becomes a step, as does the client's own if it was watched.
pub fn add_work(model: &mut Model, client: Option<&Process>) {
    let lost = std::mem::take(&mut model.nodes[0].lost_cpu_per_request);
    model.nodes[0].notes.remove("lost_cpu_per_request");
    let container = Step::visit(APP, fixed(lost.into())).with_category(CONTAINER);
    let client = client.map(|it| Step::visit(&it.host, fixed(it.cpu)).with_category(CLIENT));
    let steps = client.into_iter().chain([container]).map(|step| step.with_comment("measured"));
    add(model, &steps.collect::<Vec<_>>());
}

/// Adds what the model lacks of the clients' response time, and returns that as it would have been
/// without tracing.
pub fn add_network(
    model: &mut Model,
    response: Time,
    seen: &Observed,
    warnings: &mut Vec<String>,
) -> Result<Response> {
    let (response, inside) = (response.less(seen.tracing), seen.split().total());
    if response < inside {
        warnings.push(format!(
            "--client-response is less than the {inside} that a request spent in the server; give \
             the mean of the same requests"
        ));
    }
    let simulated = calibration::run(model, seen)?.and_then(|it| it.response.mean_ns);
    let rest = response.less(simulated.map_or(inside, |nanos| Time(nanos as f64)));
    let rest = if seen.is_heavy() { Time::ZERO } else { rest };
    let note = "the rest of the response time that the clients measured";
    add(model, &[Step::delay(fixed(rest)).with_category(CLIENT).with_comment(note)]);
    Ok(Response { mean_ns: Some(response.0 as u64), ..Response::default() })
}

fn add(model: &mut Model, steps: &[Step]) {
    model.transactions.iter_mut().filter(|it| it.share > 0.0).for_each(|it| prepend(it, steps));
}

/// Makes those steps take no time. Their CPU time stays, as lost CPU.
pub fn as_the_server_sees_it(model: &mut Model) {
    let is_outside = |step: &Step| [CLIENT, CONTAINER].contains(&step.category.as_str());
    let first = model.transactions.iter().find(|it| it.steps.iter().any(is_outside));
    for step in first.iter().flat_map(|it| &it.steps).filter(|step| is_outside(step)) {
        if let Action::Visit { node, cpu: Some(cpu), .. } = &step.action {
            let cpu = Duration::try_from_secs_f64(cpu.mean.as_secs_f64() * step.count);
            let node = model.nodes.iter_mut().find(|it| it.name == *node);
            node.zip(cpu.ok()).into_iter().for_each(|(node, cpu)| node.lost_cpu_per_request += cpu);
        }
    }
    model.each_step(&mut |step| {
        if let (true, Action::Visit { cpu: Some(time), .. } | Action::Delay(time)) =
            (is_outside(step), &mut step.action)
        {
            (*time, step.category) = (fixed(Time::ZERO), "base".to_owned());
        }
    });
}

/// A request leaves lost CPU only on the nodes that it came to, and that of a watched process was
/// measured over all requests. So each comes to those nodes, for no time.
pub fn reach_all_nodes(model: &mut Model) {
    let nodes =
        model.nodes.iter().filter(|it| it.name != APP && !it.lost_cpu_per_request.is_zero());
    let visits = nodes.map(|node| Step::visit(&node.name, fixed(Time::ZERO)));
    let visits = visits.map(|step| step.with_comment("for the lost CPU that it leaves there"));
    add(model, &visits.collect::<Vec<_>>());
}
