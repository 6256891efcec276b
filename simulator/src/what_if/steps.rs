//! The changes that rewrite steps.

use std::collections::BTreeSet;

use tracecast_text::unknown_name;

use super::{Changed, Value, WhatIf, code};
use crate::category::{DATABASE, REPLICATION, SERVERS, queue_of, trips_to, work_of};
use crate::{Action, Model, Step, Time};

pub(super) fn speed_up(model: &mut Model, category: &str, speed: f64) -> Changed {
    if !(0.001..=1000.0).contains(&speed) {
        return Err(format!("the speed is {speed}; give one from 0.001 to 1000"));
    }
    if let Some(library) = category.strip_prefix("library.") {
        return code::speed_up_library(model, library, speed);
    }
    if category.contains("::") && !has(model, |step| is_in(step, category)) {
        let is_known = code::speed_up(model, |code| &mut code.methods, category, speed);
        return is_known.then_some(()).ok_or_else(|| {
            format!(
                "a model file knows only its hottest methods, and has no `{category}`; give the \
                 traces instead"
            )
        });
    }
    check_category(model, category)?;
    let nodes = model.nodes.clone();
    model.each_step(&mut |step| {
        if let (true, Action::Visit { node, cpu, .. }) = (is_in(step, category), &mut step.action) {
            let usual = || nodes.iter().find(|it| it.name == *node)?.cpu.clone();
            let time = cpu.take().or_else(usual);
            *cpu = time.map(|time| Time { mean: time.mean.div_f64(speed), ..time });
        }
    });
    Ok(())
}

pub(super) fn scale_allocation(model: &mut Model, name: &str, factor: f64) -> Changed {
    let scale = |bytes: &mut u64| *bytes = (*bytes as f64 * factor).round() as u64;
    let Some(gc) = &mut super::node(model, name)?.gc else {
        return Err(format!("`{name}` has no GC pauses in this model, so its bytes cost nothing"));
    };
    scale(&mut gc.per_request);
    model.each_step(&mut |step| match &mut step.action {
        Action::Visit { node, allocate, .. } if node == name => scale(allocate),
        _ => {}
    });
    Ok(())
}

pub(super) fn scale_count(model: &mut Model, category: &str, factor: f64) -> Changed {
    check_category(model, category)?;
    // A server's queue, and its work on the JVM's cores, have categories of their own.
    let is_at_server = |step: &Step| {
        let service = work_of(&step.category).or(queue_of(&step.category));
        service.is_some() && service == trips_to(category)
    };
    model.each_step(&mut |step| {
        if (is_in(step, category) || is_at_server(step))
            && matches!(step.action, Action::Visit { .. } | Action::Delay(_))
        {
            step.count *= factor;
        }
    });
    Ok(())
}

/// A model from a trace has one delay for each round trip to a server, so those are changed where
/// there are any. Otherwise each visit to the node of that name is a round trip.
pub(super) fn add_latency(model: &mut Model, name: &str, value: Value<'_>) -> Changed {
    let prefix = SERVERS.iter().find(|(server, _)| *server == name).map(|(_, prefix)| *prefix);
    let belongs =
        |category: &str| category == name || prefix.is_some_and(|it| category.starts_with(it));
    let is_trip = |Step { category, action, .. }: &Step| {
        belongs(category) && queue_of(category).is_none() && matches!(action, Action::Delay(_))
    };
    let is_visit = |step: &Step| matches!(&step.action, Action::Visit { node, .. } if node == name);
    value.time(Default::default())?;
    let mut uncounted = model.transactions.iter().flat_map(|it| &it.code.uncounted);
    if !value.scales() && uncounted.any(|it| belongs(it) || trips_to(it) == Some(name)) {
        return Err("stack samples tell how long a request waits for this server, but not in how \
            many round trips; record with --level hooks, or give a factor such as x2"
            .into());
    }
    let has_trips = has(model, is_trip);
    if !has_trips && model.node_index(name).is_none() {
        let mut known = BTreeSet::from_iter(model.nodes.iter().map(|node| node.name.clone()));
        model.each_step(&mut |step| {
            if matches!(step.action, Action::Delay(_)) {
                let server = SERVERS.iter().find(|(_, prefix)| step.category.starts_with(prefix));
                known.insert(server.map_or(&*step.category, |(server, _)| server).to_owned());
            }
        });
        return Err(unknown_name("server", name, known.iter().map(String::as_str)));
    }
    let change = |time: &mut Time| time.mean = value.time(time.mean).unwrap_or(time.mean);
    match (value.added_time(), has_trips) {
        // A step of its own, since added latency does not vary as the old time does.
        (Some(more), _) => model.each_step(&mut |step| {
            if if has_trips { is_trip(step) } else { is_visit(step) } {
                let added = Step::delay(Time::deterministic(more)).with_category(&step.category);
                step.action = Action::Group(vec![step.clone().with_count(1.0), added]);
            }
        }),
        (None, true) => model.each_step(&mut |step| {
            if let (true, Action::Delay(time)) = (is_trip(step), &mut step.action) {
                change(time);
            }
        }),
        (None, false) => change(super::node(model, name)?.delay.get_or_insert_default()),
    }
    Ok(())
}

/// Removes the steps of the `repl-` categories, and the holds that serve only those.
pub(super) fn remove_replication(model: &mut Model) -> Changed {
    if !has(model, |step| step.category.starts_with(REPLICATION)) {
        return Err("no step is of the category repl-prep or repl-io, so it is off already".into());
    }
    fn uses(steps: &[Step], prefix: &str) -> bool {
        steps.iter().any(|step| step.category.starts_with(prefix) || uses(step.inner(), prefix))
    }
    // Each branch gets a list to be removed from.
    model.each_step(&mut |step| {
        if let Action::Parallel(branches) = &mut step.action {
            branches.iter_mut().for_each(|it| *it = Step::group(vec![it.clone()]));
        }
    });
    model.each_list(&mut |steps| {
        steps.retain(|step| match &step.action {
            Action::Acquire(_) | Action::Release(_) => true,
            Action::Hold { steps, .. } if uses(steps, REPLICATION) => uses(steps, DATABASE),
            _ => !step.category.starts_with(REPLICATION),
        });
    });
    Ok(())
}

/// `name` is a category or a method.
fn is_in(step: &Step, name: &str) -> bool {
    let (category, method) = WhatIf::parts_of_category(&step.category);
    step.category == name || category == name || method == Some(name)
}

fn has(model: &mut Model, test: impl Fn(&Step) -> bool) -> bool {
    let mut found = false;
    model.each_step(&mut |step| found |= test(step));
    found
}

fn check_category(model: &mut Model, category: &str) -> Changed {
    if has(model, |step| is_in(step, category)) {
        return Ok(());
    }
    let mut known = BTreeSet::new();
    model.each_step(&mut |step| {
        known.insert(WhatIf::parts_of_category(&step.category).0.to_owned());
    });
    let nodes = model.nodes.iter().map(|node| &node.name);
    Err(unknown_name("node or category", category, nodes.chain(&known).map(String::as_str)))
}
