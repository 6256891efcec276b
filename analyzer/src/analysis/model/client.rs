//! The part of a response time that lies outside the server's entry point.

use anyhow::Result;
use tracecast_simulator::{Action, Model, Response, Step, Transaction};

use super::observed::Observed;
use super::steps::{fixed, prepend, rounded_time};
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

/// Brings the model to the clients' response time, and returns that as it would have been without
/// tracing.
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
    let rest = if seen.is_heavy() { Time::ZERO } else { fit(model, response, seen)? };
    let note = "the rest of the response time that the clients measured";
    add(model, &[Step::delay(fixed(rest)).with_category(CLIENT).with_comment(note)]);
    Ok(Response { mean_ns: Some(response.0 as u64), ..Response::default() })
}

/// Returns what the model lacks of the `response`. If it takes longer, then the container and the
/// client do some of their work after the answer.
fn fit(model: &mut Model, response: Time, seen: &Observed) -> Result<Time> {
    let Some(forecast) = calibration::run(model, seen)? else {
        return Ok(response.less(seen.split().total()));
    };
    let time = |nanos: Option<u64>| Time(nanos.unwrap_or(0) as f64);
    let simulated = time(forecast.response.mean_ns);
    let outside = forecast.categories.iter().filter(|it| is_outside(&it.cost.name));
    let outside = outside.map(|it| Time(it.cost.mean_wall_ns as f64)).sum();
    if let Some(share) = simulated.less(response).share_of(outside).filter(|&it| it > 0.0) {
        let note = "measured; the part of the container's and the client's work that the clients' \
                    response time has no room for is here";
        for index in leave_behind(model, share.min(1.0)) {
            let notes = &mut model.nodes[index].notes;
            notes.entry("lost_cpu_per_request".to_owned()).or_insert(note.to_owned());
        }
    }
    // The heaviest of several loads queues far more than a run at the typical one. That is no delay.
    let inside =
        seen.periods.typical_rate().and(seen.split().total().share_of(simulated.less(outside)));
    Ok(response.less(simulated * inside.unwrap_or(1.0).max(1.0)))
}

fn is_outside(category: &str) -> bool {
    [CLIENT, CONTAINER].contains(&category)
}

/// Turns that share of the container's and the client's CPU time into lost CPU, for which no
/// request waits. Returns the nodes that get some.
fn leave_behind(model: &mut Model, share: f64) -> Vec<usize> {
    let has_any = |it: &&Transaction| it.steps.iter().any(|step| is_outside(&step.category));
    let steps = model.transactions.iter().find(has_any).into_iter().flat_map(|it| &it.steps);
    let mut nodes = Vec::new();
    for step in steps.filter(|step| is_outside(&step.category)) {
        if let Action::Visit { node, cpu: Some(cpu), .. } = &step.action
            && let Some(index) = model.nodes.iter().position(|it| it.name == *node)
        {
            let cpu = Time::from(cpu.mean) * step.count * share;
            model.nodes[index].lost_cpu_per_request += rounded_time(cpu);
            nodes.push(index);
        }
    }
    model.each_step(&mut |step| {
        if let (true, Action::Visit { cpu: Some(cpu), .. }) =
            (is_outside(&step.category), &mut step.action)
        {
            cpu.mean = rounded_time(Time::from(cpu.mean) * (1.0 - share));
            if !step.comment.is_empty() {
                step.comment = "measured, less the part that is its node's lost CPU".to_owned();
            }
        }
    });
    nodes
}

fn add(model: &mut Model, steps: &[Step]) {
    model.transactions.iter_mut().filter(|it| it.share > 0.0).for_each(|it| prepend(it, steps));
}

/// Makes those steps take no time. Their CPU time stays, as lost CPU.
pub fn as_the_server_sees_it(model: &mut Model) {
    leave_behind(model, 1.0);
    model.each_step(&mut |step| {
        if let (true, Action::Visit { cpu: Some(time), .. } | Action::Delay(time)) =
            (is_outside(&step.category), &mut step.action)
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
